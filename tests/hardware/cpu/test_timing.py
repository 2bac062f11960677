"""The CPU's timing, from the Z80's manual and from openMSX."""

import random

import pytest

from msxbench import Machine
from msxbench.hardware.device import checked_list
from msxbench.isa import FORMS
from tests.sources import cartridge, lines, machine
from tools import openmsx


@pytest.mark.parametrize(
    ("code", "cycles"),
    [
        ("nop", 5),
        ("out (0x98),a", 12),
        ("ld r,a", 11),
        ("bit 0,(ix+1)", 22),
        ("ld bc,0x0598 | otir", 11 + 4 * 23 + 18),
        ("ld bc,0x0098 | loop: | outi | jp nz,loop", 11 + 256 * 29),
        ("ld b,0 | loop: | djnz loop", 8 + 255 * 14 + 9),
    ],
)
def test_every_m1_cycle_has_one_wait_state(code, cycles):
    assert machine(lines(f"{code} | ret")).call("start").cycles == cycles + 11


@pytest.mark.parametrize(("hz", "cycles"), [(60, 262 * 228), (50, 313 * 228)])
def test_a_frame_has_its_number_of_lines(hz, cycles):
    m = machine(lines("ei | halt | jr start"), hz=hz)
    m.run_frames(1000)
    assert 0 <= m.cycles - 1000 * cycles < 5


def test_an_interrupt_under_di_is_taken_one_instruction_after_ei():
    m = machine(
        lines(
            "di | ld bc,5000 | wait: | dec bc | ld a,b | or c | jr nz,wait"
            " | ei | inc b | after: | inc b | di | jr $"
        )
    )
    m.run_until("wait")
    m.run_until(0x38)
    assert m.memory.word(m.registers.sp) == m.program.symbols["after"]


def random_program(seed):
    """Straight code of every kind that leaves the stack, the ports and the BIOS alone."""
    rng = random.Random(seed)
    unsafe = {"sp", "(sp)", "(c)", "(n)", "(nn)", "i"}
    skipped = {"halt", "im", "di", "ei", "ini", "ind", "outi", "outd", "push", "pop", "scf", "ccf"}
    forms = [
        form
        for form in FORMS
        if form.flow == "next" and form.mnemonic not in skipped and not unsafe & set(form.operands)
    ]
    body = []
    for number in range(120):
        form = rng.choice(forms)
        code = bytearray(form.code)
        for operand, at in form.values:
            code[at : at + 1 + ("nn" in operand)] = rng.randbytes(1 + ("nn" in operand))
        if any(operand[0] == "(" for operand in form.operands) or form.code[0] == 0xED:
            body += [
                f"ld {pair},{rng.randrange(0xC100, 0xC200)}"
                for pair in ["bc", "de", "hl", "ix", "iy"]
            ]
        body.append("db " + ",".join(map(str, code)))
        if number % 8 == 0:
            jump = rng.choice(["jr nz,", "jr c,", "jp pe,", "jp m,", "djnz "])
            body += [f"{jump}l{number}", "push af", "pop af", f"l{number}:"]
        if number % 40 == 0:
            count = rng.randrange(1, 200)
            body += ["ld hl,0x4000", "ld de,0xC080", f"ld bc,{count}", rng.choice(["ldir", "cpir"])]
    return " | ".join(body)


@pytest.mark.needs("openmsx")
@pytest.mark.parametrize("model", ["msx1", "msx2"])
def test_random_programs_take_the_same_cycles_as_on_openmsx(model):
    """From power-on with C-BIOS and with interrupts on, so their moments must agree too."""
    parts = [random_program(seed) for seed in range(9)]
    source = "ei"  # nine parts fit in the 16 KB that the BIOS pages in
    for number, part in enumerate(parts):
        source += f" | module m{number} | {part} | endmodule | call mark"
    program = cartridge(lines(source + " | jp start | mark: | ret"))
    mark, marks = program.symbols["mark"], 20 * len(parts)
    theirs = openmsx.run(
        f"""for {{set n 0}} {{$n < {marks}}} {{incr n}} {{
            wait_for_pc {mark}
            note marks [cycles] [expr {{[reg af] & 0xFFD7}}] [reg bc] [reg de] [reg hl] [reg r]
            wait_cycles 1
        }}""",
        rom=program.data,
        model=model,
    )
    m, ours = Machine(program, model=model, bios=openmsx.CBIOS), []
    for _ in range(marks):
        m.run_until("mark")
        r = m.registers
        ours.append([m.cycles, r.af & 0xFFD7, r.bc, r.de, r.hl, r.r])
    assert ours == theirs.numbers("marks")


@pytest.mark.parametrize(
    ("code", "parity"),
    [("ld a,i", False), ("ld a,r", False), ("ld a,i | nop", True), ("ld a,i | jr here", True),
     ("ld a,i | jr here | ld a,i", True)],
)  # fmt: skip
def test_an_interrupt_right_after_ld_a_i_makes_it_report_interrupts_off(code, parity):
    m = machine(lines(f"ei | halt | {code} | here: | jr here"), model="msx1")
    m.run_until("here")
    cpu, start, sp = m.board.cpu, m.cycles, m.registers.sp
    cpu.take_interrupt()
    assert cpu.registers.flags.parity == parity
    assert (cpu.pc, cpu.time - start, cpu.interrupts_enabled) == (0x38, 13, False)
    cpu.leave_routine()
    assert (cpu.pc, cpu.sp, cpu.time - start) == (m.program.symbols["here"], sp, 13 + 11)


@pytest.mark.parametrize("bad", [-1, 256, 1.0, "1", None])
def test_a_saved_number_must_be_in_its_range(bad):
    assert checked_list([0, 255], 2) == [0, 255]
    with pytest.raises(ValueError, match="is not a number from 0 to 255"):
        checked_list([0, bad], 2)
    for values in bad, [0]:
        with pytest.raises(ValueError, match="is not a list of 2 numbers"):
            checked_list(values, 2)
