"""How a finding that comes again is known, and counted."""

from unittest.mock import Mock

from msxbench.analysis.checks.findings import Findings
from tests.analysis.checks.running import holds
from tests.analysis.checks.test_findings import CRASH, PLAIN, Reporter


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
