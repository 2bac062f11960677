"""Slices, traps and shortcuts leave exactly the state of running one instruction at a time."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msxbench import Machine
from msxbench.hardware.board import Board, Parts
from msxbench.hardware.cpu.core import DELAYED, HALTED, IFF1, PC, PREFIX
from msxbench.msx.models import MODELS
from msxbench.msx.timing import FRAME_CYCLES
from tests.sources import cartridge, lines

pytestmark = pytest.mark.filterwarnings("ignore::msxbench.errors.MachineWarning")


def run_plainly(board, until):
    """The reference: no marks, no slices, and a look at the interrupt line before every step."""
    cpu, core, vdp = board.cpu, board.cpu.core, board.vdp
    state, peek = core.state, board.slots.peek
    while cpu.time < until or (state[PREFIX] and cpu.time < until + 10):
        if cpu.time >= vdp.next_event and not state[PREFIX]:
            vdp.advance(cpu.time)
        pc, start = core.words[PC], cpu.time
        if vdp.irq and state[IFF1] and not state[DELAYED]:
            cpu.take_interrupt()
        elif not state[HALTED] and peek(pc) == 0xED and peek(pc + 1 & 0xFFFF) == 0x4F:
            cpu.step_past()
            cpu.time = start + 11  # ld r,a
        else:
            cpu.step_past()
    if cpu.time >= vdp.next_event:
        vdp.advance(cpu.time)


def assert_exact(program, cycles, model="msx1"):
    fast, plain = Machine(program, model=model), Machine(program, model=model)
    for machine in fast, plain:
        machine.run_until("start")
    until = fast.cycles + cycles
    fast.board.cpu.run(until)
    run_plainly(plain.board, until)
    ours, expected = fast.snapshot().state, plain.snapshot().state
    assert str(fast.registers) == str(plain.registers)
    assert ours["cpu"] == expected["cpu"]
    assert ours == expected
    return fast


LOOPS = {
    "otir": "ld hl,{src} | ld bc,{b}*256+0x98 | otir",
    "otir to another port": "ld hl,{src} | ld bc,{b}*256+0x10 | otir",
    "outi, jp": "ld hl,{src} | ld bc,{b}*256+0x98 | {l}: | outi | jp nz,{l}",
    "outi, nop, jr": "ld hl,{src} | ld bc,{b}*256+0x98 | {l}: | outi | nop | jr nz,{l}",
    "unrolled": "ld hl,{src} | ld c,0x98 | dup {b}%70+1 | outi | edup",
    "unrolled with nops": "ld hl,{src} | ld c,0x98 | dup {b}%40+1 | outi | nop | nop | edup",
    "outi by a pair": "ld hl,{src} | ld de,{n} | ld c,0x98 | {l}: | outi | dec de | ld a,d | or e"
    " | jr nz,{l}",
    "command": "di | ld a,32+{b}%16 | out (0x99),a | ld a,0x91 | out (0x99),a | ei | ld hl,{src}"
    " | ld bc,({n}%15+1)*256+0x9B | otir",
    "inir": "ld hl,{dst} | ld bc,{b}*256+0x98 | inir",
    "ini, jp": "ld hl,{dst} | ld bc,{b}*256+0x98 | {l}: | ini | jp nz,{l}",
    "fill": "ld a,{n}&255 | ld b,{b} | {l}: | out (0x98),a | nop | djnz {l}",
    "fill by dec": "ld a,{n}&255 | ld e,{b} | {l}: | out (0x98),a | dec e | jr nz,{l}",
    "fill by c": "ld d,{n}&255 | ld bc,{b}*256+0x98 | {l}: | out (c),d | djnz {l}",
    "fill with the counter": "ld b,{b} | {l}: | ld a,b | out (0x98),a | djnz {l}",
    "long fill": "ld bc,{n} | {l}: | ld a,e | out (0x98),a | dec bc | ld a,b | or c | jr nz,{l}",
    "long clear": "ld hl,{n} | {l}: | xor a | out (0x98),a | dec hl | ld a,l | or h | jp nz,{l}",
    "fill with the rest": "ld bc,{n} | {l}: | out (0x98),a | dec bc | ld a,b | or c | jr nz,{l}",
    "copy": "ld hl,{src} | ld b,{b} | {l}: | ld a,(hl) | inc hl | out (0x98),a | djnz {l}",
    "long copy": "ld de,{src} | ld bc,{n} | {l}: | ld a,(de) | out (0x98),a | inc de | dec bc"
    " | ld a,c | or b | jp nz,{l}",
    "copy by c'": "exx | ld c,0x98 | exx | ld de,{src} | ld bc,{n} | {l}: | ld a,(de) | exx"
    " | out (c),a | exx | inc de | dec bc | ld a,b | or c | jr nz,{l}",
    "fill with a'": "exx | ld c,0x98 | exx | ld a,{b} | ld bc,{n} | ex af,af' | {l}: | ex af,af'"
    " | exx | out (c),a | exx | ex af,af' | dec bc | ld a,b | or c | jr nz,{l}",
    "fill with a and a' by turns": "ld a,{n}&255 | ld b,{b} | {l}: | ex af,af' | out (0x98),a"
    " | djnz {l}",
    "fill and count a'": "ld b,{b} | {l}: | ex af,af' | out (0x98),a | ld a,b | ex af,af'"
    " | djnz {l}",
    "fill with e'": "exx | ld c,0x98 | ld e,{n}&255 | exx | ld b,{b} | {l}: | exx | out (c),e | exx"
    " | djnz {l}",
    "ldir": "ld hl,{src} | ld de,{dst} | ld bc,{n} | ldir",
    "ldir fill": "ld hl,{dst} | ld de,{dst}+{b}%5+1 | ld bc,{n} | ldir",
    "ldir down": "ld de,{dst} | ld hl,{dst}+{b}%5 | ld bc,{n} | ldir",
    "ldir to ROM": "ld hl,{src} | ld de,0x7F00 | ld bc,{n} | ldir",
    "poll RAM": "ei | ld hl,0xFC9E | ld a,(hl) | {l}: | cp (hl) | jr z,{l}",
    "poll with calls": "ei | ld a,(0xFC9E) | ld e,a | {l}: | ld a,8 | call 0x141"
    " | ld a,(0xFC9E) | cp e | jr z,{l}",
    "poll and count": "ei | ld a,(0xFC9E) | {l}: | ld hl,0xC000 | inc (hl) | ld hl,0xFC9E"
    " | cp (hl) | jr z,{l}",
    "poll status": "di | in a,(0x99) | {l}: | in a,(0x99) | rlca | jr nc,{l}",
    "poll R": "{l}: | ld a,r | xor {b}&127 | jr z,{l}e | ld a,i | ld a,(0xFC9E) | and 1 | ei"
    " | jr z,{l} | {l}e:",
    "halt": "ei | halt",
    "late ei": "di | ld bc,{n}*3 | {l}: | dec bc | ld a,b | or c | jr nz,{l} | ei | nop | di",
    "ld r,a": "ld a,{b} | ld r,a | ld ix,{n} | inc (ix+1)",
    "address": "di | ld a,{n}&255 | out (0x99),a | ld a,{b}&0x7F | out (0x99),a | ei",
    "code in RAM": "ld hl,{code} | ld (0xE800),hl | ld a,0xC9 | ld (0xE802),a | call 0xE800",
}
CODE = (0x00FB, 0x00F3, 0x4FED, 0x5FED, 0x44ED)  # ei; di; ld r,a; ld a,r; neg

numbers = st.fixed_dictionaries(
    {
        "src": st.sampled_from([0x0100, 0x1BBF, 0x3FF0, 0x4000, 0xC010, 0xFFC0]),
        "dst": st.integers(0xC000, 0xD800),
        "b": st.integers(0, 255),
        "n": st.integers(1, 2000),
        "code": st.sampled_from(CODE),
    }
)


def program_of(steps):
    body = [
        LOOPS[name].format(l=f"l{index}", **values) for index, (name, values) in enumerate(steps)
    ]
    return cartridge(lines(" | ".join(body) + " | jp start"))


@pytest.mark.parametrize("name", LOOPS)
def test_each_kind_of_loop_is_exact(name):
    values = {"src": 0x1BBF, "dst": 0xC123, "b": 201, "n": 1501, "code": CODE[0]}
    steps = [("address", values), (name, values)]
    assert_exact(program_of(steps), 5 * FRAME_CYCLES[60])


@settings(max_examples=settings().max_examples // 2)
@given(
    steps=st.lists(st.tuples(st.sampled_from(sorted(LOOPS)), numbers), min_size=1, max_size=8),
    cycles=st.integers(1, 5 * FRAME_CYCLES[60]),
    model=st.sampled_from(["msx1", "msx2"]),
)
def test_any_mix_of_loops_is_exact_wherever_it_is_stopped(steps, cycles, model):
    assert_exact(program_of(steps), cycles, model)


@pytest.mark.parametrize(
    "name",
    [
        *("otir", "outi, jp", "unrolled", "ini, jp", "fill", "long fill", "long copy", "ldir fill"),
        *("copy by c'", "fill with a'", "poll RAM", "poll with calls", "poll status"),
    ],
)
def test_the_shortcuts_are_taken(name):
    values = {"src": 0x1BBF, "dst": 0xC123, "b": 209, "n": 1501, "code": 0}
    machine = Machine(program_of([(name, values)]), model="msx1")
    machine.run_frames(20)
    steps = []
    machine.board.cpu.tracing.before_step.subscribe(lambda: steps.append(1))
    machine.run_frames(4)
    assert 0 < len(steps) < FRAME_CYCLES[60] // 20  # without shortcuts, one for each 7 to 23 cycles


# Garbage that is rich in what the CPU treats specially, as a whole BIOS and a whole cartridge.
FRAGMENTS = [
    bytes.fromhex(code)
    for code in re.findall(
        r"\w+",
        """fb fb f3 76 ed4f ed5f ed57 ed5e ed56 dd fd ddfb dded4f edb0 0600edb0 0e98edb3 edb2
        0e98eda320fc d39810fc db99 db99b7f200 18fe 3ee0d3993e81d399 3ef4d3a8 3ed4d3a8 d3a8 d3fe
        32ffff 320070 3e3f320090 210098 2100c0 1110c0 3100f0 e9 c300c0 36fb 36ed23364f 7ebe28fd""",
    )
]


def garbage(seed, size):
    rng, data = random.Random(seed), bytearray()
    while len(data) < size:
        data += rng.choice(FRAGMENTS) if rng.random() < 0.5 else rng.randbytes(1)
    return bytes(data[:size])


@pytest.mark.parametrize("seed", [*range(30), 1715, 2150, 5690, 18047])
def test_garbage_is_run_exactly(seed):
    model, mapper = ["msx1", "msx2"][seed % 2], ["ascii8-sram", "ascii16", "konami-scc"][seed % 3]
    rom = garbage(seed, 0x2000)
    parts = Parts(MODELS[model], 60, rom * 4, rom[::-1] * 2, (rom[99:] + rom[:99]) * 8, mapper)
    fast, plain = Board(parts), Board(parts)
    rng = random.Random(seed)
    for _ in range(12):
        pc, until = rng.randrange(0x10000), fast.cpu.time + rng.choice([500, 3000, 20000])
        for board in fast, plain:  # so that it does not stay in one loop
            board.cpu["pc"], board.cpu["sp"] = pc, 0xF000
            board.slots.select(0xF4)
            board.slots.poke(0xC000 + pc % 0x2000, rom[pc % 0x1000 :][:300])
        fast.cpu.run(until)
        run_plainly(plain, fast.cpu.time)
        assert until <= fast.cpu.time < until + 40
        assert fast.save() == plain.save()
