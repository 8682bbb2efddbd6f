"""The commands of a session that has every plug-in, against the schema and the manual."""

import re
from pathlib import Path

import jsonschema
import pytest
from paths import ROOT
from sessions import run_session

from piecetrack import CommandError, Table
from piecetrack.cli.plugins import start_plugins
from piecetrack.hardware.board import Board
from piecetrack.server.hall.desk.commands import DESK_COMMANDS
from piecetrack.server.hall.rounds_commands import ROUNDS_COMMANDS
from piecetrack.table.commands.registry import TABLE_COMMANDS
from piecetrack.terminal.console import help_lines

NO_FLAGS = dict.fromkeys(("engine", "level", "engine_path", "gantry", "lichess", "broadcast", "lichess_url"))
NO_FLAGS |= {"engine_arg": (), "engine_option": {}, "engine_nodes": None}
NO_FLAGS |= {"analysis_depth": 1, "analysis_engine": None}


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    found = []

    async def check(session):
        await start_plugins(session, NO_FLAGS, Board(), Path(), virtual=True)
        found.append(session.commands)

    run_session(tmp_path_factory.mktemp("data"), check)
    return found[0]


def test_the_documented_commands_and_keys_are_those_of_the_schema(registry):
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    table = page.partition("| `command` |")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|", table, re.MULTILINE)
    documented = {name: re.findall(r"(\[?)`(\w+)`", keys) for name, keys in rows}
    assert documented == {
        each["title"]: [
            ("" if key in each["required"] else "[", key)
            for key in each["properties"]
            if key not in ("command", "seen_game", "seen_plies")  # documented once for all
        ]
        for each in registry.schema()["oneOf"]
        if each["x-public"]
    }


def test_every_typed_command_is_documented(registry):
    page = (ROOT / "docs" / "live.md").read_text(encoding="utf-8")
    assert [line for line in help_lines(registry) if f"`{line.split()[0]}" not in page] == []


def test_every_public_command_of_the_table_is_a_method():
    methods = {name for name, each in vars(Table).items() if callable(each) and not name.startswith("_")}
    commands = methods - {"feed", "scan", "press", "wait", "dropped_by_correction"}
    # A table has no stored games, so its other methods already do the rest of what `edit_game` does.
    commands = {"edit_game" if name == "choose_main_line" else name for name in commands}
    assert commands == {each.name for each in TABLE_COMMANDS if each.public}


@pytest.mark.parametrize("is_desk", [False, True])
def test_the_page_sends_only_commands_that_exist(registry, is_desk):
    paths = [path for path in (ROOT / "src").rglob("*.js") if path.name.startswith("desk") == is_desk]
    scripts = "".join(path.read_text(encoding="utf-8") for path in paths)
    known = (*DESK_COMMANDS, *ROUNDS_COMMANDS) if is_desk else registry
    sent = set(re.findall(r'\b(?:command|send|sending)\("(\w+)"', scripts))
    assert len(sent) > (5 if is_desk else 20) and sent <= {command.name for command in known}


@pytest.mark.parametrize(
    ("request_", "is_valid"),
    [
        ({"command": "take_back"}, True),
        ({"command": "review", "ply": 2, "game": None}, True),
        ({"command": "set_tags", "tags": {"White": "Ana"}}, True),
        ({"command": "virtual_play", "speed": 2}, True),
        ({"command": "new_game", "start": "960"}, True),
        ({"command": "new_game", "start": {"game": "go"}}, False),
        ({"command": "take_back", "plies": "1"}, False),
        ({"command": "take_back", "plies": True}, False),
        ({"command": "correct", "ply": 1}, False),
        ({"command": "skip", "ply": 1}, False),
        ({"command": "import_game", "path": "games.pgn"}, False),
        ({"command": "expect", "ply": 0, "move": "e4", "player": "Ana"}, False),
        ({"plies": 1}, False),
    ],
)
def test_the_schema_accepts_what_the_server_does(registry, request_, is_valid):
    schema = registry.schema()
    assert jsonschema.Draft202012Validator(schema).is_valid(request_) == is_valid
    if is_valid:
        assert registry.parse_json(request_).name == request_["command"]
    else:
        with pytest.raises(CommandError):
            registry.parse_json(request_)


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("WHITE  Ana  María ", "set_tags tags={'White': 'Ana  María'}"),
        ("back", "take_back_turn"),
        ("back 3", "take_back plies=3"),
        ("move Nf3", "correct ply=0 move='Nf3'"),
        ("result draw", "set_result result='draw'"),
        ("open 3", "review ply=0 game=3"),
        ("magnet stop", "magnet action='stop'"),
        ("engine Black 5", "engine side='black' level=5"),
        ("lichess seek 15 10 rated", "lichess_seek minutes=15 increment=10 rated=True"),
        ("lichess draw no", "lichess_draw yes=False"),
    ],
)
def test_typed_lines(registry, line, command):
    assert str(registry.parse_line(line, Table().state.view)) == command


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("magnet", "type it as: magnet stop | again"),
        ("lichess", "type it as: lichess ACTION"),
        ("lichess dance", "after lichess comes join"),
        ("dance now", "'dance' is no command"),
    ],
)
def test_a_wrong_line_is_explained(registry, line, cause):
    with pytest.raises(CommandError, match=re.escape(cause)):
        registry.parse_line(line, Table().state.view)
