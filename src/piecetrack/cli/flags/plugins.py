"""The flags of `run` that bring an engine, a magnet, speech or Lichess to the table."""

from collections.abc import Callable
from typing import TypedDict

import click

from piecetrack.plugins.engine.plugin import LEVELS, SIDES, USUAL_LEVEL
from piecetrack.plugins.speech.espeak import RATES, USUAL_RATE
from piecetrack.record.analysis import DEPTHS, USUAL_DEPTH


class SpeechFlags(TypedDict):
    """The values of the flags that `speech_flags` adds."""

    speak: bool
    voice: str | None
    speech_rate: int | None


class PluginFlags(SpeechFlags):
    """The values of the flags that choose plug-ins."""

    engine: str | None
    level: int
    engine_path: str | None
    engine_arg: tuple[str, ...]
    engine_option: dict[str, str]
    engine_nodes: int | None
    analysis_depth: int
    analysis_engine: str | None
    gantry: str | None
    lichess: bool
    broadcast: str | None
    lichess_url: str


def _named_values(_context: click.Context, _flag: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.partition("=") for text in given]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise click.BadParameter("write it as NAME=VALUE, such as Threads=2")
    return {name.strip(): value.strip() for name, _, value in pairs}


def speech_flags(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--speak", is_flag=True, help="Say the moves, questions and requests with espeak-ng."),
        click.option("--voice", metavar="NAME", help="The voice of espeak-ng, such as en-us."),
        click.option(
            "--speech-rate",
            metavar="N",
            type=click.IntRange(RATES[0], RATES[-1]),
            help=f"Words a minute. By default, {USUAL_RATE}.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def engine_program_flags(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--engine-path", metavar="FILE", help="A UCI engine. By default, Stockfish."),
        click.option(
            "--engine-arg",
            metavar="TEXT",
            multiple=True,
            help="An argument for the engine. Repeat it for more.",
        ),
        click.option(
            "--engine-option",
            metavar="NAME=VALUE",
            multiple=True,
            callback=_named_values,
            help="A UCI option. Repeat it for more.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def plugin_flags(command: Callable[..., None]) -> Callable[..., None]:
    options: list[Callable[[Callable[..., None]], Callable[..., None]]] = [
        click.option(
            "--engine", type=click.Choice(list(SIDES), case_sensitive=False), help="What an engine plays."
        ),
        click.option(
            "--level",
            type=click.IntRange(LEVELS[0], LEVELS[-1]),
            default=USUAL_LEVEL,
            help="The engine's strength.",
        ),
        engine_program_flags,
        click.option(
            "--engine-nodes",
            metavar="N",
            type=click.IntRange(1, 10**9),
            help="Positions to search for a move. Maia needs 1.",
        ),
        click.option(
            "--analysis-depth",
            type=click.IntRange(DEPTHS[0], DEPTHS[-1]),
            default=USUAL_DEPTH,
            help="How many plies the engine looks ahead when it analyses a game.",
        ),
        click.option(
            "--analysis-engine",
            metavar="FILE",
            help="The UCI engine that analyses, if not the one that plays.",
        ),
        click.option(
            "--gantry",
            metavar="PORT",
            help="A GRBL controller's port, virtual, or off. By default, the board file's.",
        ),
        speech_flags,
        click.option("--lichess", is_flag=True, help="Play on Lichess, with the token in LICHESS_TOKEN."),
        click.option(
            "--broadcast", metavar="ROUND", help="Push the games to this round of a Lichess broadcast."
        ),
        click.option("--lichess-url", metavar="URL", default="https://lichess.org", help="Another server."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
