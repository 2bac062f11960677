"""Source lines and disassembly."""

import pytest

from msxbench import Machine, assemble
from msxbench.debugger import Session
from msxbench.errors import UsageError
from msxbench.program import Location
from tests.assembler.test_includes import write


def texts(session, *arguments):
    return [line.text for line in session.disassemble(*arguments)]


def test_data_is_kept_apart_from_code_in_fours(small):
    session = small("call sub| db 1,2,3,4,5,6|sub: ld hl,1Fh| ld hl,20h| db 0|end_: ret")
    lines = [
        "call sub",
        "db $01,$02,$03,$04",
        "db $05,$06",
        "ld hl,$001F",
        "ld hl,DCOMPR",
        "db $00",
    ]
    assert texts(session, "start", 0, 6) == texts(session, "sub", 3, 6) == lines
    assert texts(session, "end_", 6, 2) == lines[:2]
    [line] = session.disassemble("sub")
    assert (line.where.address, line.code, line.label, line.span.line) == (
        0x4019,
        b"!\x1f\0",
        "sub",
        4,
    )
    assert texts(session, "start+2", 1, 1) == ["db $CD,$19"]  # it would run over the place


def test_data_that_is_about_to_run_is_shown_as_code(small):
    assert texts(small("db 0,0"), "start", 0, 2) == ["nop", "db $00"]


def test_a_copy_in_ram_has_the_data_of_its_source(small):
    session = small("jr $| disp 0C100h| db 1,2,3,4,5| nop| ent")
    assert [len(line.code) for line in session.disassemble(0xC100, 0, 2)] == [4, 1]


def test_disassembly_ends_with_memory(small):
    session = small("jr $")
    session.assign("[0FFFEh]", 0x21)
    assert [len(line.code) for line in session.disassemble(0xFFFE, count=5)] == [2]
    assert [line.where.address for line in session.disassemble(1, 5, 2)] == [0, 1]


def test_a_label_is_disassembled_in_its_own_bank(small):
    session = small("jr $| bank 3,6000h|far: ld b,3", mapper="ascii8")
    assert session.disassemble("far")[0].code == b"\x06\x03" != session.disassemble(0x6000)[0].code


def test_where_a_line_begins_and_at_which_depth_of_macros(small):
    session = small("nop : nop| macro two| nop| nop : nop| endm| two| db 0")
    where = [Location("cartridge", 0, at) for at in range(0x4010, 0x4016)]
    assert [session.lines.level(each) for each in where] == [0, None, 0, 1, None, 0]
    shown = []
    for _ in range(4):
        session.step_instruction()
        shown.append(session.span.line)
    assert shown == [2, 7, 5, 5]


def test_the_bios_and_its_hooks_are_foreign_only_to_a_program_with_source(small):
    session = small("jr $| disp 0FD9Fh| ret| ent")
    foreign = {0x38: True, 0x4010: False, 0x5000: False, 0xF37F: False, 0xF380: True, 0xFD9F: False}
    locate = session.machine.places.locate
    assert {at: session.lines.is_foreign(locate(at)) for at in foreign} == foreign
    assert not Session(session.machine.program.data, model="msx1").lines.is_foreign(locate(0x38))


def test_a_file_is_found_by_the_end_of_its_path(tmp_path):
    main = ' cartridge $\n include "a/x.asm"\n include "b/x.asm"\n'
    write(tmp_path, {"main.asm": main, "a/x.asm": " nop\n", "b/x.asm": "\n ret\n"})
    session = Session(assemble(tmp_path / "main.asm", dialect="msxbench"), model="msx1")
    assert [session.code_lines(path) for path in ("a/x.asm", "b/x.asm")] == [[1], [2]]
    point = session.break_at("a/x.asm:1")
    assert point.locations == [Location("cartridge", 0, 0x4010)]
    assert session.source_lines(point.span.path)[0] == " nop"
    assert session.source_lines("x.asm") == ()
    with pytest.raises(UsageError, match=r"x.asm could be .*a.x.asm or .*b.x.asm"):
        session.break_at("x.asm:1")


def test_a_line_of_the_bios_takes_a_breakpoint(small):
    session = small("call 0141h| jr $")
    span = session.disassemble(0x141)[0].span
    assert session.break_at_line(span.path, span.line).locations == [Location("bios", 0, 0x141)]


def test_the_first_instruction_of_a_program_in_ram(tmp_path):
    write(tmp_path, {"a.asm": " db 0FEh\n dw s,e,s\n org 0C000h\ns: nop\ne: jr $\n"})
    session = Session(Machine(assemble(tmp_path / "a.asm", dialect="msxbench"), model="msx1"))
    session.break_at_start()
    session.resume()
    assert session.evaluate("pc") == 0xC000


def test_a_line_goes_on_across_the_border_of_a_bank(small):
    session = small("jr $| ds 5FFFh-$| nop : nop : nop")
    where = session.machine.places.locate
    assert [session.lines.level(where(at)) for at in (0x5FFF, 0x6000, 0x6001)] == [0, None, None]
