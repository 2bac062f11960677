"""What a TARGET means, and what stands in for a source that gives nothing to run."""

import os

import pytest

from msxbench import BuildError, MsxbenchError, assemble
from msxbench.assembler.source.finding import recording_inputs
from msxbench.files import BUNDLED
from msxbench.project.discovery.fallback import beyond_us
from msxbench.project.targets import find_project, load
from msxbench.project.user import User, serving
from tests.folders import PLAIN, ROM, check, outcome, refusal, short, write

BLOAD = " db 0FEh\n dw 0C000h, 0C000h, 0C000h\n ret\n"


class Listener(User):
    """As a command that runs programs."""

    starts_programs = True

    def __init__(self):
        self.heard = []

    def tell(self, text):
        self.heard.append(text)


def told(target=None):
    """All that loading says, with its error if it fails."""
    with serving(user := Listener()):
        result = outcome(load, target)
    return [*user.heard, *([result] if isinstance(result, str) else [])]


def test_what_a_name_stands_for(project):
    files = {"A.asm": "", "text": " " * 4096 + "\0", "zero": " " * 4095 + "\0", "high": b"\xff"}
    files |= {"empty": "", "a.rom": "text", "a.bas": "10 CLS", "p.toml": 'source = "b"'}
    project(
        files | {"shooter/x": "", "turtle/msxbench.toml": 'source = "t"', "d.toml/a.asm": PLAIN}
    )
    table = {
        name: f"{name} is not a source file or a project"
        for name in ("zero", "high", "empty", "a.rom")
    }
    table |= {
        "a.ASM": "A.asm",
        "text": "text",
        "p.toml": "b",
        "d.toml": "d.toml/a.asm",
        "shooter": short(BUNDLED / "games/shooter/main.asm"),
        "turtle": "turtle/t",
        "shoter": "cannot find shoter; did you mean 'shooter'?",
        "shoter.a": "cannot find shoter.a",
        "a.bas": "a.bas:1: error: this is a BASIC program, not assembly; msxbench has no BASIC",
    }
    check(lambda name: short(find_project(name).source), table)
    with recording_inputs() as inputs:
        outcome(find_project, "gone.asm")
    assert list(map(short, inputs)) == ["gone.asm"]


def test_bytes_and_programs_are_taken_as_they_are():
    program = load(bytearray(4 << 20))
    assert (program.name, len(program.data), load(program)) == ("program", 4 << 20, program)
    assert refusal(load, b"") == "the program is empty"
    too_large = "the program is larger than the limit of 4,194,304 bytes"
    assert refusal(load, bytes((4 << 20) + 1)) == too_large


def test_a_project_may_name_a_binary(project):
    settings = 'model = "msx2"\nhz = 50\nmapper = "konami"\nchecks = {a = false, b = true}'
    project({"g.rom": ROM, "msxbench.toml": f'program = "G.ROM"\n{settings}'})
    found = load(None)
    assert (found.data, found.model, found.hz, found.mapper) == (ROM, "msx2", 50, "konami")
    assert (found.ignored_checks, *map(short, found.files)) == ({"a"}, "g.rom", "msxbench.toml")
    for option in {"dialect": "pasmo"}, {"defines": {"A": 1}}, {"include": ["a"]}:
        message = "G.ROM is only loaded, so it takes no dialect, defines or includes"
        assert refusal(assemble, **option) == message


def test_a_choice_is_told_with_its_settings(project):
    project({"x.sh": "sjasm -Iinc -DA -DB=1 s/a.asm", "s/a.asm": " org $4000\n times 2 db 7\n ret"})
    assert told("s/a.asm") == [
        "chose s/a.asm (sjasm -I inc -D A -D B=1): x.sh:1 assembles it",
        "it fails as sjasm, so read as gasm80: 'times' at s/a.asm:2",
    ]
    with serving(user := Listener()):
        assert assemble("s/a.asm", dialect="gasm80").data == b"\7\7\xc9"
    assert len(user.heard) == 1
    write({"s/a.asm": PLAIN, "msxbench.toml": 'source = "s/a.asm"'})
    assert told("s/a.asm") == []
    assert told("s") == ["chose s/a.asm: msxbench.toml has its settings"]


def test_a_folder_is_named_after_its_source_unless_that_is_a_makefile(project):
    project({"Makefile": "a:\n\tsdld -i g a.rel", "a.s": " ret", "d/b.asm": PLAIN})
    assert [find_project(target).name for target in (".", "Makefile", "d")] == [
        "game",
        "Makefile",
        "b",
    ]


def test_the_source_of_one_file_brings_in_the_others_of_its_loader(project):
    files = {"src/a.asm": BLOAD, "x.sh": "pasmo src/a.asm x.bin\npasmo b.asm y.bin", "b.asm": BLOAD}
    project(files | {"d/go.bas": '1 BLOAD"X.BIN":BLOAD"P"', "d/p": "", "c.asm": BLOAD})
    assert told("src/a.asm")[-1] == "chose src/a.asm (pasmo): d/go.bas loads x.bin, p"
    program = load("src/a.asm")
    assert (program.name, short(program.recipe.target)) == ("go.bas", "src/a.asm")
    write({"d/go.bas": '1 BLOAD"X.BIN"'})
    assert [load(name).name for name in ("src/a.asm", "c.asm")] == ["a", "c"]
    write({"src/a.asm": PLAIN, "d/go.bas": '1 BLOAD"X.BIN":BLOAD"P"'})
    assert load("src/a.asm").name == "a"


def test_a_project_with_a_loader_is_one_disk(project):
    text = 'loader = "autoexec.bas"\nhz = 50\nfiles = {a = "a.asm", b = "b.asm"}'
    project({"msxbench.toml": text, "autoexec.bas": "1 END", "a.asm": BLOAD, "b.asm": BLOAD})
    program = load(None)
    assert (program.name, program.hz, list(program.parts)) == ("game.dsk", 50, ["A", "B"])
    assert (told("a.asm"), list(load("a.asm").parts)) == ([], ["A", "B"])


LACKING = PLAIN + ' incbin "x"\n'
CANNOT = "it is already built, and has no debug files; msxbench cannot build the source"


def stand_in(files, edited=(), time=0):
    """What is chosen last, of files from the time 1000; or None if the source's error is shown."""
    write(files, 1000)
    for name in edited:
        os.utime(name, (time, time))
    last = told()[-1]
    return last.partition(":")[0].removeprefix("chose ") if last.startswith("chose ") else None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.rom": ROM, "b.rom": ROM, "x.sh": "pasmo a.asm b.rom"}, "b.rom"),
        ({"a.rom": ROM, "b.rom": ROM}, None),
        ({"a.bin": ROM, "b.rom": ROM}, "b.rom"),
        ({"a.bin": ROM}, "a.bin"),
        ({"a/b/c.dsk": "x", "tools/d.dsk": "x"}, "a/b/c.dsk"),
        ({"a.rom": ROM, "p/msxbench.toml": 'source = "../a.asm"', "a.asm": ' incbin "x"'}, None),
        ({"a.rom": ROM, "x.sh": "pasmo -z a.asm"}, "a.rom"),
        ({"a.rom": ROM, "a.asm": PLAIN + " jp gone"}, None),
        ({"AUTOEXEC.BAT": "", "a.com": ""}, "AUTOEXEC.BAT"),
        ({"AUTOEXEC.BAT": ""}, None),
        ({"AUTOEXEC.BAT": "", "d/a.bin": "", "a.asm": ""}, "AUTOEXEC.BAT"),
        ({"a.asm": BLOAD + ' incbin "x"', "go.bas": '1 BLOAD"A.BIN"', "a.bin": "x"}, "go.bas"),
        ({"a.asm": BLOAD + ' incbin "x"', "go.bas": '1 BLOAD"A.BIN"'}, None),
        ({"a.asm": " org 1\n ret", "a.rom": ROM}, "a.rom"),
        ({"a.asm": " org 100h\n ret", "a.rom": ROM}, "a.asm"),
        ({"a.asm": PLAIN, "a.rom": ROM}, "a.asm"),
        ({"a.asm": BLOAD, "a.rom": ROM}, "a.asm"),
    ],
)
def test_what_stands_in_for_a_source(project, files, expected):
    project({})
    assert stand_in({"a.asm": LACKING} | files) == expected


@pytest.mark.parametrize(
    ("files", "edited", "expected"),
    [
        ({"a.asm": LACKING, "a.rom": ROM}, "a.asm", "a.rom"),
        ({"a.asm": LACKING, "a.com": "", "autoexec.bas": ""}, "a.asm", "autoexec.bas"),
        (
            {"x.sh": "sdld -f g", "g.lk": "a.rel", "a.s": ' .incbin "x"', "a.rom": ROM},
            "a.s",
            "a.rom",
        ),
    ],
)
def test_an_edit_is_more_than_a_minute_after_the_build(project, files, edited, expected):
    project({})
    assert [stand_in(files, [edited], time) for time in (1060, 1061)] == [expected, None]


def test_a_source_that_fails_as_it_was_checked_out_has_a_stand_in(project):
    project({"a.asm": PLAIN + " jp gone", "a.rom": ROM, ".git/x": ""}, 1000)
    assert stand_in({}, [".git"], 1000) is None
    assert stand_in({}, [".git"], 1001) == "a.rom"
    assert told()[-1] == f"chose a.rom: {CANNOT} (unknown symbol 'gone')"


def test_ten_errors_are_another_assemblers_language(project):
    def cause(count):
        project({"a.asm": "".join(f" jp gone{n}\n" for n in range(count))})
        with pytest.raises(BuildError) as caught:
            assemble("a.asm")
        return beyond_us(caught.value)

    assert [cause(9), cause(10)] == [None, "unknown symbol 'gone0'"]
    assert beyond_us(MsxbenchError("it is not supported. Do this")) == "it is not supported"


def test_a_folder_with_no_sources_is_a_disk_if_it_starts_as_one(project):
    project({"autoexec.bat": "", "old.dsk": "x", "AUTOEXEC.BAS/x": ""})
    program = load(None)
    assert (told(), program.name, *map(short, program.files)) == ([], "game.dsk", "autoexec.bat")
    assert b"AUTOEXECBAT" in program.data and b"OLD     DSK" not in program.data
