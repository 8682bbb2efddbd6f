"""The public surface, and the documents that show it."""

import doctest
import pickle
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from typing import get_args

import pytest
from paths import ROOT

import piecetrack

README = (ROOT / "README.md").read_text(encoding="utf-8")
LIBRARY = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
PAGES = sorted((ROOT / "docs").glob("*.md"))


def test_the_documented_names_are_the_exported_ones():
    cells = re.findall(r"^\| (`.*?) \|", LIBRARY, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", " ".join(cells))) == sorted(piecetrack.__all__)
    assert all(hasattr(piecetrack, name) and name in dir(piecetrack) for name in piecetrack.__all__)
    assert not hasattr(piecetrack, "no_such_name")


def test_every_event_and_field_is_documented():
    assert {event.__name__ for event in get_args(piecetrack.Event)} <= set(piecetrack.__all__)
    for name in piecetrack.__all__:
        if is_dataclass(record := getattr(piecetrack, name)) and name not in ("Setup", "Play", "Turn"):
            (row,) = re.findall(rf"^\| `{name}` \|.*", LIBRARY, re.MULTILINE)
            assert {field.name for field in fields(record)} <= {"at_ms", *re.findall(r"`(\w+)`", row)}


@pytest.mark.parametrize("error", [piecetrack.SetupError("size", "odd"), piecetrack.FileError("a", 2, "odd")])
def test_errors_can_cross_between_processes(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_importing_is_light():
    code = "import sys, piecetrack; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"chess", "click", "rich", "piecetrack.simulator"} & set(modules.split())


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_documents_import_only_public_names(page):
    text = page.read_text(encoding="utf-8")
    assert not re.findall(r"(?:from|import) piecetrack\.\w+", text)
    for names in re.findall(r"from piecetrack import (.*)", text):
        assert set(names.split(", ")) <= set(piecetrack.__all__)


def test_the_readme_example_prints_what_it_says(capsys):
    (code, output), *others = re.findall(r"```python\n(.*?)```\s*```text\n(.*?)```", README, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == output
    assert not others


def test_the_library_example():
    example = doctest.DocTestParser().get_doctest(LIBRARY, {}, "library.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)", README)) == {page.name for page in PAGES}


def example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_the_examples(tmp_path):
    assert [line for line in example("own_hardware.py") if not line.startswith("LCD")] == [
        *("LEDs: e3 e4", "LEDs:", "e4 by white:P5"),
        *("LEDs: f6 h6", "LEDs:", "Nf6 by black:N2"),
    ]
    assert example("answer_a_doubt.py") == ["Was it 3. exf5 or exd5?", "Off the board: black:P4"]
    assert example("keep_games.py", tmp_path) + example("keep_games.py", tmp_path) == [
        "e4",
        "e5",
        "Nf3",
        "Nc6",
    ]


def test_the_planner_example():
    lines = example("plan_a_move.py", ROOT / "examples" / "boards" / "gantry.toml")
    assert [line.split()[1] for line in lines[:2]] == ["black:P4", "white:P5"]
    assert lines.count("M8") == 2
