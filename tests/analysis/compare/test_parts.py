"""Matching variables by name, sharing random numbers, and finding what went another way."""

from types import SimpleNamespace as Record

import pytest

from msxbench import Machine
from msxbench.analysis.compare.cause import partings
from msxbench.analysis.compare.dice import Dice
from msxbench.analysis.compare.effects import MemoryMatcher, RoutineEffects
from msxbench.analysis.compare.lockstep import Lockstep
from msxbench.analysis.compare.names import Moves, variables_of
from msxbench.program import Extent
from msxbench.replay import Replay
from tests.sources import build, cartridge, lines, machine


def program(symbols=None, **extents):
    """Each extent is an address, a size and a kind."""
    extents = {name: Extent(at, -1, size, kind) for name, (at, size, kind) in extents.items()}
    return Record(
        extents=extents,
        label_named=extents,
        symbols={name: extent.address for name, extent in extents.items()} | (symbols or {}),
        data_size_of=lambda name: extents[name].size if extents[name].kind == "table" else None,
    )


def test_variables_are_declared_or_reach_to_the_next_symbol_in_ram():
    symbols = {"low": 0xBFFF, "a": 0xC010, "same": 0xC010, "b": 0xC110, "c": 0xC211, "last": 0xF37E}
    declared = program(
        symbols | {"inside": 0xC001, "work": 0xF380},
        v=(0xC000, 2, "variable"),
        copied=(0xC002, 3, "table"),
        rom=(0x4000, 4, "table"),
    )
    expected = {"v": (0xC000, 2), "copied": (0xC002, 3), "same": (0xC010, 256), "b": (0xC110, 1)}
    expected |= {"c": (0xC211, 1), "last": (0xF37E, 2)}
    for in_ram, more in (False, {}), (True, {"rom": (0x4000, 4)}):
        found = variables_of(declared, in_ram)
        assert {name: (at.start, len(at)) for name, at in found.items()} == expected | more


def moves():
    def placed(by, size):
        return program(
            {"number": 5 + by},
            whole=(0xC000 + by, size, "variable"),
            field=(0xC001 + by, 1, "variable"),
            table=(0x4100 + by, 4, "table"),
            code=(0x4200 + by, 9, "routine"),
            far=(0x5000 + 256 * bool(by), 1, "table"),
        )

    return Moves(placed(0, 4), placed(16, 3), False)


def test_bytes_are_paired_by_their_shortest_name():
    pairs = {0xC000: ("whole", 0xC010), 0xC001: ("field", 0xC011), 0xC002: ("whole+2", 0xC012)}
    assert moves().pairs == pairs


def test_a_pointer_may_follow_what_it_points_to_up_to_just_past_its_end():
    moved = moves()
    same = [word for word in (5, *range(0x40F0, 0x4210)) if moved.is_same_word(word, word + 16)]
    assert same == [*range(0x4100, 0x4105), 0x4200]
    assert [moved.is_same_word(0xC000 + n, 0xC010 + n) for n in (-1, 0, 4, 5)] == [0, 1, 1, 0]
    assert moved.is_same_word(7, 7) and not moved.is_same_word(0x4100, 0x4101)
    old, new = bytes.fromhex("09 0041 0050 00 00"), bytes.fromhex("00 08 1041 0051 00 00")
    assert [moved.is_same_byte(old, n, new, n + 1) for n in range(5)] == [0, 1, 1, 1, 1]
    assert not moved.is_same_byte(b"\0\0\0\x50", 1, b"\0\1\0\x51", 1)


def test_whoever_first_reads_r_decides_for_both():
    text = "ld a,r | ret | bank 4,0x6000 | far: | ld a,r | ret"
    thrown, machines = [], [machine(lines(text), "ascii8", model="msx1") for _ in range(2)]
    dice = [Dice(m, thrown) for m in machines]

    def throw(side, routine, r):
        machines[side].board.cpu["r"] = r
        return machines[side].call(routine).a - 2

    for m, one in zip(machines, dice, strict=True):
        m.contracts = False
        m.run_until("start")
        m.memory[0xE100] = b"\xed\x5f\xc9"
        one.look_in_ram()
    thrown.clear()
    dice[0]._count = dice[1]._count = 0
    assert [throw(0, "start", 10), throw(1, "far", 20), throw(1, 0xE100, 30)] == [10, 10, 30]
    assert [throw(0, 0xE100, 30), dice[0].has_changed, dice[1].has_changed] == [30, False, True]
    machines[0].call(0xE100, memory={0xE100: b"\xed\x57\xc9"})
    assert thrown == [10, 30]


VARIABLES = "ram | " + " | ".join(f"{name}: | ds 2" for name in "pqrstu") + " | endram"


def parted(old, new, steps=12, waits="halt"):
    def start():
        text = "di | ld hl,0 | ei | {0} | {1} | idle: | {0} | jr idle | " + VARIABLES
        sides = (machine(lines(text.format(waits, body)), model="msx1") for body in (old, new))
        return Lockstep(*sides, Replay(), False, ())

    return partings(start, steps)


def test_four_variables_are_named_in_the_order_in_which_they_were_written():
    stores = "ld (t),hl | ld (q),hl | halt | ld (p),hl | ld (u),hl | ld (r),hl"
    found = parted(f"ld hl,0x101 | {stores}", f"ld hl,0x202 | {stores}")
    assert [(one.name, one.frame - found[0].frame, one.values) for one in found] == [
        (name, later, (1, 2)) for name, later in (("t", 0), ("q", 0), ("p", 1), ("u", 1))
    ]
    assert [(s.value, s.frame, s.span.text.strip()) for s in found[0].stores] == [
        (value, found[0].frame, "ld (t),hl") for value in (1, 2)
    ]
    assert found[0].stores[0].place.startswith("start+9 (")
    assert parted(f"ld hl,0x101 | {stores}", f"ld hl,0x202 | {stores}", found[0].frame) == []


def test_the_first_writes_that_disagree_are_named_or_else_the_latest():
    def values(old, new):
        bodies = (
            " | ".join(f"ld a,{n} | ld (p),a" if n else "halt" for n in s) for s in (old, new)
        )
        return [store and store.value for store in parted(*bodies, steps=6)[0].stores]

    assert values([1, 2, 3], [1, 4, 5]) == [2, 4]
    assert values([1, 2, 3], [4, 5]) == [3, 5]
    assert values([1, 0, 2], [1, 0]) == [2, 1]
    assert values([0], [7]) == [None, 7]


def test_a_difference_in_half_done_work_is_named_only_if_the_program_never_waits():
    def job(value):
        delay = "ld bc,3000 | .on: | dec bc | ld a,b | or c | jr nz,.on"
        return f"ld a,{value} | ld (p),a | {delay} | ld (p),a"

    assert parted(job(1), job(2), steps=7) == []
    counting = "ld a,{} | ld (q),a | .on: | inc hl | jr .on"
    assert [one.name for one in parted(counting.format(1), counting.format(2), 5, "nop")] == ["q"]


def out(port, *values):
    return "".join(f"ld a,{value} | out ({port}),a | " for value in values)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("", {}),
        (out(0x99, 0x34, 0x52), {"the VRAM address": [0x1234, 1]}),
        (out(0x99, 0x34, 0x12) + "in a,(0x98)", {}),
        (
            out(0x99, 0, 0x52) + out(0x98, 1) + out(0x99, 0, 0x52) + out(0x98, 2),
            {"VRAM 1200h": [2]},
        ),
        (out(0x99, 1, 0x87, 2, 0x87, 0, 0x8E, 0, 0x91), {"VDP register 7": [1, 2]}),
        (out(0x99, 1, 0x8D, 2, 0x92), {"VDP register 13": [1], "VDP register 18": [2]}),
        (out(0x99, 7, 0x91) + out(0x9B, 4), {"VDP register 7": [4]}),
        (out(0x99, 3, 0x90) + out(0x9A, 1, 2), {"colour 3": [1, 2]}),
        (out(0xA0, 8) + out(0xA1, 15, 0), {"PSG register 8": [15, 0]}),
        (out(0xAB, 15, 14), {"the key click": [1, 0]}),
        (
            out(0, 1) + out(0x9C, 2) + out(0xFB, 3),
            {"port 00h": [1], "port 9Ch": [2], "port FBh": [3]},
        ),
        ("ld a,63 | ld (0x9000),a | ld (0x9803),a", {"SCC register 3": [63]}),
    ],
)
def test_what_a_call_sends_to_the_chips(sender, text, sent):
    sender.memory[0xD000] = cartridge(lines(f"{text} | ret")).data[16:80]
    effects = RoutineEffects(routine := sender.routine(0xD000), {})
    for _ in range(2):
        routine()
        assert effects.sent() == sent


@pytest.fixture(scope="module")
def sender():
    text = "ret | bank 2,0x8000 | far: | ret"
    m = machine(lines(text), "konami-scc", model="msx2", contracts=False)
    m.run_until("start")
    m.board.slots.page_in(m.board.cartridge, 2)
    return m


def test_a_port_without_a_chip_is_watched_until_the_end():
    text = "or a | ret z | out (0xF0),a | ret"
    routine = machine(lines(text), model="msx1", contracts=False).routine("start")
    effects = RoutineEffects(routine, {})
    for a in 0, 0, 5, 0:
        routine(a=a)
        assert effects.sent() == ({"port F0h": [5]} if a else {})
    effects.close()
    assert 0xF0 not in routine.system.board.ports.outputs.watched


def test_variables_go_by_name_other_ram_by_address_and_the_stack_is_left_out():
    texts = "v: | ds 1 | mine: | ds 1", "ds 2 | yours: | ds 1 | v: | ds 1"
    machines = [Machine(cartridge(lines(f"ret | ram | {t} | endram")), model="msx1") for t in texts]
    moved = Moves(machines[0].program, machines[1].program, False)
    routines = [m.routine("start") for m in machines]
    matcher = MemoryMatcher(*map(RoutineEffects, routines, moved.variables), moved)
    sp = routines[0].system.board.cpu.sp

    def differences(*writes):
        images = [bytearray(bytes(routine.view)) for routine in routines]
        for image, pokes in zip(images, writes, strict=True):
            for address, value in pokes.items():
                image[address] = value
        return list(matcher.differences(*map(bytes, images)))

    assert differences({0xC000: 1, 0xC001: 2}, {0xC003: 1, 0xC002: 3}) == []
    assert differences({0xC000: 1}, {}) == [("v", 1, 255)]
    assert differences({}, {0xC003: 1}) == [("v", 255, 1)]
    assert differences({0xD000: 1, 0xD001: 2}, {0xD001: 2}) == [("memory D000h", 1, 255)]
    around = dict.fromkeys([0x4000, sp - 513, sp - 512, sp + 1, sp + 2], 0x77)
    names = [name for name, *_ in differences({}, around)]
    assert names == [f"memory {sp - 513:04X}h", f"memory {sp + 2:04X}h"]


def test_code_that_changes_itself_is_no_effect():
    m = Machine(build(" org 0C000h\nwork: ld a,1\n ret\ntable: db 1"), model="msx1")
    routine = m.routine("work")
    image = bytearray(bytes(routine.view))
    image[0xC000:0xC005] = b"\7" * 5
    assert RoutineEffects(routine, {}).changed(bytes(image)) == {0xC003, 0xC004}


def test_a_table_in_a_program_that_runs_in_ram_is_a_variable():
    def start():
        text = " bload go,9000h\ngo: ld a,{}\n ld (table),a\n ei\nidle: halt\n jr idle\ntable: db 0"
        sides = (Machine(build(text.format(n)), model="msx1") for n in (1, 2))
        return Lockstep(*sides, Replay(), False, ())

    assert [(one.name, one.values) for one in partings(start, 6)] == [("table", (1, 2))]
