"""How a finding that comes again is known, and counted."""

from unittest.mock import Mock

from msxbench.analysis.checks.findings import Findings
from tests.analysis.checks.running import holds
from tests.analysis.checks.test_findings import CRASH, HANG, PLAIN, Reporter


def test_findings_begin_closed():
    findings = Findings(Reporter().machine, frozenset())
    assert findings.add(PLAIN, findings.inspector.here(), "") is None


def test_a_line_of_the_users_that_is_at_fault_is_counted_again_quickly():
    reporter = Reporter()
    findings, here = reporter.findings, reporter.findings.inspector.here()
    assert findings.repeat(PLAIN, here) is None
    first = reporter.add(PLAIN)
    assert (findings.repeat(PLAIN, here, 3), first.count) == (first, 4)
    findings.clear()
    assert findings.repeat(PLAIN, here) is None


def test_a_place_in_the_bios_is_known_by_the_top_24_bytes_of_the_stack():
    def backtraces(at):
        findings = Reporter().findings
        inspector, other = findings.inspector, bytearray(30)
        inspector.backtrace, other[at] = Mock(wraps=inspector.backtrace), 1
        for stack in bytes(30), bytes(other):
            findings.add(PLAIN, inspector.at(0x138)._replace(stack=stack), "")
        return inspector.backtrace.call_count

    holds(backtraces, {23: 2, 24: 1})


def test_a_true_answer_of_stop_stops_the_cpu():
    reporter = Reporter(stop=lambda finding: True)
    machine = reporter.machine
    with machine.board.watch.execute(lambda address: reporter.add(PLAIN) and None) as watch:
        watch.add("cartridge", 0x11)
        machine.advance(9, picture=False)
    assert machine.registers.pc in (0x4011, 0x4012)


def test_a_cause_keeps_its_first_crash_and_its_count():
    reporter = Reporter()
    cause = reporter.add(PLAIN)
    for message in "first", "second":
        reporter.findings.crashed(cause, message)
    assert (cause.crash, cause.count) == ("as a result, in frame 2: first", 1)
    assert cause.has_crashed and not reporter.findings.is_open


def test_a_crash_is_fatal_and_a_plain_error_is_not():
    def state(kind):
        finding = Reporter().add(kind)
        return finding.is_fatal, finding.has_crashed, finding.is_note

    assert [state(PLAIN), state(CRASH)] == [(False, False, False), (True, True, False)]


def test_only_a_hang_is_announced():
    reporter, heard = Reporter(), Mock()
    reporter.findings.on_hang.subscribe(heard)
    reporter.add(PLAIN)
    assert heard.call_count == 0
    reporter.add(HANG)
    assert heard.call_count == 1


def test_a_crash_in_ram_is_blamed_on_its_caller_and_other_mistakes_on_their_own_place():
    def blamed(kind, target):
        reporter = Reporter(f"call {target} | jr $ | near: | nop")
        reporter.machine.advance(cycle=reporter.machine.cycles + 1, picture=False)
        return reporter.findings.add(kind, reporter.findings.inspector.here(), "").where.address

    holds(blamed, {(CRASH, 0xD000): 0x4010, (CRASH, "near"): 0x4015})


def test_a_comment_on_the_callers_line_does_not_switch_off_the_routine():
    reporter = Reporter("call near ; check: ignore | jr $ | near: | nop")
    reporter.machine.advance(cycle=reporter.machine.cycles + 1, picture=False)
    assert reporter.findings.add(PLAIN, reporter.findings.inspector.here(), "").span.line == 6


def test_the_jump_that_led_there_comes_just_after_the_place():
    reporter = Reporter("call near | jr $ | near: | nop")
    reporter.machine.advance(cycle=reporter.machine.cycles + 1, picture=False)
    findings, origin = reporter.findings, reporter.machine.places.locate(0x4013)
    finding = findings.add(PLAIN, findings.inspector.here(), "", origin=origin)
    assert [line.split()[0] for line in finding.stack[:3]] == ["at", "reached", "called"]
