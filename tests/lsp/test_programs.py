"""Which program an open file belongs to, and when that is built again."""

from pathlib import Path

import pytest

from msxbench.errors import MsxbenchError
from msxbench.lsp import programs
from msxbench.lsp.programs import OpenProgram, Programs, projects_of
from msxbench.project.project_file import Project
from tests.assembler.test_includes import write

ROM = ' org 4000h\n db "AB"\n dw $\n'
OURS = 'source = "main.asm"\ndialect = "msxbench"\n'


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {".git/HEAD": ""})
    return tmp_path


def messages(program):
    return [each.message for each in program.diagnostics]


def test_a_program_has_its_source_and_what_it_includes_in_any_branch(folder):
    files = {"main.asm": ' include "on.asm"\n if 0\n include "off.asm"\n endif\n incbin "a.bin"\n'}
    write(folder, files | dict.fromkeys(["on.asm", "off.asm", "a.bin", "other.asm"], "\n"))
    program = OpenProgram(Project(folder, folder / "main.asm", dialect="msxbench"), {})
    names = "main.asm", "on.asm", "off.asm", "other.asm"
    assert [program.has(folder / name) for name in names] == [True, True, True, False]
    assert not program.has_changed_on_disk()
    (folder / "a.bin").write_text("longer")
    assert [program.has_changed_on_disk() for _ in range(2)] == [True, False]


def test_a_source_that_is_missing_is_looked_for_again(folder):
    program = OpenProgram(Project(folder, folder / "main.asm"), {})
    assert "cannot find the source" in messages(program)[0]
    assert (program.analysis, program.is_in_doubt) == (None, False)
    assert program.has(folder / "main.asm")
    write(folder, {"main.asm": " nop\n"})
    assert program.has_changed_on_disk()
    program.rebuild({})
    assert messages(program) == []


def test_a_refusal_is_shown_until_an_edit_mends_it(folder, monkeypatch):
    write(folder, {"main.asm": " nop\n"})
    resolve, main = programs.resolve, folder / "main.asm"

    def choosy(project, dialect=None, unsaved=None):
        if unsaved and not dialect:
            raise MsxbenchError("it fits several")
        return resolve(project, dialect=dialect, unsaved=unsaved)

    monkeypatch.setattr(programs, "resolve", choosy)
    program = OpenProgram(Project(folder, main), {main: " ret\n"})
    assert (messages(program), program.analysis.build.program.data) == (
        ["it fits several"],
        b"\xc9",
    )
    program.rebuild({})
    assert messages(program) == []


def test_the_dialect_that_has_worked_stays_until_another_does(folder):
    write(folder, {"main.asm": ""})
    main, plus, sjasm = folder / "main.asm", " device none\n", ' fname "a.rom"\n'

    def dialect_after(text):
        program.reconsider({main: text})
        return program.analysis.settings.dialect

    program = OpenProgram(Project(folder, main), {main: plus + " db none\n"})
    assert dialect_after(sjasm + " db none\n") == "tniasm"  # nothing has worked yet
    assert dialect_after(plus) == "sjasmplus"
    program.rebuild({main: plus})
    assert not program.is_in_doubt
    assert dialect_after(sjasm + " db none\n") == "sjasmplus"
    assert dialect_after(sjasm) == "tniasm"
    program.rebuild({main: " db none\n"})
    assert program.is_in_doubt


def test_c_is_not_assembled_and_the_steps_of_a_project_may_name_a_source(folder):
    write(folder, {"msxbench.toml": 'source = "main.c"\n', "main.c": "", "main.asm": ROM})
    assert projects_of(folder / "main.c") == []
    write(folder, {"msxbench.toml": 'program = "a.rom"\n', "part.asm": " nop\n"})
    write(folder, {"main.asm": ROM + ' include "part.asm"\n'})
    assert [each.source for each in projects_of(folder / "part.asm")] == [folder / "main.asm"]


def test_a_project_file_is_read_again_when_it_changes(folder):
    write(folder, {"msxbench.toml": "source = ", "main.asm": " nop\n"})
    known, main = Programs(), folder / "main.asm"
    assert (known.of(main, {}), list(known.problems), known.look_at_disk()) == (None, [main], False)
    write(folder, {"msxbench.toml": OURS})
    assert known.look_at_disk()
    assert (messages(known.of(main, {})), known.problems) == ([], {})


def test_a_file_without_a_program_is_looked_at_again_after_a_save_and_can_be_forgotten(folder):
    write(folder, {"msxbench.toml": "source = ", "main.asm": " nop\n"})
    known, main = Programs(), folder / "main.asm"
    known.of(main, {})
    known.note_saving({})
    assert known.by_file == {}
    known.of(main, {})
    known.forget(main)
    assert (known.by_file, known.problems) == ({}, {})


def test_a_program_is_built_again_once_after_a_change_of_one_of_its_files(folder):
    write(folder, {"msxbench.toml": OURS, "main.asm": ' include "b.asm"\n', "b.asm": " nop\n"})
    known, main, part = Programs(), folder / "main.asm", folder / "b.asm"
    program = known.of(main, {part: " ret\n"})
    assert known.of(part, {}) is program

    def code():
        return known.of(main, {}).analysis.build.program.data

    known.note_change(Path("other.asm"))
    assert code() == b"\xc9"
    known.forget(part)  # with its unsaved text
    assert code() == b"\0"
    write(folder, {"b.asm": " di  \n"})
    assert code() == b"\0"
    assert (known.look_at_disk(), code()) == (True, b"\xf3")
    known.forget(main)
    assert not known._stale


def test_a_file_that_stood_alone_is_adopted_by_a_program_that_includes_it(folder):
    write(folder, {"a.asm": " nop\n", "b.asm": " nop\n", "c.asm": " nop\n"})
    known, (a, b, c) = Programs(), (folder / f"{name}.asm" for name in "abc")
    alone = [known.of(path, {}) for path in (a, b)]
    program = known.of(c, {c: ' include "a.asm"\n'})
    assert known.all == [program, alone[1]]
    known.note_change(c)
    known.of(c, {c: ' include "a.asm"\n include "b.asm"\n'})
    assert known.all == [program]


@pytest.mark.parametrize(
    ("files", "is_kept"),
    [
        ({"main.asm": " nop\n"}, True),
        ({"main.asm": " db none\n"}, False),  # it may be a part of another
        ({"main.asm": " db none\n", "msxbench.toml": OURS}, True),
    ],
)
def test_a_save_looks_for_another_program_only_for_a_broken_file_alone(folder, files, is_kept):
    write(folder, files)
    (known := Programs()).of(folder / "main.asm", {})
    known.note_saving({})
    assert bool(known.by_file) == is_kept


def test_a_file_that_an_edit_brings_in_is_watched(folder):
    write(folder, {"main.asm": "", "b.asm": ""})
    program = OpenProgram(Project(folder, folder / "main.asm", dialect="msxbench"), {})
    program.rebuild({folder / "main.asm": ' include "b.asm"\n'})
    write(folder, {"b.asm": " nop\n"})
    assert program.has_changed_on_disk()
