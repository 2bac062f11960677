"""What is shipped, and what starting it costs."""

import graphlib
import inspect
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["build", "small.asm"], {"numpy", "pygame", "z80", "PIL"}),
        pytest.param(
            ["run", "small.asm", "--headless", "--frames", "5"],
            {"numpy", "pygame"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_command_imports_only_what_it_needs(tmp_path, words, unwanted):
    (tmp_path / "small.asm").write_text("        cartridge start\nstart:  jr start\n")
    code = f"import sys, msxbench.cli; assert not msxbench.cli.main({words}); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert "msxbench.project.targets" in done.stdout.split()
    assert not unwanted & set(done.stdout.split())


def documented_imports():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    found = re.findall(r"^from (msxbench[\w.]*) import ([\w, ]+)$", text, re.MULTILINE)
    return sorted({(module, name) for module, names in found for name in names.split(", ")})


@pytest.mark.parametrize(("module", "name"), documented_imports())
def test_what_the_manual_imports_is_exported_and_explained(module, name):
    home = import_module(module)
    if hasattr(home, "__path__") and find_spec(f"{module}.{name}"):
        assert_explained(import_module(f"{module}.{name}"))
    else:
        assert name in home.__all__
        assert_explained(getattr(home, name))


def assert_explained(thing):
    if isinstance(thing, int):
        return
    assert thing.__doc__
    if isinstance(thing, type):
        members = {name: getattr(thing, name) for name in dir(thing) if not name.startswith("_")}
        routines = {
            name: member
            for name, member in members.items()
            if inspect.isfunction(member) or isinstance(member, property)
        }
        assert [name for name, member in routines.items() if not inspect.getdoc(member)] == []


def test_no_modules_import_each_other_in_a_circle():
    """This sees imports inside functions and under TYPE_CHECKING too."""
    graph = pytest.importorskip("grimp").build_graph("msxbench", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # raises for a circle
    assert order.index("msxbench.errors") < order.index("msxbench.machine")
