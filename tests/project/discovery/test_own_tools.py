"""Builds that only a project's own tools can do, and what `msxbench init` proposes for them."""

from pathlib import Path

import pytest

from msxbench.project.discovery import foreign
from msxbench.project.discovery.candidates import Survey
from msxbench.project.discovery.describing import project_for, project_text
from msxbench.project.discovery.tree import Tree
from msxbench.project.project_file import Project, Step
from tests.folders import PLAIN, ROM, refusal, short

MAIN_C = {"m.c": "int main (void) {}"}
BLOAD = b"\xfe" + bytes(7)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.rom": ROM, "b.rom": b"AC", "c.bin": bytes(0x4000) + b"AB"}, "a.rom c.bin"),
        ({"a.com": ROM, "b.ihx": "", "c.bin": BLOAD, "d.rom": BLOAD, "d.sym": ""}, ""),
        ({"a.com": "", "a.map": "", "c.bin": BLOAD, "C.SYM": "", "e.rom": ROM}, "a.com c.bin"),
        ({"c.bin": b"\0", "c.sym": ""}, ""),
        ({"a/a.dsk": "", "a/b/b.dsk": ""}, "a/a.dsk"),
        ({"a.dsk": "", "d/A.v.rom": ROM, "a.v.bin": ROM}, "a.dsk d/A.v.rom"),
        ({"a.rom": ROM, "tools/b.rom": ROM}, "a.rom"),
        ({"tools/b.rom": ROM}, ""),
        ({"tools/b.rom": ROM, "tools/b.noi": ""}, "tools/b.rom"),
    ],
)
def test_the_binaries_that_are_programs(project, files, expected):
    assert " ".join(map(short, foreign.binaries(Tree(project(files))))) == expected


@pytest.mark.parametrize(
    ("files", "is_in_c", "has_own_tools"),
    [
        ({"x.sh": "zcc m.c"}, True, True),
        ({"tools/x.sh": "sdcc m.c"}, False, True),
        ({"x.sh": "sdcc m.rel"}, False, True),
        ({"x.sh": "gcc m.c", "README": "sdcc m.c"}, False, False),
        ({"project_config.js": ""}, True, True),
        (MAIN_C | {"rules.mk": "CC = sdcc"}, True, True),
        (MAIN_C | {"README": "sdcc"}, False, True),
        ({"tools/m.c": MAIN_C["m.c"], "rules.mk": "CC = sdcc"}, False, False),
    ],
)
def test_whether_a_folder_is_in_c(project, files, is_in_c, has_own_tools):
    survey = Survey(project(files))
    assert (foreign.is_in_c(survey), foreign.has_own_tools(survey)) == (is_in_c, has_own_tools)


@pytest.mark.parametrize(
    ("names", "command"),
    [
        ("CMakeLists.txt Makefile", "cmake -B build && cmake --build build"),
        ("build.bat build.sh makefile", "make"),
        ("build.bat build.sh s/makefile", "bash build.sh"),
        ("compile.bat a.sh", "compile.bat"),
        ("build.ps1 g.mak", "make -f g.mak"),
        ("build.ps1 s/build", "cd s && bash build"),
        ("a.sh tools/makefile", None),
    ],
)
def test_the_command_that_builds_a_folder(project, names, command):
    found = foreign.build_command(Survey(project(dict.fromkeys(names.split(), ""))))
    assert (found and found[0]) == command


MSXGL = 'ProjName = "stars";\n'


@pytest.mark.parametrize(
    ("files", "program"),
    [
        ({"build.sh": "x a.bin b.com -oc.rom"}, "c.rom"),
        ({"build.sh": "x a.rom --to=b.rom $c.rom *.rom"}, "b.rom"),
        ({"build.sh": "rm a.rom\ncd o; x b.bin"}, "o/b.bin"),
        ({"build.sh": "hex2bin -e com o/a.b.ihx"}, "o/a.b.com"),
        ({"build.sh": "hex2bin a.ihx"}, "a.bin"),
        ({"build.sh": "x b.rom", "a.sh": "x a.rom"}, "b.rom"),
        (
            {"build.sh": "", "s/a.sh": "x a.com", "tools/a.sh": "x b.rom", "README": "x c.rom"},
            "s/a.com",
        ),
        ({"s/build.sh": "x a.bin", "t/a.sh": "x b.rom"}, "s/a.bin"),
        ({"build.sh": "# gives o/a.rom"}, "o/a.rom"),
        ({"Makefile": "a:\n\tx a.rom\nb.rom:\n\tx"}, "a.rom"),
        ({"Makefile": "a.com:\n\tihx2bin -o b.bin"}, "b.bin"),
        ({"Makefile": "a.com:\n\tihx2bin b.bin"}, "a.com"),
        ({"Makefile": "a.com:\n\tx -o b.bin"}, "a.com"),
        ({"build.sh": "", "project_config.js": MSXGL}, "out/stars.rom"),
        ({"build.sh": "", "project_config.js": MSXGL + 'Target = "DOS1";'}, "out/stars.com"),
        ({"build.sh": "x a.rom", "project_config.js": ""}, None),
        ({"build.sh": "x a.rom", "b.rom": ROM, "b.noi": ""}, "b.rom"),
        ({"build.sh": "x a.rom", "b.rom": ROM}, "a.rom"),
        ({"build.sh": "x a.rom", "b.rom": ROM, "b.noi": "", "c.rom": ROM, "c.noi": ""}, "a.rom"),
        ({"build.sh": "x a.rom", "o/a.rom": ROM}, "o/a.rom"),
        ({"build.sh": "x a.rom", "a.rom": b"", "o/a.rom": ROM}, "a.rom"),
        ({"build.sh": "", "b.rom": ROM}, "b.rom"),
        ({"build.sh": "", "b.rom": ROM, "c.rom": ROM}, None),
    ],
)
def test_the_binary_that_a_build_would_make(project, files, program):
    assert short(foreign.proposal(Survey(project(files))).program) == program


def test_a_step_reads_the_sources_that_people_write(project):
    made = {
        "o/m.asm": "; File Created by SDCC",
        "o/g.lk": "",
        "p/m.asm": " " * 281 + "File Created by SDCC",
    }
    files = {"s/a/m.c": made["o/m.asm"], "m.h": "", "t/m.asm": "", "x.sh": "sdcc m.c"}
    folder = project(files | made)
    inputs = ["x.sh", "*.h", "p/**/*.asm", "s/**/*.c", "t/**/*.asm"]
    reason = "x.sh builds it with tools of its own"
    steps = [Step("bash x.sh", inputs, [])]
    assert foreign.proposal(Survey(folder)) == Project(folder, steps=steps, reason=reason)


@pytest.mark.parametrize(
    ("files", "run"),
    [
        ({"Makefile": "a: b c\n\topenmsx"}, "make b c"),
        ({"Makefile": "a:\n\topenmsx"}, "make"),
        ({"Makefile": "a: c\n\tx\nb: c\n\topenmsx", "s/Makefile": "a: b\n\topenmsx"}, "make"),
    ],
)
def test_a_step_starts_no_emulator(project, files, run):
    assert foreign.proposal(Survey(project(files))).steps[0].run == run


@pytest.mark.parametrize(
    ("files", "steps"),
    [
        (
            {"x.sh": "rm m.bin\nx $A m.bin\nx am.bin\nx in M.BIN"},
            [("x in M.BIN", ["in"], ["M.BIN"])],
        ),
        ({"x.sh": "cd d; x ../in o/m.bin"}, [("cd d && x ../in o/m.bin", ["in"], ["d/o/m.bin"])]),
        ({"Makefile": "m.bin: in\n\techo $$A"}, [("make m.bin", ["in"], ["m.bin"])]),
        ({"Makefile": "a:\n\tx m.bin"}, [("x m.bin", [], ["m.bin"])]),
        ({"README": "x m.bin", "x.sh": "m.bin"}, []),
    ],
)
def test_the_step_that_makes_a_missing_file(project, files, steps):
    survey = Survey(project(files | {"in": "", "d/y": ""}))
    assert foreign.steps_for(survey, ["../m.bin", "../m.bin"]) == steps
    assert foreign.steps_for(survey, ["m.bin", "other"]) == []


def init(chosen=None, dialect=None, defines=None, include=()):
    """The project file, on one line."""
    here = Path.cwd()
    found = project_for(here, chosen and here / chosen, dialect, defines or {}, include)
    return project_text(found, here).replace('"', "'").replace("\n", "; ")


def step(run, inputs, output=None):
    outputs = f"outputs = ['{output}']; " if output else ""
    return f"; [[steps]]; run = '{run}'; inputs = {inputs}; {outputs}"


GAME = "source = 'a.asm'; "
INITS = {
    "a ROM": ({"a.asm": PLAIN}, {}, GAME + "output = 'a.rom'; "),
    "bare code": ({"a.asm": " org 1\n ret"}, {}, GAME + "output = 'a.bin'; "),
    "its own name": (
        {"a.asm": ' fname "o\\g.x"\n' + PLAIN},
        {},
        GAME + "dialect = 'tniasm'; output = 'o/g.x'; ",
    ),
    "the script's name": (
        {"a.asm": ' output "g.x"\n' + PLAIN, "x.sh": "sjasmplus --raw=o a.asm"},
        {},
        GAME + "dialect = 'sjasmplus'; output = 'o'; ",
    ),
    "options": (
        {"a.asm": PLAIN, "x.sh": "pasmo --msx -I i -E A=1 -E b.c=2 a.asm o"},
        {"dialect": "glass", "defines": {"A": "é"}, "include": ["j", "i"]},
        GAME + "dialect = 'glass'; output = 'o'; format = 'bload'; include = ['j', 'i']; "
        "; [defines]; A = 'é'; 'b.c' = '2'; ",
    ),
    "the line with these defines": (
        {"a.asm": PLAIN, "b.asm": "", "x.sh": "pasmo b.asm\npasmo a.asm o\npasmo -E A=1 a.asm p"},
        {"chosen": "a.asm", "defines": {"A": "1"}},
        GAME + "dialect = 'pasmo'; output = 'p'; ; [defines]; A = '1'; ",
    ),
    "run from another folder": (
        {"a.asm": PLAIN, "d/x.sh": "pasmo ../a.asm o"},
        {},
        GAME + "dialect = 'pasmo'; output = 'd/o'; run_from = 'd'; ",
    ),
    "includes from between": (
        {
            ".git/x": "",
            "s/t/a.asm": PLAIN + " include p.i",
            "s/p.i": "",
            "u/p.i": "",
            "x.sh": "pasmo s/t/a.asm o",
        },
        {},
        "source = 's/t/a.asm'; dialect = 'pasmo'; output = 'o'; include = ['s']; run_from = '.'; ",
    ),
    "none needed": ({"s/t/a.asm": PLAIN}, {}, "source = 's/t/a.asm'; output = 's/t/a.rom'; "),
    "a link file": (
        {"g.lk": "a.rel", "a.s": " ret"},
        {"chosen": "g.lk"},
        "source = 'g.lk'; output = 'g.bin'; ",
    ),
    "a loader": (
        {"a.asm": " db 0FEh\n dw 1\n ret", "go.bas": '1 BLOAD"A.BIN"'},
        {},
        "loader = 'go.bas'; ; [files]; 'a.bin' = 'a.asm'; ",
    ),
    "one file of C": (MAIN_C, {}, "source = 'm.c'; "),
    "a binary": ({"g.rom": ROM}, {}, "program = 'g.rom'; "),
    "a named binary": ({"g.rom": ROM, "a.asm": PLAIN}, {"chosen": "g.rom"}, "program = 'g.rom'; "),
    "a binary and its build": (
        {"g.rom": ROM, "build.sh": ""},
        {},
        "program = 'g.rom'; " + step("bash build.sh", ["build.sh"], "g.rom"),
    ),
    "a named one and its build": (
        {"g.rom": ROM, "build.sh": "x h.rom"},
        {"chosen": "g.rom"},
        "program = 'g.rom'; " + step("bash build.sh", ["build.sh"], "g.rom"),
    ),
    "an unknown binary": (
        {"build.sh": "sdcc m.c"},
        {},
        "# Change this name to that of the file which the step makes.; program = 'game.rom'; "
        + step("bash build.sh", ["build.sh"]),
    ),
    "an option that we lack": (
        {"a.asm": PLAIN, "build.sh": "pasmo -z a.asm g.rom"},
        {},
        "program = 'g.rom'; " + step("bash build.sh", ["build.sh", "*.asm"], "g.rom"),
    ),
    "an assembler that we lack": (
        {"a.asm": PLAIN + " frob 1", "build.sh": "zmac a.asm -o g.x"},
        {},
        "program = 'g.x'; " + step("bash build.sh", ["build.sh", "*.asm"], "g.x"),
    ),
    "a language that we lack": (
        {"a.asm": PLAIN + " mvi a,1", "build.sh": "x g.rom"},
        {},
        "program = 'g.rom'; " + step("bash build.sh", ["build.sh", "*.asm"], "g.rom"),
    ),
    "a file that nothing makes": (
        {"a.asm": PLAIN + ' incbin "m"', "build.sh": "pasmo a.asm g.x"},
        {},
        "program = 'g.x'; " + step("bash build.sh", ["build.sh", "*.asm"], "g.x"),
    ),
    "the same, but named": (
        {"a.asm": PLAIN + ' incbin "m"', "build.sh": "pasmo a.asm"},
        {"chosen": "a.asm"},
        GAME + "dialect = 'pasmo'; ",
    ),
    "a slip": (
        {"a.asm": PLAIN + " jp gone", "build.sh": "pasmo a.asm"},
        {},
        GAME + "dialect = 'pasmo'; ",
    ),
    "a slip with no script": (
        {"a.asm": PLAIN + " jp gone", "b.asm": "", "build.sh": "pasmo b.asm"},
        {},
        GAME,
    ),
}


@pytest.mark.parametrize("case", INITS)
def test_the_project_file_that_init_writes(project, case):
    files, options, expected = INITS[case]
    project(files)
    assert init(**options) == expected


def test_init_refuses_an_unknown_dialect(project):
    project({"a.asm": PLAIN})
    assert refusal(init, dialect="nasm").startswith("unknown dialect 'nasm'")
