"""A TARGET is resolved once; the build then guesses nothing and survives errors."""

from pathlib import Path

import pytest

from msxbench import BuildError, MsxbenchError, assemble
from msxbench.files import BUNDLED
from msxbench.project.building import build
from msxbench.project.guessing import trials
from msxbench.project.project_file import Project
from msxbench.project.settings import resolve
from msxbench.project.targets import find_project
from tests.folders import refusal, write


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def settings_of(source, toml=None, **options):
    Path("main.asm").write_text(source)
    if toml is not None:
        Path("msxbench.toml").write_text(f'source = "main.asm"\n{toml}')
    return resolve(find_project("main.asm"), **options)


TOML = 'dialect = "pasmo"\nformat = "rom"\noutput = "a.rom"\ninclude = ["x"]\ndefines = {A=1, B=2}'


def test_an_option_counts_before_the_project_file(tmp_path):
    options = {"dialect": "glass", "format": "bload", "output": Path("b.bin"), "include": "y"}
    settings = settings_of(" nop", TOML, defines={"B": True}, **options)
    assert (settings.dialect, settings.format, settings.output) == ("glass", "bload", Path("b.bin"))
    assert settings.assembler.defines == {"A": "1", "B": "1"}
    folders = settings.assembler.folders
    assert folders[: settings.assembler.named_folders] == [tmp_path / "y", tmp_path / "x"]
    assert folders[-1] == BUNDLED and tmp_path.parent not in folders


def test_the_project_file_counts_before_a_guess(tmp_path):
    settings = settings_of(" nop", TOML)
    assert (settings.dialect, settings.format) == ("pasmo", "rom")
    assert settings.output == tmp_path / "a.rom"
    assert not settings.guess


@pytest.mark.parametrize(
    ("source", "named", "dialect", "guess", "data"),
    [
        (" db 1", None, "msxbench", "", "01"),
        (' fname "a"\n db 2', None, "tniasm", "'fname' at main.asm:1", "02"),
        ("Go: jp go", "pasmo", "pasmo --nocase", "it needs --nocase", "c30000"),
        ("Go: jp go", "pasmo --nocase", "pasmo --nocase", "", "c30000"),
        (
            "Go: jp go\n db &h10",
            None,
            "pasmo --nocase",
            "'&h10' at main.asm:2; it needs --nocase",
            "c3000010",
        ),
    ],
)
def test_plain_settings_give_the_bytes_of_the_trial(source, named, dialect, guess, data):
    settings = settings_of(source, dialect=named)
    assert (settings.dialect, settings.guess) == (dialect, guess)
    assert build(settings).program.data.hex() == data
    assert build(settings._replace(trial=None)).program.data.hex() == data


def test_the_winning_trial_is_not_repeated(monkeypatch):
    passes, run_passes = [], trials.run_passes
    monkeypatch.setattr(trials, "run_passes", lambda *a: passes.append(run_passes(*a)) or passes[0])
    assert [build(settings_of(" nop")).assembly] == passes


@pytest.mark.parametrize("fault", [" ld a,(missing)", " frobnicate 1,2", ' include "gone.asm"'])
def test_a_failed_build_keeps_its_symbols_and_lines(fault):
    result = build(settings_of(f"N: equ 7\n org 4000h\n nop\nhere: ld a,N\n{fault}\nlast: ret"))
    program = result.program
    assert result.has_failed and program.data == b"" and program.warnings == []
    assert [each.span.line for each in result.diagnostics if each.severity == "error"] == [5]
    assert (program.symbols["N"], program.symbols["here"]) == (7, 0x4001)
    assert program.label_named["last"].span.line == 6
    assert [(each.span.line, each.size) for each in program.placed][:2] == [(3, 1), (4, 2)]
    with pytest.raises(BuildError) as raised:
        assemble("main.asm")
    assert raised.value.diagnostics == result.diagnostics


def test_only_a_failed_build_says_how_it_was_read():
    assert build(settings_of(' fname "a"\n db 1')).diagnostics == []
    note = build(settings_of(' fname "a"\n db gone')).diagnostics[-1]
    assert str(note) == "note: read as tniasm: 'fname' at main.asm:1"


def test_unsaved_text_is_guessed_from_and_built(tmp_path):
    Path("part.asm").write_text(" db 1")
    unsaved = {Path("part.asm"): ' fname "a"\r\n db 2,"é"', Path("unused.asm"): " db 3"}
    settings = settings_of(' include "part.asm"', unsaved=unsaved)
    program = build(settings).program
    assert (settings.dialect, program.data) == ("tniasm", b"\2\xc3\xa9")
    assert program.files == [tmp_path / "main.asm", tmp_path / "part.asm"]
    assert assemble("main.asm").data == b"\1"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('source = "gone.asm"', "cannot find the source"),
        ('source = "main.asm"\ndialect = "nasm"', "msxbench.toml: unknown dialect 'nasm'"),
        ('program = "b"', "^.*msxbench.toml: cannot find the program b$"),
        ('loader = "b"\nfiles = {a = "main.asm"}', "msxbench.toml: cannot find the loader b$"),
        ('members = ["game"]', "lists several projects; name one of them: game"),
    ],
)
def test_a_wrong_project_file_is_named(toml, message):
    Path("main.asm").write_text(" nop")
    Path("game").mkdir()
    Path("game/msxbench.toml").write_text('source = "../main.asm"')
    Path("msxbench.toml").write_text(toml)
    with pytest.raises(MsxbenchError, match=message):
        assemble()


def test_a_binary_or_a_name_with_two_meanings_is_no_source(tmp_path):
    write({"aB.asm": "", "Ab.asm": ""})
    project = Project(tmp_path, tmp_path / "ab.asm", Path("p.toml"))
    assert refusal(resolve, project) == "p.toml: the source may be Ab.asm or aB.asm"
    assert build(resolve(project, unsaved={project.source: " db 7"})).program.data == b"\7"
    binary = Project(tmp_path, program=tmp_path / "a.rom")
    assert refusal(resolve, binary) == "a.rom is only loaded, not assembled"


def test_an_option_can_mend_a_wrong_dialect_in_the_project_file():
    assert settings_of(" nop", 'dialect = "nasm"', dialect="glass").dialect == "glass"


def test_without_a_project_file_includes_may_be_above_the_source(tmp_path):
    assert tmp_path.parent in settings_of(" nop").assembler.folders
    write({".git/x": ""})
    assert tmp_path.parent not in settings_of(" nop").assembler.folders


GASM, OPEN = " times 2 db 7", " ds 2\n db -1+2"


@pytest.mark.parametrize(
    ("source", "fields", "dialect"),
    [
        (" nop", {"likely_dialect": "pasmo"}, "msxbench"),
        (OPEN, {"likely_dialect": "pasmo"}, "pasmo"),
        (" retz", {"likely_dialect": "pasmo"}, "pasmo"),
        (" jp gone", {"likely_dialect": "pasmo"}, "msxbench"),
        (" retz", {"likely_dialect": "pasmo", "dialect": "sjasm"}, "sjasm"),
        (GASM, {"dialect": "sjasm", "reason": "a script"}, "gasm80"),
        (GASM, {"dialect": "sjasm"}, "sjasm"),
        (GASM, {"dialect": "sjasm", "reason": "a script", "file": Path("p.toml")}, "sjasm"),
        (GASM + "\n jp gone", {"dialect": "sjasm", "reason": "a script"}, "sjasm"),
        (' output "a"\n db 1', {"dialect": "glass", "reason": "a script"}, "glass"),
        ("a:: nop\n jp gone", {"dialect": "glass", "reason": "a script"}, "glass"),
    ],
)
def test_a_dialect_that_was_only_found_gives_way_to_the_source(tmp_path, source, fields, dialect):
    write({"main.asm": source})
    assert resolve(Project(tmp_path, tmp_path / "main.asm", **fields)).dialect == dialect


def test_a_failed_build_says_what_may_help(tmp_path):
    def notes(source, **fields):
        write({"main.asm": source})
        result = build(resolve(Project(tmp_path, tmp_path / "main.asm", **fields)))
        return [each.message for each in result.diagnostics if each.severity == "note"]

    advice = "if a tool of the project makes that file, see 'msxbench init'"
    assert notes(' incbin "x"', found_in=tmp_path) == [advice]
    assert notes(' incbin "x"') == notes(" jp gone", found_in=tmp_path) == []
    assert notes(' incbin "x"', found_in=tmp_path, file=Path("p.toml")) == []
    (others,) = notes(" retz")
    assert others.startswith("the source assembles as ") and "pasmo" in others
