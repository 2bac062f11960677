"""Running SDCC: which files it compiles, what is kept, and how its messages are shown."""

import os
import shutil
from pathlib import Path

import pytest

from msxbench import Machine, assemble
from msxbench.assembler.source.finding import recording_inputs
from msxbench.errors import BuildError, Diagnostic, Span
from msxbench.files import cache_folder
from msxbench.project.c import compiling
from tests.folders import refusal, short, write

MAIN = "void main(void) {}\n"
with_sdcc = pytest.mark.needs("sdcc")


@with_sdcc
def test_no_name_reaches_a_shell_and_nothing_is_written(project):
    name, headers = "a;b $(exit 1) é.c", "$(exit 1) `x`"
    source = f'#include "n.h"\nconst char k = N + M;\n{MAIN}'
    folder = project({f"{headers}/n.h": "#define N 4\n", name: source})
    defines = {"M": 3, "X": f"$(touch {folder}/mark)"}
    program = assemble(name, defines=defines, include=[headers])
    assert program.data[program.label_named["k"].offset] == 7
    assert list(map(short, program.files)) == [name, f"{headers}/n.h"]
    assert sorted(map(short, folder.iterdir())) == [headers, name]


@with_sdcc
def test_the_source_beside_a_header_is_compiled_too_and_main_may_be_missing(project):
    files = {
        "crt0.c": '#include "crt0.h"\n#include "x/crt0.h"\n#include "t.inc"\nint j;',
        "t.c": "?",
    }
    files |= {"crt0.h": "", "t.inc": "", "x/crt0.h": "", "x/crt0.c": "#warning oh\nint k = 3;\n"}
    project(files | {"msxbench.toml": 'source = "crt0.c"\nhz = 50'})
    with recording_inputs() as inputs:
        program = assemble()
    assert [each.message for each in program.warnings] == [
        "#warning oh",
        "crt0.c has no main(), so it does nothing until it is called",
    ]
    assert (program.hz, program.name, Path.cwd() / "t.inc" in inputs) == (50, "game", True)
    assert program.declarations.conventions["k"] == 1
    machine = Machine(program)
    machine.run_until("main")
    assert machine.memory["k"] == 3


@with_sdcc
def test_what_was_compiled_is_kept_until_its_text_changes(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project({"a.c": "void main(void) { int x; }"}) / "c"))
    first, run, runs = assemble("a.c"), compiling._Compiler.run, []

    def counted(compiler, *words):
        runs.append("-c" in words)
        return run(compiler, *words)

    monkeypatch.setattr(compiling._Compiler, "run", counted)
    again = assemble("a.c")
    assert (any(runs), again.data, again.warnings) == (False, first.data, first.warnings)
    assert [(each.severity, each.span.line) for each in again.warnings] == [("warning", 1)]
    write({"a.c": "void main(void) { int x; } // more"})
    monkeypatch.setattr(compiling, "MOST_CACHED", 4)
    assemble("a.c")
    assert (any(runs), len(list(cache_folder("c").iterdir()))) == (True, 3)


@with_sdcc
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("void main(void) {\n  x = 1;\n}\n", "a.c:2: error: Undefined identifier 'x'"),
        (
            "\nvoid f(void);\nvoid main(void) { f(); }\n",
            "a.c:2: error: 'f' is not defined anywhere",
        ),
        (f"char a[0x3381];\n{MAIN}", "error: the variables take 13,185 bytes, and 13,184 fit"),
    ],
    ids=["compiler", "linker", "size"],
)
def test_errors_have_their_lines(project, text, message):
    project({"a.c": text})
    assert refusal(assemble, "a.c").split("\n")[0] == message


@with_sdcc
def test_a_missing_header_is_watched_for(project):
    folder = project({"a.c": '#include "none.h"\n'})
    with recording_inputs() as inputs:
        assert refusal(assemble, "a.c").startswith("a.c:1: error: none.h: No such file")
    assert folder / "none.h" in inputs


def test_what_stops_the_compiler_from_running(project, monkeypatch):
    project({'a".c': "", "a.c": "", "sdcc": "", "msxbench.toml": 'source = "gone.c"'})
    with recording_inputs() as inputs:
        assert refusal(assemble) == "cannot find gone.c"
    assert Path.cwd() / "gone.c" in inputs
    assert refusal(assemble, 'a".c') == 'SDCC cannot read a".c: its name has a quote'
    assert refusal(assemble, "a.c", dialect="pasmo") == "a.c is in C, so it takes no dialect"
    for found in None, "./sdcc":
        monkeypatch.setattr(shutil, "which", lambda name, found=found: found)
        assert refusal(assemble, "a.c").startswith("there is no 'sdcc' on the PATH; to compile C")


@pytest.mark.skipif(os.name == "nt", reason="it needs sleep")
def test_a_compiler_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "LONGEST_RUN", 0)
    compiler = compiling._Compiler(tmp_path, tmp_path, {}, [])
    assert refusal(compiler.run, "sleep", "60") == "sleep did not finish in 0 seconds"


def test_the_compilers_messages_become_diagnostics(project):
    source = project({"a.c": "x"}) / "a.c"
    report = compiling._Compiler(source.parent, source, {}, [])._report

    def diagnostics(messages):
        with pytest.raises(BuildError) as caught:
            report(False, messages, source)
        return caught.value.diagnostics

    assert diagnostics(f"{source}:1: syntax error: token -> 'x'\nstub.c:2:1: warning 5: oh") == [
        Diagnostic("syntax error: token -> 'x'", Span(str(source), 1, "x")),
        Diagnostic("oh", None, "warning"),
    ]
    assert diagnostics("a.c:1: warning: oh")[-1].message == "SDCC fails on a.c"
    assert diagnostics("crash\n" * 21) == [Diagnostic("SDCC fails on a.c", notes=("crash",) * 20)]
