"""A routine that is let off checking really keeps its contract."""

import random

import pytest

from msxbench import Machine
from msxbench.contracts import EVERYTHING, Contract, parts_named
from msxbench.hardware.cpu.registers import MASKS, SNAPSHOT_SIZE, as_bits, as_snapshot
from msxbench.isa import FORMS, decode, effects
from msxbench.runtime.contracts.bits import ALL_BITS, mask_of
from msxbench.runtime.contracts.proof import Proof, Verdict, VisibleCode
from msxbench.runtime.contracts.terms import terms_of
from tests.sources import cartridge, lines, machine

NAMES = ["a", "b", "c", "d", "e", "h", "l", "f", "carry", "zero", "ix", "iy", "af'", "hl'"]
# Instructions that any values are safe for, by mnemonic so that the rare ones come up.
PLAIN = {}
for form in FORMS:
    used = effects(form)
    is_safe = not used.store and not used.load and not {"sp", "r"} & (used.reads | used.writes)
    if form.flow == "next" and is_safe and form.mnemonic not in ("in", "out", "im", "ei"):
        PLAIN.setdefault(form.mnemonic, []).append(form.code)


def random_code(dice, depth=2):
    code = b""
    for _ in range(dice.randint(1, 3)):
        kind = dice.randrange(7) if depth else 0
        if kind == 5:
            inner = random_code(dice, depth - 1)
            code += bytes([dice.choice(b"\x20\x28\x30\x38"), len(inner)]) + inner
        elif kind == 6:
            pushed, popped = dice.choices(b"\xc5\xd5\xe5\xf5\xf5", k=2)
            code += bytes([pushed]) + random_code(dice, depth - 1) + bytes([popped - 4])
        else:
            code += dice.choice(PLAIN[dice.choice(list(PLAIN))])
    return code


def test_what_is_proved_holds_for_any_garbage():
    dice, m, proved = random.Random(1), machine("        ret", contracts=False), 0
    m.system.start()
    state = m.board.cpu.state
    for _ in range(500):
        m.memory.write(0xC000, code := random_code(dice) + b"\xc9")
        inputs, outputs, kept = (
            parts_named(
                *dice.sample(NAMES[:7] + NAMES[10:], size),
                *dice.sample(NAMES[7:10], dice.randrange(2)),
            )
            for size in (5, 1, 2)
        )
        contract = Contract(inputs, outputs, EVERYTHING - kept)
        inputs, outputs, kept = map(mask_of, (inputs, outputs, kept))
        view = VisibleCode(lambda at: decode(m.memory[at : at + 4], at), bool, bool, bool, False)
        if Proof(contract, view).run(0xC000) is not Verdict.KEPT:
            continue
        proved += 1
        given, results = dice.getrandbits(8 * SNAPSHOT_SIZE) & (inputs | MASKS["i"]), set()
        for _ in range(12):
            garbage = dice.getrandbits(8 * SNAPSHOT_SIZE) & ~inputs & ~MASKS["i"]
            entry = as_bits(state) & ~ALL_BITS | (given | garbage) & ALL_BITS
            state[:] = as_snapshot(entry)
            result = m.call(0xC000)
            assert not (as_bits(bytes(result)) ^ entry) & kept, code.hex(" ")
            results.add((as_bits(bytes(result)) & outputs, result.cycles))
        assert len(results) == 1, code.hex(" ")
    assert proved > 30


def test_the_librarys_routines_need_no_checking():
    m = Machine("shooter", model="msx1")
    m.system.start()
    for name in "sincos", "random", "divide", "add_score", "write_vram", "load_tiles":
        assert terms_of(m.system, name, m.places.address_of(name)).verdict is Verdict.KEPT, name


def test_endless_recursion_ends_the_proof():
    m = machine(lines("ret | deep: | call deep | ret"))
    assert terms_of(m.system, "deep", m.program.symbols["deep"]).verdict is Verdict.STACK_IN_DOUBT


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("out (0A8h),a", Verdict.UNKNOWN),
        ("out (0FEh),a", Verdict.UNKNOWN),
        ("out (c),a", Verdict.UNKNOWN),
        ("ld c,0A8h | out (c),a", Verdict.UNKNOWN),
        ("ld bc,01FDh | otir", Verdict.UNKNOWN),
        ("ld c,0A7h | inc c | outi", Verdict.UNKNOWN),
        ("ld c,0A8h | jr z,$+4 | ld c,98h | out (c),a", Verdict.UNKNOWN),
        ("ld c,98h | jr z,$+4 | ld c,0A8h | out (c),a", Verdict.UNKNOWN),
        ("ld (0FFFFh),a", Verdict.UNKNOWN),
        ("ld (0FFFEh),hl", Verdict.UNKNOWN),
        ("ld hl,0FFFFh | ld (hl),a", Verdict.UNKNOWN),
        ("ld hl,0FFFFh | ex de,hl | ld (de),a", Verdict.UNKNOWN),
        ("ld ix,0FFFFh | ld (ix+0),a", Verdict.UNKNOWN),
        ("out (98h),a | in a,(0A8h) | in a,(c)", Verdict.KEPT),
        ("ld c,99h | out (c),a", Verdict.KEPT),
        ("ld bc,0898h | push bc | pop bc | otir", Verdict.KEPT),
        ("ld (0C000h),hl | ld de,-1 | ld hl,0C000h | ld (hl),e", Verdict.KEPT),
    ],
)
@pytest.mark.parametrize("contract", [Contract(), Contract(changes=EVERYTHING - {"iyl"})])
def test_nothing_is_proved_of_code_that_may_switch_memory(code, verdict, contract):
    program = cartridge(lines(f"{code} | ret"))
    view = VisibleCode(
        lambda at: decode(program.data[at - 0x4000 :][:4], at),
        bool,
        lambda at: 0xC000 <= at < 0xFFFF,
        lambda at: at >= 0xC000,
        False,
    )
    assert Proof(contract, view).run(program.symbols["start"]) is verdict
