"""The typed ways to the registers agree with what Z80 instructions put in them."""

import numpy as np
import pytest

from msxbench.errors import UnknownName, UsageError
from msxbench.hardware.cpu.columns import Columns
from msxbench.hardware.cpu.record import name_registers, raw_registers
from msxbench.hardware.cpu.registers import (
    MASKS,
    PART_MASKS,
    Registers,
    as_bits,
    as_snapshot,
    flag_mask,
    value_in,
)
from msxbench.runtime.registers import check_inputs
from tests.sources import lines, machine

PAIRS = {
    "af": 0x8141, "bc": 0x0203, "de": 0x0405, "hl": 0x8607, "ix": 0x0809, "iy": 0x0A0B,
    "alt_af": 0x1112, "alt_bc": 0x1314, "alt_de": 0x1516, "alt_hl": 0x1718, "sp": 0xE123,
}  # fmt: skip
HALVES = {
    "a": 0x81, "f": 0x41, "b": 2, "c": 3, "d": 4, "e": 5, "h": 0x86, "l": 7,
    "ixh": 8, "ixl": 9, "iyh": 10, "iyl": 11, "i": 0x33,
}  # fmt: skip
LOAD = lines("""
    di | im 2 | ld a,0x33 | ld i,a | ld hl,0x1112 | push hl | pop af | ex af,af'
    ld bc,0x1314 | ld de,0x1516 | ld hl,0x1718 | exx | ld hl,0x8141 | push hl | pop af
    ld bc,0x0203 | ld de,0x0405 | ld hl,0x8607 | ld ix,0x0809 | ld iy,0x0A0B | ld sp,0xE123
    jp end | end: | ei | jr end
""")


@pytest.fixture
def cpu():
    m = machine(LOAD)
    m.run_until("end")
    return m.board.cpu


def test_every_way_reads_what_the_program_loaded(cpu):
    snapshot = cpu.snapshot()
    columns = Columns.of(snapshot * 2)
    for name, value in (PAIRS | HALVES).items():
        assert cpu[name] == cpu.view(name)[0] == getattr(cpu.registers, name) == value
        assert value_in(as_bits(snapshot), name) == value
        assert columns[name].tolist() == [value, value]
        assert getattr(Registers(columns.by_byte((2, 1))), name).tolist() == [[value], [value]]
    assert (cpu.sp, cpu.wz, cpu.interrupt_mode) == (0xE123, cpu.pc, 2)
    assert str(cpu.registers) == "af=8141 bc=0203 de=0405 hl=8607 ix=0809 iy=0A0B sp=E123"


def test_signs_and_flags(cpu):
    signed = cpu.registers.signed
    assert (signed.a, signed.f, signed.hl, signed.de) == (-127, 0x41, 0x8607 - 0x10000, 0x0405)
    bits = {"carry": 0, "subtract": 1, "parity": 2, "overflow": 2, "half": 4, "zero": 6, "sign": 7}
    for name, bit in bits.items():
        cpu["f"] = 1 << bit
        assert getattr(cpu.registers.flags, name)
        assert as_bits(cpu.snapshot()) & MASKS["f"] == MASKS[name] == flag_mask(1 << bit)
        cpu["f"] ^= 0xFF
        assert not getattr(cpu.registers.flags, name)


def test_a_mask_covers_just_its_register(cpu):
    before = cpu.registers
    changed = as_bits(cpu.snapshot()) ^ (MASKS["de"] | PART_MASKS["b'"] | PART_MASKS["f'"])
    cpu.rewind(as_snapshot(changed), cpu.time)
    expected = PAIRS | {"de": 0xFBFA, "alt_bc": 0xEC14, "alt_af": 0x11ED}
    assert {name: cpu[name] for name in PAIRS} == expected
    assert before.de == 0x0405


def test_columns_load_many_snapshots_at_once(cpu):
    columns = Columns.repeating(cpu.snapshot(), 3)
    columns["hl"], columns["c"] = np.array([1, 1, -2]), np.array([-1, -1, 5])
    columns["carry"], columns["sign"] = np.array([0, 0, 1]), np.array([1, 1, 0])
    found = [(r.hl, r.bc, r.f) for r in map(Registers, columns.snapshots())]
    assert found == [(1, 0x02FF, 0xC0), (1, 0x02FF, 0xC0), (0xFFFE, 0x0205, 0x41)]
    assert columns.take(np.array([2, 0]))["c"].tolist() == [5, 255]


def test_no_interrupt_is_accepted_just_after_ei(cpu):
    found = []
    for _ in range(3):
        found.append((cpu.interrupts_enabled, cpu.interrupt_delayed, cpu.accepts_interrupt))
        cpu.step_past()
    assert found == [(False, False, False), (True, True, False), (True, False, True)]


@pytest.mark.parametrize(
    ("name", "most"),
    [("hl", 0xFFFF), ("wz", 0xFFFF), ("i", 255), ("r", 255), ("iff1", 1), ("iff2", 1),
     ("interrupt_mode", 2), ("interrupt_delayed", 1), ("halted", 1), ("prefix", 2)],
)  # fmt: skip
def test_a_saved_register_has_only_the_values_of_a_z80(cpu, name, most):
    named = name_registers(cpu.snapshot())
    raw = raw_registers(named | {name: most})
    cpu.load({"registers": raw, "time": 0})
    assert name_registers(cpu.snapshot()) == named | {name: most}
    for bad in -1, most + 1, None:
        with pytest.raises(ValueError, match=f"the CPU's {name}: .* from 0 to {most}$"):
            raw_registers(named | {name: bad})


def test_the_core_is_never_given_a_state_that_it_does_not_know(cpu):
    state = cpu.save()
    for registers, message in (b"\3" * 44, "interrupt state"), (bytes(43), "registers are not"):
        with pytest.raises(ValueError, match=message):
            cpu.load(state | {"registers": registers})


def test_the_arguments_of_a_call_must_be_registers_that_do_not_overlap():
    check_inputs(["a", "carry", "zero", "hl", "alt_hl", "ixh", "ixl"])
    for pair in ("hl", "l"), ("af", "carry"), ("parity", "overflow"), ("iyh", "iy"):
        with pytest.raises(UsageError, match="'{}' and '{}' overlap".format(*pair)):
            check_inputs(pair)
    for name in "pc", "sp", "r", "q":
        with pytest.raises(UnknownName):
            check_inputs([name])
