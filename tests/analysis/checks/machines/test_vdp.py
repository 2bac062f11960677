"""What a TMS9918 lets a program get away with."""

from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.machines.vdp import VdpDifferences
from tests.analysis.checks.running import checker_of, found, holds, line_of, machine_for, part

CHECKS = [VdpDifferences, DeadHalts]


def register(number, value, mark=""):
    return f"di | ld a,{value} | out (0x99),a | ld a,{0x80 + number} | out (0x99),a {mark}"


def said(text, frames=5, **options):
    findings = found(CHECKS, text, frames, **options)
    return [(one.message, one.is_note) for one in findings if one.name == "machine-assumption"]


def test_a_register_past_7_is_judged_after_three_frames_or_at_a_hang():
    message = (
        "an MSX1 has no VDP register {}, and puts the {:02X}h in register {}; an MSX2 {}".format
    )
    has, zero = "has a register of that number", register(7, 0)
    holds(said, {
        register(15, 1): [(message(15, 1, 7, has), False)], (register(15, 1), 4): [],
        register(46, 7): [(message(46, 7, 6, has), False)],
        register(47, 1): [(message(47, 1, 7, "ignores the write"), False)],
        f"{zero} | {register(15, 0)}": [(message(15, 0, 7, has), True)],
        f"{register(7, 1)} | {register(15, 0)}": [(message(15, 0, 7, has), False)],
        (f"{register(15, 1)} | halt", 3): [(message(15, 1, 7, has), False)],
        (f"{register(2, 0x16)} | halt", 3): [], register(7, 0xFF): [],
        f"again: | {register(15, 1)} | ei | halt | jr again": [(message(15, 1, 7, has), False)],
        f"ld c,0 | again: | inc c | {register(15, 'c')} | ei | halt | jr again": [],
    })  # fmt: skip
    assert said(register(15, 0), 8, model="msx2") == []


def test_ignored_bits_count_while_their_table_is_shown():
    def mends(text):
        return [finding.mend for finding in found(CHECKS, text, 6)]

    dark, no_sprites = register(1, 0xA0), "ld bc,0xF001 | call 0x47"  # text mode
    one_sprite = "ld hl,0x1B00 | ld a,50 | call 0x4D"
    holds(mends, {
        f"{dark} | {register(0, 0x04)}": ["write 00h"], f"{dark} | {register(2, 0x16)}": [],
        register(4, 0x09): ["write 01h"], f"{no_sprites} | {register(2, 0x16)}": ["write 06h"],
        f"{one_sprite} | {register(5, 0xB6)}": ["write 36h"],
        f"{no_sprites} | {register(5, 0xB6)}": [],
        f"{no_sprites} | {register(6, 0x0F)}": [],
        f"{one_sprite} | {dark} | {register(6, 0x0F)}": [],
    })  # fmt: skip
    assert said(register(2, 0x36)) == [(
        "VDP register 2 is set to 36h; an MSX1 ignores the bits 30h, but on an MSX2 they move the "
        "name table out of the first 16 KB of VRAM",
        False,
    )]  # fmt: skip


def mirrored(r3, r4, drawn, looks=1, text="nop", names=0, r1=0xE0):
    """Screen 2 with one name all over, and 1 at the addresses that are `drawn`."""
    setting = f"{register(0, 2)} | {register(2, 14)} | {register(1, r1)}"
    machine = machine_for(
        f"{text} | {setting} | {register(3, r3, '; 3')} | {register(4, r4, '; 4')}"
    )
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
        vram = machine.board.vdp.vram
        vram[:] = bytes(0x3800) + bytes([names]) * 768 + bytes(0x500)
        for address in drawn:
            vram[address] = 1
        machine.advance(16 * looks, picture=False)
    return checker.findings


def test_shared_tables_count_if_another_vdp_would_show_something_else():
    def blamed(*arguments):
        findings = mirrored(*arguments)
        return [
            (line_of(one)[-1], one.message.split("; an ")[1][:4], one.is_note) for one in findings
        ]

    toshiba_3, toshiba_4, msx2 = (
        [("3", "MSX1", False)],
        [("4", "MSX1", False)],
        [("3", "MSX2", False)],
    )
    asks = "ld a,(0x2D)"
    holds(blamed, {
        (0xFF, 3, (0,)): [], (0xFF, 0, (0,)): toshiba_4, (0xFF, 0, (7,)): toshiba_4,
        (0xFF, 0, (8,)): [], (0xFF, 0, (0, 0x800, 0x1000)): [], (0xFF, 1, (0x1000,)): toshiba_4,
        (0xFF, 2, (0x800,)): toshiba_4, (0x9F, 3, (0, 0x2000)): toshiba_3,
        (0xBF, 3, (0, 0x3000)): toshiba_3, (0x9F, 3, (0,)): [],
        (0xFE, 3, (0,), 1, "nop", 8): msx2, (0xFE, 3, (0,), 1, "nop", 7): [],
        (0xFE, 3, (0,), 1, asks, 8): [("3", "MSX2", True)],
        (0x9F, 3, (0, 0x2000), 1, asks): toshiba_3,
        (0xFF, 0, (0,), 1, asks): toshiba_4, (0xFF, 0, (0,), 1, "nop", 0, 0xA0): [],
        (0xFF, 0, (), 15): [], (0xFF, 0, (), 16): toshiba_4, (0xFE, 3, (), 16): msx2,
        (0xFF, 0, (0x2000,), 16): toshiba_4, (0xDF, 3, (), 16): toshiba_3,
    })  # fmt: skip
    [finding] = mirrored(0x9F, 0, [0], 2)
    assert (finding.count, finding.message, finding.mend) == (
        1,
        "with R#3 = 9Fh and R#4 = 00h, screen 2 relies on how a TMS9918 mirrors its tables; an "
        "MSX1 with Toshiba's VDP shows other tiles or colours",
        "set R#3 to FFh and R#4 to 03h, and fill all three thirds of both tables",
    )


def test_going_to_another_state_forgets_the_writes():
    machine = machine_for(f"{register(0, 2)} | {register(15, 1)} | {register(4, 0)}")
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
        machine.restore(machine.snapshot())
        machine.advance(17, picture=False)
    assert checker.findings == []


def test_register_8_is_the_first_that_an_msx1_lacks():
    assert [is_note for _, is_note in said(f"{register(8, 0)} | halt", 3)] == [False]


def test_tables_that_are_not_shared_are_not_blamed_for_a_blank_screen():
    assert mirrored(0xFF, 3, (), 17) == []


def test_each_third_of_the_screen_has_its_own_names():
    machine = machine_for(f"{register(0, 2)} | {register(2, 14)}")
    check = part(checker_of(CHECKS, machine), VdpDifferences)
    machine.advance(3, picture=False)
    vram = machine.board.vdp.vram
    vram[:0x3800] = bytes(tile % 251 for tile in range(0x700) for _ in range(8))
    vram[0x3800:0x3C00] = b"".join(bytes([name]) * 256 for name in (1, 2, 3, 4))
    assert [row[0] for row in check._shown(0x1FFF, 0x1FFF)[::2]] == [1, 258 % 251, 515 % 251]
