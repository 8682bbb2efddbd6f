"""The flags for the page of a live board."""

from collections.abc import Callable

import click


def page_flags(command: Callable[..., None]) -> Callable[..., None]:
    """A decorator that adds `--listen`, `--allow-host` and `--open` to a command."""
    options = [
        click.option(
            "--listen",
            metavar="HOST:PORT",
            help="Where to serve the page, or off. By default 127.0.0.1:8064.",
        ),
        click.option(
            "--allow-host", metavar="NAME", multiple=True, help="Another name that browsers may reach it by."
        ),
        click.option("--open", "open_page", is_flag=True, help="Open the page in a browser."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
