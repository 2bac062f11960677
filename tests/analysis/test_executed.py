"""A recording: each instruction with its place, its cycle and its registers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msxbench import Machine
from msxbench.analysis import kinds
from msxbench.analysis.executed import Recording
from msxbench.analysis.sites import INTERRUPT, Sites
from msxbench.isa import form_of
from tests.sources import lines, machine

KINDS = {
    kinds.PLAIN: "00 e5 33 09 dd",
    kinds.BRANCH: "2000 c20000",
    kinds.DJNZ: "1000",
    kinds.REPEAT: "edb0",
    kinds.HALT: "76",
    kinds.CALL: "cd0000 c40000 c7",
    kinds.RETURN: "c9 c0 ed4d",
    kinds.JUMP: "1800 c30000",
    kinds.INDIRECT_JUMP: "e9 dde9",
    kinds.LOAD_SP: "310000 f9 ed7b0000",
    kinds.SAVE_SP: "39 ed730000",
}


def test_kinds():
    assert sorted([*KINDS, kinds.TAKE_INTERRUPT]) == list(range(12))
    for kind, codes in KINDS.items():
        for code in codes.split():
            assert kinds.kind_of(form_of(bytes.fromhex(code) + bytes(3))) == kind, code


def started(text, mapper="plain"):
    m = machine(lines(text), mapper, model="msx1")
    m.run_until("start")
    return m


def recorded(text, mapper="plain"):
    m = started(f"di | {text}", mapper)
    with Recording(m.board) as recording:
        m.run_until("end", 5)
        return recording.take()


def test_each_instruction_has_its_cycle_and_the_registers_before_it():
    m = started("di | ld b,2 | loop: | djnz loop | inc ix | ld (0xC000),a | end: | jr end")
    start = m.cycles
    with Recording(m.board) as recording:
        m.run_until("end")
        assert recording.recorder.count == 6
        executed, nothing = recording.take(), recording.take()
    assert not m.board.cpu.tracing.is_on
    assert (executed.cycle - start).tolist() == [0, 5, 13, 27, 36, 48]
    assert (executed.start, executed.end, len(executed)) == (start, start + 62, 6)
    assert (executed["pc"] - 0x4010).tolist() == [0, 1, 3, 3, 5, 7]
    assert executed.registers(slice(2, None))["b"].tolist() == [2, 1, 0, 0, 0]
    assert executed.site.tolist() == [1, 2, 3, 3, 4, 5]
    assert executed.kind.tolist() == [0, 0, kinds.DJNZ, kinds.DJNZ, 0, 0]
    assert (len(nothing), nothing.start, nothing.end) == (0, executed.end, executed.end)
    assert nothing.pagings == [(0, tuple(m.board.slots.windows))] == executed.pagings


def test_an_interrupt_is_a_row_but_a_halted_cpu_has_none():
    m = started("ei | halt | jr $")
    with Recording(m.board) as recording:
        m.run_until(0x38)
        executed = recording.take()
    assert executed.site.tolist() == [1, 2, INTERRUPT]
    assert executed.kind.tolist() == [kinds.PLAIN, kinds.HALT, kinds.TAKE_INTERRUPT]
    assert [str(instruction) for _, instruction in executed] == ["ei", "halt"]
    assert executed.end - executed.cycle[2] == 13


@settings(max_examples=20)
@given(st.lists(st.sampled_from(["\xdd", "\xfd", "\x3c", "\x23", "\xed\x44", "\xcb\x00"])))
def test_prefixes_make_one_instruction_or_stand_alone(parts):
    code = "".join(parts).encode("latin-1") + b"\x00\x76"
    m = Machine(b"AB\x10\x40".ljust(16, b"\0") + code.ljust(0x4000 - 16, b"\0"), model="msx1")
    m.run_until(0x4010)
    with Recording(m.board) as recording:
        m.run_frames(1)
        executed = recording.take()
    assert b"".join(instruction.code for _, instruction in executed) == code
    assert np.diff(executed.cycle).tolist() == [one.form.cycles for _, one in executed][:-1]


def test_a_long_recording_has_every_iteration():
    executed = recorded("ld bc,5000 | ld hl,0 | ld de,0xC000 | ldir | end: | halt")
    assert executed["bc"][4:].tolist() == list(range(5000, 0, -1))
    assert set(np.diff(executed.cycle[4:])) == {23}


def test_each_byte_of_code_in_ram_may_change_but_what_follows_it_makes_no_new_site():
    run = "call 0xC000 | "
    copy = "ld hl,code | ld de,0xC000 | ld bc,6 | ldir | "
    changes = "".join(
        f"ld a,{byte} | ld (0xC000+{at}),a | {run}"
        for at, byte in ((3, 2), (2, 9), (0, 0xFD), (5, 1))
    )
    executed = recorded(f"{copy}{run}{changes}end: | halt | code: | ld ix,0x0100 | ret | db 0")
    in_ram = [site for site in executed.sites if site.location.chip == "ram"]
    assert [str(site.instruction) for site in in_ram] == [
        *("ld ix,$0100", "ret", "ld ix,$0200", "ld ix,$0209", "ld iy,$0209"),
    ]


def test_an_instruction_that_ends_in_the_next_bank_is_as_that_bank_has_it():
    calls = "".join(f"ld a,{bank} | ld (0x6800),a | call 0x5FFD | " for bank in (2, 3))
    banks = "ds 0x5FFD-$ | db 0xDD,0x21,0x34 | "
    banks += " | ".join(f"bank {bank},0x6000 | db {bank} | ret" for bank in (2, 3))
    executed = recorded(f"{calls}end: | halt | {banks}", "ascii8")
    found = [str(one) for where, one in executed if where.address == 0x5FFD]
    assert found == ["ld ix,$0234", "ld ix,$0334"]
    assert [where.bank for where, _ in executed if where.address == 0x6001] == [2, 3]
    assert [(row, windows[3].number) for row, windows in executed.pagings[-2:]] == [(3, 2), (8, 3)]


def test_the_same_code_from_another_file_is_another_site(monkeypatch):
    m = started("di | ld a,0xC9 | ld (0xC000),a | again: | call 0xC000 | jr again")
    with Recording(m.board, sites=Sites(m.places)) as recording:
        for file in "one", "two":
            monkeypatch.setattr(m.places, "file_at", lambda where, file=file: file)
            m.places.on_load.emit()
            m.run_until(0xC000)
            m.run_until("again")
        files = [(where.file, str(one)) for where, one in recording.take()]
    assert [file for file, text in files if text == "ret"] == ["one", "two"]


@pytest.mark.parametrize("skip_waits", [False, True])
def test_loops_that_wait_are_skipped_only_if_that_is_asked_for(skip_waits):
    m = started("di | jr $")
    with Recording(m.board, skip_waits=True) if skip_waits else Recording(m.board) as recording:
        m.run_frames(1)
        executed = recording.take()
    assert (executed.end - executed.start > 13 * len(executed)) == skip_waits


def test_code_may_page_out_its_own_bank():
    text = "ld a,2 | ld (0x6800),a | inc a | jp 0x6000 | end: | halt | bank 2,0x6000"
    executed = recorded(f"{text} | ld (0x6800),a | inc b | bank 3,0x6000 | ds 3 | jp end", "ascii8")
    assert [(where.bank, str(one)[:2]) for where, one in executed][-2:] == [(2, "ld"), (3, "jp")]
