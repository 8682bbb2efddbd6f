"""The rules of docs/architecture.md that import-linter can't hold."""

import ast
import re
from collections import Counter

from paths import ROOT

PACKAGE = ROOT / "src" / "piecetrack"
MODULES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def test_no_class_name_is_used_twice():
    classes = (node for module in MODULES.values() for node in module.body if isinstance(node, ast.ClassDef))
    assert [
        name for name, count in Counter(each.name.lstrip("_") for each in classes).items() if count > 1
    ] == []


def test_an_init_file_only_exports():
    """The package's own also exports its slow names lazily."""
    for path, module in MODULES.items():
        if path.name == "__init__.py" and path.parent != PACKAGE:
            others = [node for node in module.body[1:] if not isinstance(node, ast.ImportFrom)]
            assert all(ast.unparse(node).startswith("__all__ =") for node in others), path


def test_the_files_that_the_architecture_names_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w/]+/(?:\w+\.(?:py|js|md))?)`", page))
    assert len(named) > 30
    assert [name for name in named if not ((PACKAGE / name).exists() or (ROOT / name).exists())] == []
