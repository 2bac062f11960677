"""Where a runaway begins, and how far it is played again."""

from unittest.mock import Mock, patch

from msxbench.analysis.checks.flow import runaway
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.program import Location
from tests.analysis.checks.running import checker_of, found, holds, machine_for, part
from tests.analysis.checks.running import without_files as plain


def test_the_header_of_a_rom_is_data():
    [finding] = found([Runaways], "jp 0x4000")
    assert (finding.where.address, plain(finding.stack)[1]) == (0x4000, "reached from start")


def test_the_bioses_entries_end_just_below_their_limit():
    machine = machine_for("")
    machine.advance(3, picture=False)
    machine.board.cpu["pc"] = 0x3456
    for limit, is_runaway in (0x3456, True), (0x3457, False):
        with patch.object(runaway, "BIOS_ENTRIES", limit), checker_of([Runaways], machine) as one:
            assert part(one, Runaways).explain_refusal() == is_runaway


def test_code_that_looks_like_padding_is_code_and_a_variable_is_not():
    machine = machine_for("ld a,5")
    check, where = part(checker_of([Runaways], machine), Runaways), Location("cartridge", 0, 0x4010)
    placed = machine.places.placed_at(where)

    def size(kind):
        return check._is_meant_as_code(placed._replace(kind=kind), where)

    holds(size, {"code": 2, "padding": 0, "variable": 0})


def test_a_runaway_is_played_again_up_to_its_fetch_unless_its_origin_is_known():
    def advances(*stack):
        machine = machine_for("")
        check = part(checker_of([Runaways], machine), Runaways)
        again = Mock(board=machine.board)
        check._trace_back(Mock(machine_at=lambda cycle: again), Mock(stack=stack, cycle=50_000))
        return [step.kwargs for step in again.advance.mock_calls]

    assert advances("at data", "reached from start") == []
    assert advances("at data") == [{"cycle": 49_997, "picture": False}]


def test_a_jump_into_the_middle_of_code_in_disguise_frees_just_that_statement():
    machine = machine_for("jp part+1 | db 9 | part: | ds 9,0xFF | db 9")
    check = part(checker_of([Runaways], machine), Runaways)
    machine.run_until(0x4010)
    check._is_meant_as_code = lambda placed, where: placed.size
    check._execute(0x4015)
    bank = machine.board.slots.windows[2]
    assert [at for at in range(0x10, 0x1F) if check._watch.looks_at(bank, at)] == [0x13, 0x1D]
