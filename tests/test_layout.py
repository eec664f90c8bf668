"""Rules of the layout that import-linter cannot state."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import kiosk

PACKAGE = Path(kiosk.__file__).parent


@pytest.fixture(scope="module")
def modules():
    return {path.relative_to(PACKAGE): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def test_no_two_classes_share_a_name(modules):
    classes = (node for tree in modules.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(node.name for node in classes).items() if count > 1] == []


def reaches_a_database(node):
    if not isinstance(node, ast.Attribute):
        return False
    if node.attr == "copy":
        return ast.unparse(node.value).endswith("store")
    return node.attr in ("master", "exec_driver_sql")


def test_only_the_store_reaches_its_databases(modules):
    places = [
        (path, node.lineno) for path, tree in modules.items() for node in ast.walk(tree) if reaches_a_database(node)
    ]
    assert {path.parts[0] for path, _ in places} == {"store"}, [
        place for place in places if place[0].parts[0] != "store"
    ]
