"""The rules of docs/design.md that a program can check."""

import ast
import re
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from engine.runtimes import RUNTIMES

ROOT = Path(__file__).parents[1]
ORDER = re.findall(r"(?m)^\| `engine/(\w+)(?:/|\.py)` \|", (ROOT / "docs/design.md").read_text())
SOURCES = {
    path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8"))
    for folder in ("engine", "pages")
    for path in (ROOT / folder).rglob("*.py")
}


def imports(path):
    """Every module or name that a file imports, written out in full."""
    for node in ast.walk(SOURCES[path]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), ".".join(path.parts[:-1]))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def files_of(part):
    return [path for path in SOURCES if path.with_suffix("").parts[:2] == ("engine", part)]


def test_the_layout_lists_every_part_of_the_engine():
    parts = {path.with_suffix("").parts[1] for path in SOURCES if path.parts[0] == "engine"}
    assert parts == {*ORDER, "__init__", "__main__", "version"}


@pytest.mark.parametrize("part", ORDER)
def test_a_part_imports_only_those_above_it(part):
    allowed = {"version", *ORDER[: ORDER.index(part) + 1]}
    wrong = [
        (str(path), name)
        for path in files_of(part)
        for name in imports(path)
        if name.split(".")[0] == "pages"
        or (name.startswith("engine.") and name.split(".")[1] not in allowed)
    ]
    assert wrong == []


def test_the_engine_never_imports_streamlit():
    found = [path for path in SOURCES if any(n.startswith("streamlit") for n in imports(path))]
    assert {path.parts[0] for path in found} == {"pages"}


def test_no_class_name_is_used_twice():
    names = Counter(
        node.name for tree in SOURCES.values() for node in tree.body if type(node) is ast.ClassDef
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_runtimes_test_a_runtimes_name():
    found = [
        f"{path}:{node.lineno}"
        for path, tree in SOURCES.items()
        if path not in files_of("runtimes")
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        and any(
            isinstance(part, ast.Constant) and part.value in RUNTIMES for part in ast.walk(node)
        )
    ]
    assert found == []
