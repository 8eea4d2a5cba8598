"""What the code imports is what pyproject.toml declares."""

import ast
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
REQUIREMENTS = [
    Requirement(line)
    for lines in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    for line in lines
]
IMPORTED_AS = {"markdown-it-py": "markdown_it"}


def imported(folder):
    """The top-level packages that a folder's code imports, inside functions too."""
    names = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def test_every_imported_package_is_declared():
    declared = {IMPORTED_AS.get(r.name, r.name.replace("-", "_")) for r in REQUIREMENTS}
    assert imported(ROOT / "src") - declared == {"conjugacy"}


def test_every_requirement_has_a_lowest_version():
    assert [r.name for r in REQUIREMENTS if ">=" not in str(r.specifier)] == []


def test_no_test_imports_the_benchmarks():
    assert "benchmarks" not in imported(ROOT / "tests")
