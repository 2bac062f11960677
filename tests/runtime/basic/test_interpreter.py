"""Files, memory and machine code. The addresses are those of the MSX2 Technical Handbook."""

import struct

import pytest

from msxbench import Machine, MsxbenchError, Program
from tests.runtime.basic.rig import bload, loader, mistake, run, values
from tests.runtime.dos.rig import with_disk

# inc (C100h), ld (C102h),sp and ret
COUNT = bytes.fromhex("2100c134 ed7302c1 c9")
HIMEM, MEMSIZ, STKTOP, SAVENT = 0xFC4A, 0xF672, 0xF674, 0xFCBF


@pytest.mark.parametrize(
    ("statement", "entry", "start", "calls", "noted"),
    [
        ('BLOAD"a.bin"', 0, 0xC000, 0, 0xC000),
        ('BLOAD"CAS:A.BIN",R', 0, 0xC000, 1, 0xC000),
        ('BLOAD"A:A.BIN",R,-&H1000', 0xC008, 0xB000, 0, 0xB008),
    ],
)
def test_bload_loads_and_may_run(statement, entry, start, calls, noted):
    m = run(f"POKE&HC100,0:{statement}", {"A.BIN": bload(0xC000, COUNT, entry) + b"\0"})
    assert m.memory.read(start, 10) == COUNT + b"\xff"
    assert (m.memory[0xC100], m.memory.word(SAVENT)) == (calls, noted)


def test_a_file_may_lack_its_last_byte_and_end_at_the_top_of_memory():
    files = {"SHORT": bload(0xC000, b"abc")[:-1], "EMPTY": bload(0xC800, b"x")[:-1]}
    m = run('BLOAD"SHORT":BLOAD"EMPTY":BLOAD"TOP"', files | {"TOP": bload(0xFFFD, b"xyz")})
    assert (m.memory.read(0xC000, 3), m.memory.read(0xFFFD, 3)) == (b"ab\xff", b"xy\xff")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('BLOAD"NONE"', "there is no file 'NONE' on the disk"),
        ('BLOAD"B:A"', "'B:A' is not on drive A, which is the only one"),
        ('BLOAD"AUTOEXEC.BAS"', "'AUTOEXEC.BAS' does not start with FEh, as a BLOAD file does"),
        ('BLOAD"TINY"', "'TINY' does not start with FEh, as a BLOAD file does"),
        ('BLOAD"CUT"', "'CUT' is truncated: it has 2 of 4 bytes"),
        ('RUN"CUT"', "'CUT' is no BASIC program"),
        ("A=USR(0)", "no DEFUSR has given USR0 an address"),
        ("CLEAR 0,&H7FFF", "expected a number from 32768 to 62336, not 32767"),
        ("CLEAR 32768", "expected a number from 0 to 32767, not 32768"),
        ("CLEAR 1,&H8224", "this leaves BASIC no room for its stack"),
        ("MAXFILES=16", "expected a number from 0 to 15, not 16"),
    ],
)
def test_a_mistake_is_named(statement, message):
    assert mistake(statement, {"TINY": b"\xfe", "CUT": bload(0xC000, b"abcd")[:-2]}) == message


def test_a_first_loader_that_is_missing_is_named():
    with pytest.raises(MsxbenchError, match=r"^there is no file 'X' on the disk$"):
        with_disk({}, arguments="BASIC X").run_frames(10)


def test_run_starts_another_loader_with_no_variables():
    m = run('A=5:RUN"NEXT"', {"NEXT.BAS": b'10 B=1:LOAD"longfilename",R', "LONGFILE.NAM": b"1 C=B"})
    assert values(m) == {"C": 0}


@pytest.mark.parametrize(
    ("statement", "top", "files", "strings"),
    [
        ("REM", 0xDE79, 1, 200),
        ("CLEAR 100,&HA000", 0xA000, 1, 100),
        ("CLEAR 0,&H8224", 0x8224, 1, 0),
        ("CLEAR 50:MAXFILES=0", 0xDE79, 0, 50),
    ],
)
def test_the_stack_is_below_the_files_and_the_strings(statement, top, files, strings):
    text = f'10 {statement}\n20 BLOAD"A",R:S=FRE(""):F=FRE(0)'
    m = run(text, {"A": bload(0xC000, COUNT)})
    end = top - 267 * (files + 1) - 2
    assert [m.memory.word(at) for at in (HIMEM, MEMSIZ, STKTOP)] == [top, end, end - strings]
    assert m.memory.word(0xC102) == end - strings - 8
    assert values(m) == {"S": strings, "F": max(end - strings - 0x8000 - len(text), 0)}


def test_between_statements_the_cpu_has_basics_stack_and_serves_interrupts():
    m = run('BLOAD"A",R', {"A": bload(0xC000, b"\xf3\xc9")})  # di; ret
    jiffy = m.memory.word("JIFFY")
    m.run_frames(3)
    assert (m.registers.sp, m.memory.word("JIFFY")) == (0xDB93, jiffy + 3)


def usr(code, call):
    return run(f'BLOAD"A":DEFUSR3=&HC000:{call}', {"A": bload(0xC000, bytes.fromhex(code))})


def test_usr_takes_and_gives_an_integer():
    # ld (C100h),a; ld (C101h),hl; and 1 is added to the integer at DAC+2
    m = usr("3200c1 2201c1 2af8f7 23 22f8f7 c9", "A=USR3(32766):B=USR3(32767):C=USR3(-2)")
    assert values(m) == {"A": 32767, "B": -32768, "C": -1}
    assert m.memory.read(0xC100, 3) == struct.pack("<BH", 2, 0xF7F6)
    assert m.memory.word(0xF39A + 6) == 0xC000


def test_usr_takes_and_gives_a_string_by_its_descriptor():
    # ld (C100h),a; ex de,hl; dec (hl); inc hl; inc (hl): one letter shorter, from the second on
    m = usr("3200c1 eb 35 23 34 c9", 'A$=USR3("abc"):B=USR3(5)')
    assert (values(m)["A$"], m.memory[0xC100]) == ("bc", 2)
    assert usr("3200c1 c9", 'A$=USR3("")').memory[0xC100] == 3


def test_only_code_outside_the_bios_counts_as_the_program():
    assert not run("DEFUSR=&H41:A=USR(0)").system.basic.has_called
    assert usr("c9", "A=USR3(0)").system.basic.has_called


def test_poke_and_peek_go_by_what_the_cpu_sees():
    m = run("POKE 0,1:POKE -1,7:POKE 49152,PEEK(0):A=PEEK(-1)")
    assert (m.memory[0xC000], values(m)) == (0xF3, {"A": 7})


def test_poke_sets_the_subslots_but_does_not_take_the_ram_away():
    m = run("POKE&H8000,1:POKE-1,&HB0:A=PEEK(-1):B=PEEK(&H8000)", model="msx2")
    assert values(m) == {"A": 0xB0 ^ 0xFF, "B": 0xFF}
    message = "POKE -1,64 is for a model with RAM in another subslot"
    assert mistake("POKE-1,64", model="msx2") == message


@pytest.mark.parametrize(("size", "has_drive"), [(16, True), (8, False)])
def test_a_lone_file_has_the_stack_of_a_drive_where_one_would_fit(size, has_drive):
    model = Machine(bload(0xC000, b"\xc9")).specification
    model = model._replace(name="small", ram_size=size * 1024)
    m = Machine(Program(bload(0xE000, b"\x18\xfe")), model=model)
    m.run_until(0xE000)
    layout = m.registers.sp, m.memory.word(HIMEM), m.memory.word(MEMSIZ)
    assert (layout == (0xDB91, 0xDE79, 0xDC61)) == has_drive


def test_a_call_waits_for_the_loaders_first_code_and_then_lets_it_run_on():
    m = loader('1 BLOAD"A",R\n2 A=1', {"A": bload(0xC000, COUNT)})
    m.call(0xC008)
    assert (m.registers.pc, values(m)) == (0xC000, {})
    assert m.advance(m.frame + 2) is False and values(m) == {"A": 1}
