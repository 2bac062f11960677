"""Which of a folder's programs is meant, with which settings, and why."""

from pathlib import Path

import pytest

from msxbench.project.discovery import candidates, choosing
from msxbench.project.discovery.candidates import Survey
from msxbench.project.discovery.choosing import command_for, discover, has_program
from msxbench.project.project_file import Project
from msxbench.project.targets import find_project, program_of
from msxbench.project.user import User, serving
from tests.folders import PLAIN, ROM, outcome, refusal, short, write

CODE = "  org 4000h\n  ret\n"  # with no header
DATA = "  db 1\n"
TWO = {"a.asm": PLAIN, "b.asm": PLAIN}
MAIN_C = "void main(void) {}"
BLOAD = "  db 0FEh\n  dw 1\n  ret\n"


def chosen():
    def describe():
        found = discover(Survey(Path()))
        return f"{short(found.source or found.program)}: {found.reason}"

    return outcome(describe)


def several(*targets):
    lines = "".join(f"\n  msxbench run {target}" for target in targets)
    return f"the current folder has {len(targets)} programs; choose one:{lines}"


def large(name, size, parts=4):
    """A program of so many characters in all."""
    text = PLAIN + "".join(f" include {name}{n}.inc\n" for n in range(parts))
    return {f"{name}.asm": text.ljust(size)} | {f"{name}{n}.inc": "" for n in range(parts)}


A_BY = "a.asm: {} assembles it (also here: b.asm)".format
BOTH = several("a.asm --dialect pasmo", "b.asm --dialect pasmo")
NOTHING = (
    "there is no msxbench.toml in the current folder, and no program was found there; "
    "name a source file or a ROM, or start a project with 'msxbench new'"
)
CASES = {
    "a script before the look": (TWO | {"x.sh": "pasmo a.asm"}, "a.asm: x.sh:1 assembles it"),
    "two scripts": (TWO | {"x.sh": "pasmo b.asm", "y.sh": "pasmo a.asm"}, BOTH),
    "a script before a README": (
        TWO | {"x.sh": "pasmo a.asm", "README": "pasmo b.asm"},
        A_BY("x.sh:1"),
    ),
    "a build script": (
        TWO | {"x.sh": "pasmo b.asm", "build.sh": "pasmo a.asm"},
        A_BY("build.sh:1"),
    ),
    "a script at the top": (
        TWO | {"x.sh": "pasmo a.asm", "s/build.sh": "pasmo ../b.asm"},
        A_BY("x.sh:1"),
    ),
    "a task is at the top": (
        TWO | {"x.sh": "pasmo b.asm", ".vscode/tasks.json": '{"command": "pasmo a.asm"}'},
        A_BY(".vscode/tasks.json:1"),
    ),
    "below, no name is better": (
        TWO | {"s/x.sh": "cd ..; pasmo b.asm", "s/build.sh": "cd ..; pasmo a.asm"},
        BOTH,
    ),
    "plain make": (TWO | {"Makefile": "a:\n\tpasmo a.asm\nb:\n\tpasmo b.asm"}, A_BY("Makefile:2")),
    "one program in two ways": (
        {
            "a.asm": PLAIN,
            "s/x": "",
            "Makefile": "a:\n\tpasmo a.asm\nb:\n\tcd s; pasmo -E B ../a.asm",
        },
        "a.asm: Makefile:2 assembles it",
    ),
    "rules that run in different folders": (
        TWO | {"s/x": "", "Makefile": "a:\n\tpasmo a.asm\nb:\n\tcd s; pasmo ../b.asm"},
        several("a.asm --dialect pasmo", "b.asm --dialect pasmo -I s"),
    ),
    "not one that is aside": (
        {"a.asm": PLAIN, "tools/b.asm": PLAIN, "x.sh": "pasmo tools/b.asm; pasmo a.asm"},
        "a.asm: x.sh:1 assembles it",
    ),
    "not one that is included": (
        {"a.asm": PLAIN + " include b.asm", "b.asm": PLAIN, "x.sh": "pasmo a.asm; pasmo b.asm"},
        A_BY("x.sh:1"),
    ),
    "not one that is read as data": (
        TWO | {"a.asm": PLAIN + " incbin c.zx0", "x.sh": "pasmo a.asm; pasmo b.asm c.bin"},
        A_BY("x.sh:1"),
    ),
    "a ROM is never data": (
        TWO | {"a.asm": PLAIN + " incbin c.zx0", "x.sh": "pasmo a.asm; pasmo b.asm c.rom"},
        BOTH,
    ),
    "nor is what reads its namesake": (
        TWO | {"a.asm": PLAIN + " incbin a.zx0", "x.sh": "pasmo a.asm; pasmo b.asm"},
        BOTH,
    ),
    "code before data": (
        {"a.asm": CODE, "b.asm": DATA, "x.sh": "pasmo a.asm; pasmo b.asm"},
        "a.asm: x.sh:1 assembles it",
    ),
    "a program before a script's data": (
        {"a.asm": PLAIN, "b.asm": DATA, "x.sh": "pasmo b.asm"},
        "a.asm: it is a whole program",
    ),
    "but not a doubtful one": (
        {"a.asm": CODE, "tools/c.asm": PLAIN, "b.asm": DATA, "x.sh": "pasmo b.asm"},
        "b.asm: x.sh:1 assembles it",
    ),
    "nor one that is aside": (
        {"tools/c.asm": PLAIN, "b.asm": DATA, "x.sh": "pasmo b.asm"},
        "b.asm: x.sh:1 assembles it",
    ),
    "the script that names an output": (
        {"a.asm": PLAIN, "x.sh": "pasmo -z a.asm o\npasmo a.asm\npasmo a.asm o"},
        "a.asm: x.sh:3 assembles it",
    ),
    "other options are another program": (
        {"a.asm": PLAIN, "x.sh": "pasmo a.asm\npasmo --nocase a.asm"},
        several("a.asm --dialect pasmo", "a.asm --dialect 'pasmo --nocase'"),
    ),
    "a header before an origin": (
        {"a.asm": PLAIN, "b.asm": CODE},
        "a.asm: it is a whole program",
    ),
    "includes before an origin": (
        {"a.asm": CODE + " include c.inc", "b.asm": CODE, "c.inc": ""},
        "a.asm: it includes the others",
    ),
    "but not before a header": (
        TWO | {"a.asm": PLAIN + " include c.inc", "c.inc": ""},
        several("a.asm", "b.asm"),
    ),
    "five times the source": (
        large("a", 1000) | {"b.asm": PLAIN.ljust(200), "c.asm": PLAIN},
        "a.asm: it includes the others (also here: b.asm, c.asm)",
    ),
    "not quite": (
        large("a", 999) | {"b.asm": PLAIN.ljust(200), "c.asm": PLAIN},
        several("a.asm", "b.asm", "c.asm"),
    ),
    "five times, of two": (
        large("a", 1000) | {"b.asm": PLAIN},
        "a.asm: it includes the others (also here: b.asm)",
    ),
    "in too few files": (large("a", 1000, 3) | {"b.asm": PLAIN}, several("a.asm", "b.asm")),
    "three others": (
        large("a", 1000) | {f"{name}.asm": PLAIN for name in "bcd"},
        "a.asm: it includes the others (also here: b.asm, c.asm, d.asm)",
    ),
    "more others": (
        large("a", 1000) | {f"{name}.asm": PLAIN for name in "bcde"},
        "a.asm: it includes the others (also here: b.asm, c.asm, d.asm and 1 more)",
    ),
    "the original": (
        dict.fromkeys(["a.asm", "a-es.asm"], " include p.inc") | {"p.inc": PLAIN},
        "a.asm: it includes the others (also here: a-es.asm)",
    ),
    "no translation of it": ({"a.asm": PLAIN, "es.asm": PLAIN}, several("a.asm", "es.asm")),
    "a script for any source": (
        {"s/a.asm": PLAIN, "x.sh": "pasmo $1\npasmo $2 o"},
        "s/a.asm: it is a whole program, and x.sh:1 names the assembler",
    ),
    "two of those": (
        {"a.asm": PLAIN, "x.sh": "pasmo $1\nsjasm $1"},
        "a.asm: it is a whole program",
    ),
    "one in another folder": (
        {"a.asm": PLAIN, "s/x.sh": "pasmo $1", "y.sh": "zmac $1\npasmo gone.asm"},
        "a.asm: it is a whole program",
    ),
    "an unknown assembler needs a source": ({"a.txt": PLAIN, "x.sh": "zmac a.txt"}, NOTHING),
    "a project file below": (
        {"p/msxbench.toml": 'source="a.asm"', "p/a.asm": PLAIN, "tests/msxbench.toml": ""},
        "p/a.asm: p/msxbench.toml names it",
    ),
    "a project file and a source": (
        {"p/msxbench.toml": 'source="a.asm"\ndialect="glass"', "b.asm": PLAIN},
        several("p", "b.asm"),
    ),
    "what cannot be copied": (
        {"a.asm": PLAIN, "x.sh": "pasmo -z $X a.asm o"},
        "x.sh:1 gives the assembler what msxbench cannot copy: a variable, -z. Let the project's "
        "own tools build it, with 'msxbench init'; or add what is needed to this:\n"
        "  msxbench run a.asm --dialect pasmo",
    ),
    "that is said in a list too": (
        TWO | {"x.sh": "sjasmplus a.asm b.asm\npasmo b.asm"},
        several(
            "a.asm --dialect sjasmplus  "
            "# x.sh:1 gives the assembler what msxbench cannot copy: several sources",
            "b.asm --dialect pasmo",
        ),
    ),
    "only a ROM": (
        {"g.rom": ROM},
        "g.rom: it is already built, and has no debug files; there is no source to assemble",
    ),
    "two ROMs": ({"g.rom": ROM, "h.rom": ROM}, several("g.rom", "h.rom")),
    "the ROM of a program in C": (
        {"g.rom": ROM, "g.noi": "", "m.c": "", "crt.s": CODE, "x.sh": "sdcc m.c\npasmo crt.s"},
        "g.rom: it is already built, with its debug files; "
        "to have it rebuilt by the project's own tools, see 'msxbench init'",
    ),
    "assembly beside C": (
        {"a.asm": PLAIN, "x.sh": "sdcc m.c\npasmo a.asm"},
        "a.asm: x.sh:2 assembles it",
    ),
    "a tool's assembly beside C": (
        {"tools/a.asm": PLAIN, "x.sh": "sdcc m.c\npasmo tools/a.asm"},
        "the current folder is built by x.sh with tools of its own, and has no binary yet. "
        "Build it; or have msxbench do so, with 'msxbench init' and then --trust",
    ),
    "one file of C": ({"m.c": MAIN_C}, "m.c: it is the only source"),
    "two programs in C": ({"m.c": MAIN_C, "n.c": MAIN_C}, several("m.c", "n.c")),
    "C that needs a build": ({"m.c": MAIN_C, "n.c": ""}, NOTHING),
    "a makefile for something else": ({"Makefile": "a:\n\tlatex a"}, NOTHING),
    "a link file": (
        {"g.lk": "", "x.sh": "sdldz80 -nf g\nsdcc -c -f g\nsdld -f gone"},
        "g.lk: x.sh:1 links its modules",
    ),
    "a link file with -f": ({"g.lnk": "", "x.sh": "sdld -f g"}, "g.lnk: x.sh:1 links its modules"),
    "a script that links by itself": ({"x.sh": "sdld a.rel -f"}, NOTHING),
    "a loader": (
        {
            "a.asm": BLOAD,
            "b.asm": BLOAD,
            "go.bas": '1 BLOAD"B.BIN":RUN"2.BAS"',
            "2.bas": '1 BLOAD"A.BIN"',
        },
        "a.asm: go.bas loads b.bin, a.bin",
    ),
    "AUTOEXEC.BAS first": (
        {"a.asm": BLOAD, "a.bas": '1 BLOAD"A.BIN"', "d/autoexec.bas": '1 BLOAD"A.BIN"'},
        "a.asm: d/autoexec.bas loads a.bin",
    ),
    "by the script's or the source's name": (
        {"a.asm": BLOAD, "b.asm": BLOAD + " output d\\y.bin", "x.sh": "pasmo a.asm x.bin"}
        | {"go.bas": '1 BLOAD"X.BIN":BLOAD"Y.BIN":BLOAD"Z"', "z": ""},
        "a.asm: go.bas loads x.bin, y.bin, z",
    ),
    "a loader that lacks a file": (
        {"a.asm": BLOAD, "go.bas": '1 BLOAD"A.BIN":BLOAD"Z"', "d/z": ""},
        "a.asm: it is a whole program",
    ),
    "a loader of something else": (
        {"a.asm": BLOAD, "go.bas": '1 BLOAD"Z"', "z": bytes(0x40001)},
        "a.asm: it is a whole program",
    ),
    "two programs for one file": (
        {"a.asm": BLOAD, "d/a.asm": BLOAD, "go.bas": '1 BLOAD"A.BIN"'},
        several("a.asm", "d/a.asm"),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_choice(project, case):
    files, expected = CASES[case]
    project(files)
    assert chosen() == expected


def settings(found):
    paths = found.folder, found.output, *found.include
    return found.dialect, found.format, *map(short, paths)


@pytest.mark.parametrize(
    ("script", "source", "expected"),
    [
        ("pasmo --msx -I x s/a.asm o", "", ("pasmo", "bload", ".", "o", "x")),
        ("pasmo -I $X s/a.asm $O", " include p", ("pasmo", "raw", ".", None, "inc")),
        ("pasmo s/a.asm ../o", " include p", ("pasmo", "raw", ".", None)),
        ("cd s; pasmo a.asm o", "", ("pasmo", "raw", "s", "s/o")),
        ("cd s; pasmo a.asm ../o", "", ("pasmo", "raw", ".", "o")),
        ("cd s; pasmo a.asm ../../o", "", ("pasmo", "raw", "s", None)),
        ("sjasm s/a.asm o", " output own", ("sjasm", "raw", ".", None)),
        ("sjasmplus --raw=o s/a.asm", " output own", ("sjasmplus", "raw", ".", "o")),
        ("pasmo s/a.asm\nsjasm s/a.asm", "", (None, "raw", ".", None)),
        ("zmac s/a.asm -o o", "", (None, "raw", ".", "o")),
        ("", " include p", (None, "raw", "s", None, "inc")),
    ],
)
def test_the_settings_of_a_scripts_line(project, script, source, expected):
    folder = project({"x.sh": script, "s/a.asm": PLAIN + source, "inc/p": ""})
    assert settings(discover(Survey(folder))) == expected


@pytest.mark.parametrize(
    ("line", "format", "output"),
    [
        ("ihx2bload g.ihx -o old.rom G.BIN", "bload", "G.BIN"),
        ("ihx2bload g.ihx", "bload", None),
        ("ihx2bin g.ihx -o $(shell x).rom", "rom", None),
        ("objcopy g.ihx g.bin old.bin", "bload", None),
        ("makebin g.ihx old.bin g.rom", "rom", None),
        ("ihx2bin g.ihx -o g.bin", "raw", None),
        ("ihx2bin g.ihx g.bin\n\tihx2rom g.ihx g.rom\n\tihx2bload g.ihx", "rom", "g.rom"),
        ("cp a.rom g.rom", "raw", None),
    ],
)
def test_what_a_linkers_output_is_converted_to(project, line, format, output):
    files = {"old.bin": b"\xfe\0", "x.sh": "ihx2bload g.ihx"}
    found = discover(Survey(project(files | {"Makefile": f"a:\n\tsdld a.rel\n\t{line}"})))
    assert (short(found.source), found.format, short(found.output)) == ("Makefile", format, output)


@pytest.mark.parametrize(
    ("files", "dialect"),
    [
        ({"README": "For SjASM."}, "sjasm"),
        ({"bin/pasmo.exe": ""}, "pasmo"),
        ({"README": "For SjASM.", "bin/pasmo.exe": ""}, None),
    ],
)
def test_the_only_assembler_that_is_named_is_likely(project, files, dialect):
    assert discover(Survey(project(files | {"a.asm": PLAIN}))).likely_dialect == dialect


def test_only_a_variable_that_the_default_rule_passes_on_is_a_doubt(project):
    rom = "rom:\n\tpasmo -E A=$(N) a.asm\n"
    for call, is_doubt in (
        ("a:\n\tmake rom N=1\n", True),
        ("a:\n\tmake rom M=1\n", False),
        ("a: rom\nb:\n\tmake rom N=1\n", False),
        ("a: rom\n\techo N=1\n", False),
    ):
        folder = project({"Makefile": call + rom, "a.asm": PLAIN, "x.sh": "make N=2"})
        assert [bool(each.doubt) for each in Survey(folder).scripted] == [is_doubt], call


def test_only_so_many_programs_are_looked_at_and_listed(project, monkeypatch):
    folder = project({f"d/{name}.asm": PLAIN for name in "abcd"})
    monkeypatch.setattr(candidates, "_MOST_PROGRAMS", 3)
    lines = [f"  msxbench run d/{name}.asm" for name in "abc"]
    for listed, last in (3, lines[2]), (2, "  and 1 more; name a folder to see its own"):
        monkeypatch.setattr(choosing, "_MOST_LISTED", listed)
        shown = refusal(discover, Survey(folder / "d")).split("\n")
        assert shown == ["d has 3 programs; choose one:", *lines[:2], last]
    write({"x.sh": "".join(f"pasmo -E N={n} d/a.asm\n" for n in range(16))})
    assert len(Survey(folder).scripted) == 15


def test_the_command_that_opens_a_program(project):
    here = project({"o/x": ""})
    places = [here, here / "x", here / "y"]
    source = Project(here, here / "-a.asm", format="rom", output=here / "o/g", run_folders=places)
    source = source._replace(defines={"A": "", "B": "1 2"}, include=[here / "inc"])
    options = "./-a.asm -I x -I inc -D A -D 'B=1 2'"
    assert command_for(source) == f"msxbench run {options}"
    builder = User()
    builder.command = "build"
    with serving(builder):
        assert command_for(source) == f"msxbench build {options} --format rom -o o/g"
        plain = source._replace(format="raw", output=here / "none/g")
        assert command_for(plain) == f"msxbench build {options}"
        assert command_for(Project(here, program=here / "g.rom")) == "msxbench run g.rom"


def test_a_bare_rom_is_too_little_for_pytest_to_take_for_the_program(project):
    cases = {"g.rom": ROM}, {"g.rom": ROM, "g.sym": ""}, {"a.asm": PLAIN}
    assert [has_program(Survey(project(files))) for files in cases] == [False, True, True]


PART = " include p.inc\n"


@pytest.mark.parametrize(
    ("files", "owner"),
    [
        ({"a.asm": PLAIN + PART, "b.asm": PLAIN + PART, "x.sh": "pasmo b.asm"}, "b.asm"),
        ({"a.asm": CODE + PART, "b.asm": PLAIN + PART}, "b.asm"),
        ({"a/lib/a.asm": PLAIN + PART, "b/c/d/b.asm": CODE + PART}, "b/c/d/b.asm"),
        ({"msxbench.toml": 'source = "a.asm"', "a.asm": PART}, "a.asm"),
        ({"Makefile": "a:\n\tsdld p.rel"}, "p.inc"),
        ({"Makefile": "a:\n\tsdld p.rel", "p.inc": " .area A"}, "Makefile"),
        ({"d/Makefile": "a:\n\tsdld p.rel", "p.inc": " .area A"}, "p.inc"),
        ({"a.asm": PLAIN, "x.sh": "pasmo a.asm", "p.inc": " .area A"}, "p.inc"),
    ],
)
def test_the_program_that_a_file_is_a_part_of(project, files, owner):
    project({".git/HEAD": "", "p.inc": ""} | files)
    assert short(program_of("p.inc").source) == owner


def test_with_no_repository_the_owner_is_sought_here_and_two_folders_up(project, monkeypatch):
    files = {f"{'d/' * n}p{n}.inc": PLAIN for n in (2, 3)}
    here = project(files | {"m.asm": " include d/d/p2.inc\n include d/d/d/p3.inc"})
    assert program_of("d/d/d/p3.inc").source == here / "m.asm"
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert program_of("../d/d/p2.inc").source == here / "m.asm"
    assert program_of("../d/d/d/p3.inc").reason == "it is a whole program"


@pytest.mark.parametrize(
    ("files", "dialect"),
    [
        ({"s/t/x.sh": "glass a.asm"}, "glass"),
        ({"x.bat": "glass S\\T\\A.asm", "s/x.sh": "echo a"}, "glass"),
        ({".vscode/tasks.json": '{"command": "glass s/t/a.asm"}'}, "glass"),
        ({"Makefile": "a:\n\tglass s/t/a.asm\nb:\n\tpasmo s/t/a.asm"}, "glass"),
        ({"Makefile": "a:\nb:\n\tpasmo s/t/a.asm"}, "pasmo"),
        ({"x.sh": "glass s/t/a.asm\npasmo b.asm", "b.asm": "", "README": "zma s/t/a.asm"}, "glass"),
        ({"x.sh": "glass s/t/a.asm\npasmo s/t/a.asm"}, None),
        ({"x.sh": "glass -z s/t/a.asm"}, None),
        ({"README": "glass s/t/a.asm", "x.sh": "echo a"}, None),
        ({"x.sh": "glass s/t/*.?s?"}, None),
    ],
)
def test_a_named_source_takes_the_dialect_that_its_scripts_agree_on(project, files, dialect):
    project(files | {"s/t/a.asm": PLAIN})
    assert find_project("s/t/a.asm").dialect == dialect


def test_scripts_count_from_two_folders_above_or_from_the_top_of_the_repository(project):
    project({"x.sh": "glass s/t/u/a.asm", "s/t/u/a.asm": PLAIN})
    assert find_project("s/t/u/a.asm").dialect is None
    write({".git/HEAD": ""})
    assert find_project("s/t/u/a.asm").dialect == "glass"
