"""A rename is complete, or it is refused with its reason. "|" begins a line."""

import pytest

from msxbench.errors import MsxbenchError
from msxbench.files import BUNDLED
from msxbench.lsp import renaming
from msxbench.lsp.programs import OpenProgram
from msxbench.project.project_file import Project
from tests.assembler.test_includes import write


def rename(folder, source, old, new, dialect="sjasmplus", texts=None):
    """The new name and the file and line of each place, or the refusal."""
    write(folder, {".git/HEAD": "", "a.asm": source.replace("|", "\n") + "\n"})
    analysis = OpenProgram(Project(folder, folder / "a.asm", dialect=dialect), {}).analysis
    name = next(name for name in analysis.index.names if name.text == old)
    try:
        new, places = renaming.rename(analysis, name, new, texts or {})
    except MsxbenchError as error:
        return str(error).replace(f"{folder}/", "")
    return " ".join([new, *(f"{place.path.name}:{place.line + 1}" for place in sorted(places))])


@pytest.mark.parametrize(
    ("source", "old", "new", "expected"),
    [
        ("x: nop|.l: jr .l", "l", ".1", "1 a.asm:2 a.asm:2"),
        ("x: nop|.1: jr .1", "1", "hl", "hl a.asm:2 a.asm:2"),
        (" struct S|x db| ends", "x", "hl", "hl a.asm:2"),
        ("x: nop", "x", "HL", "'HL' is the name of a register or an instruction"),
        ("x: nop", "x", "1y", "'1y' cannot be a name"),
        ("x: nop|.l: nop", "l", ".", "'' cannot be a name"),
        ("x: nop|.l: nop", "l", "@y", "'@y' cannot be a name"),
        ("1: jr 1b", "1", "y", "'1' is put together or spelt in another way at a.asm:1"),
        ("1: nop", "1", "a b", "a numbered label has no name to change"),
        ("x: nop| if 0| jp q.x,q.xx| endif", "x", "y",
         "cannot tell whether 'q.x' at a.asm:3 means 'x', since that line is not assembled"),
        ("x: nop| if 0| jp q.xx| endif", "x", "y", "y a.asm:1"),
        ("x: nop| db x,none", "x", "longer", "longer a.asm:1 a.asm:2"),
        ("x: nop| db 300|y: nop", "x", "y",
         "'y' would give an error at a.asm:3: 'y' is already defined"),
        ("x: nop| if 0| jp y| endif", "x", "y", "'y' would change what a.asm:3 means"),
    ],
)  # fmt: skip
def test_a_rename(tmp_path, source, old, new, expected):
    assert rename(tmp_path, source, old, new).startswith(expected)


def test_another_program_that_spells_the_name_in_its_own_way_stops_the_rename(tmp_path):
    other = ' org 4000h\n include "both.asm"\n macro go n\n jp x_n\n endm\n go 1\n dw x_1\n'
    write(tmp_path, {"both.asm": "x_1: ret\n", "b.asm": other})
    assert "b.asm:4" in rename(tmp_path, ' include "both.asm"', "x_1", "y")


def test_a_new_name_that_gives_other_bytes_is_refused(tmp_path):
    source = " macro put v| db v_1| endm|x_1 equ 1|v_1 equ 2| put x"  # there `v_1` becomes `x_1`
    assert rename(tmp_path, source, "v", "w").startswith("with 'w' the program would have other")


def test_other_programs_are_found_by_their_unsaved_text_and_checked_too(tmp_path):
    write(tmp_path, {"both.asm": "x: ret\n", "b.asm": ' org 4000h\n include "both.asm"\n'})
    source, other = ' include "both.asm"', tmp_path / "b.asm"
    texts = {other: other.read_text() + " jp x\n"}
    assert rename(tmp_path, source, "x", "y", texts=texts) == "y b.asm:3 both.asm:1"
    texts[other] += " if 0\n jp q.x\n endif\n"
    assert rename(tmp_path, source, "x", "y", texts=texts).startswith("cannot tell whether 'q.x'")


def test_only_files_that_mention_the_name_and_belong_to_no_known_program_are_built(
    tmp_path, monkeypatch
):
    files = {"b.asm": ' org 4000h\n db "AB"\n include "c.asm"\nv: nop\n', "c.asm": " jp v\n"}
    write(tmp_path, files | {"d.asm": " jp vv\n"})
    asked, projects_of = [], renaming.projects_of
    monkeypatch.setattr(renaming, "projects_of", lambda at: asked.append(at) or projects_of(at))
    assert rename(tmp_path, " macro put v| endm", "v", "w") == "w a.asm:1"
    assert asked == []  # a parameter has no uses elsewhere
    assert rename(tmp_path, "v: nop", "v", "w") == "w a.asm:1"
    assert len(asked) == 1


def test_the_library_is_renamed_only_from_a_bundled_program(tmp_path):
    refusal = rename(tmp_path, ' include "lib/trig.asm"', "sincos", "y", "msxbench")
    assert refusal.startswith("'sincos' belongs to msxbench's library, at ")
    source = BUNDLED / "lib" / "trig.asm"
    analysis = OpenProgram(Project(source.parent, source, dialect="msxbench"), {}).analysis
    assert renaming.check_can_rename(analysis, analysis.index.by_key["sincos"]) is None
