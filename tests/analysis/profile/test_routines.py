"""A routine has its own cycles however it is reached."""

import json

import pytest

from msxbench import Machine
from msxbench.analysis.profile.counting import profile
from msxbench.analysis.profile.report import speedscope
from msxbench.analysis.profile.routines import Routines, is_local
from msxbench.program import Location
from tests.analysis.profile.rig import CALL, DELAY_CYCLES, IDLE, started
from tests.sources import cartridge, lines

DELAY = "delay: | ld b,200 | .spin: | djnz .spin | ret"
PLAIN_DELAY = "delay: | ld b,200 | djnz $ | ret"
# From Zilog's timings and a wait state for each M1 cycle.
NOP, JP, LD_HL, JP_HL = 5, 11, 11, 5


def profiled(text, bare=False):
    machine, symbols = started(
        f"ei | ld c,10 | again: | call outer | dec c | jr nz,again | {IDLE} | outer: | {text}",
        bare,
    )
    return profile(machine, 4), symbols


@pytest.mark.parametrize(
    ("text", "own", "runs"),
    [
        (f"call delay | {DELAY}", CALL, 2),
        (f"call delay | nop | {DELAY}", CALL + NOP, 2),
        (f"call delay | jp delay | {DELAY}", CALL + JP, 2),
        (f"call other | {DELAY} | other: | ret", CALL, 1),
        (f"ld hl,delay | jp (hl) | nop | {PLAIN_DELAY}", LD_HL + JP_HL, 1),
        (f"xor a | jp z,delay | .no: | ret | {PLAIN_DELAY}", NOP + JP, 1),
    ],
)
def test_a_routine_that_is_reached_without_a_call(text, own, runs):
    result, _ = profiled(text)
    outer, delay = result.routines["outer"], result.routines["delay"]
    assert (outer.calls, outer.own) == (10, 10 * own)
    assert (delay.calls, delay.own) == (10 * runs, 10 * runs * DELAY_CYCLES)
    assert outer.inclusive >= outer.own + delay.own


def test_without_symbols_what_is_called_is_known_when_fallen_into():
    result, symbols = profiled(f"call delay | nop | {DELAY}", bare=True)
    assert result.routines[f"{symbols['delay']:04X}h"].own == 20 * DELAY_CYCLES


def test_the_lines_the_frames_and_the_flame_graph_agree():
    result, _ = profiled(f"call delay | {DELAY}")
    assert (result.lines[0].text, result.lines[0].runs) == ("djnz .spin", 20 * 200)
    in_frame = result.routines_in(result.samples[0])
    assert in_frame["delay"].own > 50 * in_frame["outer"].own
    graph = json.loads(speedscope(result))
    names = [frame["name"] for frame in graph["shared"]["frames"]]
    stacks = zip(graph["profiles"][0]["samples"], graph["profiles"][0]["weights"], strict=True)
    assert sum(weight for stack, weight in stacks if names[stack[-1]] == "outer") == 10 * CALL


def facts(text, *names, **options):
    machine, symbols = started(text, **options)
    routines = Routines(machine)
    places = [routines.code_place(machine.places.locate(symbols[name])) for name in names]
    return [(one.has_label, one.begins_after_jump, one.begins) for one in places]


def test_which_labels_begin_routines_in_a_file_without_local_ones():
    text = "call called | run_into: | nop | called: | ret | after_ret: | db 0 | after_data: | ret"
    assert facts(text, "run_into", "called", "after_ret", "after_data") == [
        (True, False, False),
        (True, True, True),
        (True, True, False),
        (True, True, False),
    ]


def test_which_labels_begin_routines_in_a_file_with_local_ones():
    text = "nop | parent: | nop | .local: | ld hl,apart | run_into: | jp 0 | apart: | ret"
    assert facts(text, "parent", "parent.local", "run_into", "apart") == [
        (True, True, True),
        (False, False, False),
        (True, False, False),
        (True, True, True),
    ]


def test_with_only_a_symbol_file_the_bytes_before_a_label_tell(tmp_path):
    text = "ret | one: | jr $ | two: | jp 0 | three: | nop | nop | nop | run_into: | ret"
    program, names = cartridge(lines(text)), ("one", "two", "three", "run_into")
    (tmp_path / "a.rom").write_bytes(program.data)
    symbols = (f"{name}: equ {program.symbols[name]:05X}h\n" for name in names)
    (tmp_path / "a.sym").write_text("".join(symbols))
    routines = Routines(Machine(tmp_path / "a.rom", model="msx1"))
    places = [routines.code_place(Location("cartridge", 0, program.symbols[n])) for n in names]
    assert [one.begins_after_jump for one in places] == [True, True, True, False]
    assert not any(one.has_source for one in places)


def test_a_routine_without_a_label_goes_by_its_address():
    plain, banked = (Routines(started("ret", mapper=name)[0]) for name in ("plain", "ascii8"))
    assert plain.name(Location("cartridge", 1, 0x7ABC)) == "7ABCh"
    assert banked.name(Location("cartridge", 10, 0x7ABC)) == "0A:7ABCh"
    assert banked.name(Location("ram", 6, 0xC00F)) == "C00Fh"
    assert banked.name(Location("bios", 1, 0x3FFF)) == "bios:3FFFh"
    assert banked.name(Location("subrom", 1, 0x3FFF)) == "subrom:3FFFh"


def test_a_place_is_in_the_routine_of_the_last_label_of_its_own_bank():
    text = (
        "ret | bank 2,0x6000 | two: | nop | .on: | nop | nop | bank 3,0x6000 | nop | three: | nop"
    )
    routines = Routines(started(text, mapper="ascii8")[0])

    def around(*where):
        return routines.locations[routines.around(routines.code_place(Location(*where)))][:3]

    assert around("cartridge", 2, 0x6002) == around("cartridge", 2, 0x6000)
    assert around("cartridge", 2, 0x6000) == ("cartridge", 2, 0x6000)
    assert around("cartridge", 3, 0x6002) == ("cartridge", 3, 0x6001)
    assert around("cartridge", 3, 0x6000) == ("cartridge", 3, 0x6000)
    assert around("ram", 2, 0x6002) == ("ram", 2, 0x6002)


@pytest.mark.parametrize("name", ["main.loop", ".loop", "@loop", "1", "loop$"])
def test_local_labels(name):
    assert is_local(name, {"main": None})
    assert not is_local("module.main", {"main": None})


def test_only_a_call_in_code_tells_that_a_label_is_called():
    text = "db 0xCD,low(one),high(one) | ld hl,one | ld (one),ix | one: | ret"
    assert facts(text, "one") == [(True, False, False)]
