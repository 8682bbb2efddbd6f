"""Checks that piecetrack installs as its users install it: `python .ci/check_install.py`.

A wheel and a git URL each go into a new virtual environment outside the checkout, without the extras and
with them, and must run the demo. Then each missing extra must name a command that installs it.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
SECONDS = 600
MODULES = {"ble": "bleak", "hid": "hid", "mqtt": "aiomqtt", "pi": "gpiozero, smbus2"}
"""What each extra makes importable."""


class Installation:
    """A virtual environment that knows nothing of the checkout."""

    def __init__(self, folder, requirement):
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.environment |= {"BROWSER": "true", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PYTHONUNBUFFERED": "1"}
        folder.mkdir()
        self.python, self.command = folder / "bin" / "python", folder / "bin" / "piecetrack"
        self.run(sys.executable, "-m", "venv", folder)
        self.run(self.python, "-m", "pip", "install", "--no-compile", requirement)

    def run(self, *command, must_work=True):
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=SECONDS
        )
        check(not (must_work and done.returncode), f"{command} failed:\n{done.stdout}{done.stderr}")
        return done

    def has_extra(self, extra):
        return not self.run(self.python, "-c", f"import {MODULES[extra]}", must_work=False).returncode

    def check_files(self, source):
        [package] = self.folder.glob("lib/*/site-packages/piecetrack")
        missing = files_in(source / "src" / "piecetrack") - files_in(package)
        check(not missing, f"these were not installed: {sorted(map(str, missing))}")

    def check_demo(self):
        printed = self.run(self.command, "demo", "--terminal").stdout
        check("plies match the game played" in printed, f"the demo went wrong:\n{printed}")
        command = [self.command, "demo", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        ) as demo:
            limit = threading.Timer(SECONDS, demo.kill)
            limit.start()
            try:
                addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in demo.stdout)
                address = next(filter(None, addresses), None)
                check(address, "the demo printed no address")
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with opener.open(address[0], timeout=SECONDS) as page:
                    check(b"main.js" in page.read(), "the demo's page has no script")
            finally:
                limit.cancel()
                demo.terminate()

    def check_advice(self, extra, *arguments):
        """`arguments` are those of a command that needs the extra."""
        done = self.run(self.command, *arguments, "--data", "data", must_work=False)
        advice = re.search(r"is not installed: run `([^`]+)`", done.stderr)
        check(done.returncode and advice, f"{arguments} names no command:\n{done.stdout}{done.stderr}")
        self.run("sh", "-c", advice[1])
        check(self.has_extra(extra), f"{advice[1]} does not install the extra {extra}")


def check(condition, failure):
    if not condition:
        sys.exit(failure)


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def copy_as_repository(folder):
    """The checkout as it is now, with changes that are not yet committed."""
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy(ROOT / name, folder)
    git = [
        "git",
        "-C",
        folder,
        "-c",
        "user.name=piecetrack",
        "-c",
        "user.email=",
        "-c",
        "commit.gpgsign=false",
    ]
    for arguments in ["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "Copy"]:
        subprocess.run([*git, *arguments], check=True)
    return folder


def check_missing_extras(installation):
    pins = f"[gpio]\nrows = {list(range(4, 12))}\ncolumns = {list(range(16, 24))}\n"
    (installation.folder / "pi.toml").write_text(pins)
    run = ["run", "--listen", "off"]
    installation.check_advice("ble", *run, "--wire", "chessnut", "--port", "ble")
    installation.check_advice("hid", *run, "--wire", "chessnut", "--port", "hid")
    installation.check_advice("pi", *run, "--port", "gpio", "--board", "pi.toml")
    with socket.create_server(("127.0.0.1", 0)) as broker:
        url = f"mqtt://127.0.0.1:{broker.getsockname()[1]}"
        installation.check_advice("mqtt", "hall", "--listen", "127.0.0.1:0", "--mqtt", url)


def main(folder):
    source = copy_as_repository(folder / "source")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True, timeout=SECONDS)
    [wheel] = folder.glob("*.whl")
    git_url = source.as_uri().replace("file://", "git+file://localhost")  # some pips refuse it with no host
    for kind, url in ("wheel", wheel.as_uri()), ("git", git_url):
        for extras in "", f"[{','.join(MODULES)}]":
            name = f"{kind} {'with' if extras else 'without'} extras"  # the spaces try the advice's quoting
            installation = Installation(folder / name, f"piecetrack{extras} @ {url}")
            installation.check_files(source)
            for extra in MODULES:
                check(installation.has_extra(extra) == bool(extras), f"{name}: the extra {extra} is wrong")
            installation.check_demo()
            if kind == "git" and not extras:
                check_missing_extras(installation)
            print(f"{name}: ok", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory(prefix="piecetrack-install-") as temporary:
        main(Path(temporary))
