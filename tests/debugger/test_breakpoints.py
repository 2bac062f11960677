from unittest.mock import Mock

import pytest

from msxbench import Machine
from msxbench.debugger import Breakpoint, Session
from msxbench.debugger.breakpoints import Probes
from msxbench.debugger.lines import SourceLine
from msxbench.errors import UnknownName, UsageError
from msxbench.program import Location
from tests.debugger.game import LINE, SOURCE, at, run_to


def visits(session, count):
    return [(session.resume(20), at(session))[1] for _ in range(count)]


@pytest.mark.parametrize("place", ["inner", f"game.asm:{LINE['inner1']}", "outer+9"])
def test_a_breakpoint_stops_before_its_line_once_a_frame(session, place):
    session.break_at(place)
    for turn in 1, 2, 3:
        assert session.resume().reason == "breakpoint"
        assert (at(session), session.machine.memory["turns"]) == ("inner1", turn)


def test_a_line_without_code_gives_way_to_the_next_with(session):
    assert session.break_at_line("game.asm", LINE["bank2"] - 2).span.line == LINE["bank2"]


@pytest.mark.parametrize("place", ["in_bank3", f"game.asm:{LINE['bank3']}"])
def test_a_line_or_symbol_stops_only_in_its_own_bank(session, place):
    session.break_at(place)
    assert visits(session, 3) == ["bank3"] * 3


def test_a_plain_address_stops_in_every_bank(session):
    session.break_at(0x8000)
    assert visits(session, 3) == ["bank2", "bank3", "bank2"]


def test_a_line_of_a_macro_stops_in_each_use_and_a_use_only_once(session):
    session.break_at_line(SOURCE, LINE["macro2"])
    session.break_at_line(SOURCE, LINE["use2"])
    assert visits(session, 4) == ["macro2", "use2", "macro2", "macro2"]


def test_a_condition_chooses_the_visit(session):
    run_to(session, "inner1", "[turns] == 9 && hl == decoy")
    assert session.machine.memory["turns"] == 9


def test_a_condition_with_no_value_stops_and_says_why(session):
    session.break_at("inner", "1 / ([turns] - 2) == 5")
    assert "division by zero" in session.resume().message
    assert session.machine.memory["turns"] == 2


def test_code_that_is_copied_to_ram_stops_there(small):
    copy = "ld hl,image| ld de,0C100h| ld bc,4| ldir| jp 0C100h|image:| disp 0C100h|"
    session = small(copy + "moved: ld a,5| jr moved| ent", "t.asm:10")
    assert (session.machine.registers.pc, session.span.line) == (0xC102, 10)


def test_a_watchpoint_stops_after_the_write_and_sees_the_new_value(session):
    session.watch("turns", condition="[turns] == 4 && value == 4")
    assert session.resume().message == "04h written to turns"
    assert (at(session), session.machine.memory["turns"]) == ("outer", 4)


def test_a_variable_is_watched_whole_even_under_a_block_copy(session):
    session.watch("copy", condition="de == copy + 40")
    assert session.resume().message == "78h written to copy+39"
    assert at(session) == "copied"


def test_reads_of_a_table_in_rom_can_be_watched(session):
    session.watch("text+20", access="read")
    session.resume()
    assert (at(session), session.machine.registers.bc) == ("ldir", 19)


def test_a_vram_watchpoint_finds_one_byte_of_an_upload(session):
    session.watch(0x1805, space="vram", condition="value == 6")
    session.resume()
    assert session.machine.vram[0x1805] == 6
    assert session.stack()[-1].span.line == LINE["upload"]


def test_a_port_watchpoint_sees_the_byte(session):
    run_to(session, "uploaded").hold("right")
    session.watch(0xA9, space="port", access="read", condition="value != 0FFh")
    assert session.resume().message == "7Fh read from port A9h"


def test_toggle_sets_and_takes_away(session):
    span = run_to(session, "count").span
    assert session.toggle(span).span.line == LINE["count"]
    assert session.toggle(session.machine.places.next_instruction()) is None
    assert session.resume(3).reason == "limit"


def test_a_bare_rom_stops_at_addresses_and_steps_by_instruction(game):
    session = Session(game.data, model="msx1", mapper="ascii8")
    session.break_at(game.symbols["outer"])
    session.resume()
    for _ in range(3):
        session.step_over()
    assert (session.span, session.machine.registers.pc) == (None, game.symbols["outer"] + 7)
    assert [frame.kind for frame in session.stack()] == ["here", "call"]


def test_watching_does_not_change_the_run(session, game):
    session.watch("ticks", access="any", condition="0")
    session.watch(0x1800, 32, space="vram", condition="0")
    session.break_at("inner", "0")
    session.run_frames(15)
    plain = Machine(game, model="msx1")
    plain.run_frames(15)
    assert session.machine.snapshot().state == plain.snapshot().state


def test_what_is_not_emulated_is_a_stop_that_can_be_left_backwards(small):
    session = small("ld c,9| call 0F37Dh| jr start")
    for _ in range(2):
        stop = session.resume()
        assert stop.reason == "error" and "disk" in stop.message
    session.step_back()
    assert session.span.line == 3
    assert session.resume().reason == "error"


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda s: s.break_at("inne"), "did you mean 'inner'"),
        (lambda s: s.break_at(0x10000), "no address from 0 to 0xffff$"),
        (lambda s: s.break_at("other.asm:3"), "no instructions in game"),
        (lambda s: s.break_at("game.asm:9999"), "from line 9999 on"),
        (lambda s: s.break_at("inner", "a =="), "expected a value"),
        (lambda s: s.break_at("inner", "turns == 3"), r"write \[turns\]"),
        (lambda s: s.watch(0x4000, space="vram"), "no address"),
        (lambda s: s.watch(0xFFFF, 2), "do not fit"),
        (lambda s: s.watch("turns", access="writes"), "did you mean 'write'"),
    ],
)
def test_a_wrong_breakpoint_is_refused_with_the_reason(session, act, message):
    with pytest.raises(UsageError, match=message):
        act(session)
    assert not session.breakpoints


def test_a_watchpoint_must_fit_its_space(session):
    for space, size, last in [
        ("memory", 0x10000, "FFFFh"),
        ("vram", 0x4000, "VRAM 3FFFh"),
        ("port", 0x100, "port FFh"),
    ]:
        assert repr(session.watch(size - 1, space=space)) == f"<Watchpoint on {last}>"
        assert session.watch(0, size, space=space).length == size
        for address, length in (size, 1), (-1, 1), (size - 1, 2), (0, 0):
            with pytest.raises(UsageError):
                session.watch(address, length, space=space)


def test_a_breakpoint_added_to_another_stops_the_next_run(session):
    session.watch("never", condition="value == 99")
    session.run_frame()
    run_to(session, "outer")


def test_a_session_and_its_breakpoints_describe_themselves(session):
    assert repr(session.break_at("inner", "b == 1")) == "<Breakpoint at inner if b == 1>"
    assert repr(session.watch(0x98, space="port")) == "<Watchpoint on port 98h>"
    session.remove(*session.breakpoints)
    assert at(run_to(session, "inner1")) == "inner1"
    assert repr(session).endswith(f"game.asm:{LINE['inner1']})>")
    assert LINE["inner1"] in session.code_lines(SOURCE) and 1 not in session.code_lines(SOURCE)


@pytest.mark.parametrize(
    "ask",
    [
        lambda session: session.watch("turns", space="code"),
        lambda session: session.last_write("turns", "port"),
        lambda session: session.begin("sideways"),
    ],
)
def test_an_unknown_space_or_motion_is_refused(session, ask):
    with pytest.raises(UnknownName):
        ask(session)


def test_the_bank_that_a_place_means(session):
    for place, expected in {
        "start-16": [("cartridge", 0, 0x4000)],
        "start-17": [],
        "in_bank3 + 1": [("cartridge", 3, 0x8001)],
        "CHPUT": [("bios", 0, 0xA2)],
        "CHPUT+7F5Dh": [("bios", 3, 0x7FFF)],
        "CHPUT+7F5Eh": [],
        "ENASLT": [],  # the program's own constant
        "0A2h": [],
    }.items():
        assert session.break_at(place).locations == [Location(*each) for each in expected], place
    assert session.watch("text").locations == [session.machine.places.in_rom("text")]
    assert session.watch("CHPUT", space="port").locations == []


def test_a_breakpoint_knows_its_line_and_its_instruction(session):
    body = session.break_at_line(SOURCE, LINE["macro2"])
    assert session.break_at(body.locations[0]).span.line == LINE["macro2"]
    two, three = (Location("cartridge", bank, 0x8000) for bank in (2, 3))
    plain, banked = session.break_at(0x8000), session.break_at("in_bank3")
    session.watch(0x8000)
    assert [session.breakpoints_at(at) for at in (two, three)] == [[plain], [plain, banked]]
    assert [point.is_at(two) for point in (plain, banked, body)] == [True, False, False]
    assert not plain.is_at(two._replace(address=0x8001))


def test_one_that_has_no_place_waits_and_one_that_has_is_set(small):
    session = small("nop| jr start")
    session.watch(0xC000)
    session.run_frame()
    lost, found = Breakpoint(SourceLine("gone.asm", 3)), Breakpoint("start+1")
    session.restore(lost)
    assert (lost.text, lost.is_active) == ("gone.asm:3", False)
    assert lost.problem == "gone.asm has no instructions in t"
    session.run_frame()
    session.restore(found)
    assert session.resume(1).message == "breakpoint at start+1"


def test_breakpoints_can_be_switched_and_taken_away_between_runs(small):
    session = small("nop| jr start")
    point = session.break_at("start+1")
    session.resume(1)
    for change, reason in [
        (lambda: session.enable(point, False), "limit"),
        (lambda: session.enable(point), "breakpoint"),
        (lambda: session.remove(point), "limit"),
    ]:
        change()
        assert session.resume(1).reason == reason


def test_a_run_to_the_cursor_leaves_no_breakpoint(small):
    session = small("inc a| nop| nop| jr start")
    start, a = session.machine.places.next_instruction(), session.evaluate("a")
    session.stop_once_at(start._replace(address=0x4011))
    session.stop_once_at(start)
    session.resume(1)
    assert (session.evaluate("pc"), session.evaluate("a")) == (0x4010, a + 1 & 0xFF)
    assert (session.breakpoints, session.goal) == ([], None)


def test_a_plain_address_does_not_stop_where_its_bank_shows_again(small):
    session = small("jr start", mapper="ascii8")
    session.break_at(0x6010)
    assert session.resume(1).reason == "limit"


def test_the_bytes_that_are_watched_for_a_plain_address(small):
    session = small("jr start")
    system = session.machine.system

    def covered(address, size):
        Probes(system, [])._cover(watch := Mock(), session.watch(address, size))
        return [each.args for each in watch.add.call_args_list if each.args[2] > 0]

    assert {chip for chip, *_ in covered(0xC000, 1)} == {"ram"}
    assert {"ram", "cartridge", "bios"} <= {chip for chip, *_ in covered(0xBFFF, 1)}
    ram = [("ram", 0x2000 * bank + 0x1FFF, 3) for bank in range(8)]
    assert covered(0xDFFF, 3) == [("ram", 0, 2), *ram]


def runs_freely(session):
    """Whether a run of one frame is left alone by every watch."""
    return not session.machine.system.run(session.machine.frame + 1)


def test_what_is_taken_away_or_jumped_past_leaves_no_watch_behind(small):
    for leave in (
        lambda session: session.remove(*session.breakpoints),
        lambda session: session.adopt(None),
        lambda session: session.go_to(session.machine.cycles),
    ):
        session = small("ld (0C000h),a|on: jr start")
        session.watch(0xC000)
        session.break_at("on")
        session.resume()
        leave(session)
        assert runs_freely(session)


def test_what_does_not_stop_the_session_does_not_stop_the_cpu(small):
    session = small("nop| jr start", mapper="ascii8")
    session.step_instruction()
    session.break_at(0x6010)
    session.break_at("start", "0")
    session.break_at("start", hits="9999")
    session.break_at("start", log="x").on_log = len
    probes = Probes(session.machine.system, [*session.breakpoints, session.break_at("start")])
    probes.passed = session.machine.cycles + 13
    assert not session.machine.system.run(cycle=probes.passed + 6)
