"""Stopping at what `check` finds."""

from types import SimpleNamespace as Stub

from msxbench.debugger import findings

MISTAKES = "ei| halt| ld (start),a| ei| halt| jr start"


def test_a_finding_stops_only_where_it_is_first_made(monkeypatch):
    monkeypatch.setattr(findings, "Checker", lambda machine, stop: None)
    cpu = Stub(time=10, now=lambda: cpu.time)
    stops = findings.FindingStops(Stub(board=Stub(cpu=cpu)))
    finding = Stub(is_note=False, key=1, message="oops", name="stack", diagnostic="here")

    def made_at(cycle):
        cpu.time = cycle
        return stops._wants_stop(finding), stops.take()

    stop = (True, ("finding", "oops [stack]", (), ("here",)))
    assert made_at(10) == (False, None)
    stops.is_armed = True
    assert [made_at(20), made_at(21), made_at(20)] == [stop, (False, None), stop]
    stops.forget_future()
    assert made_at(21) == (False, None)
    cpu.time = 19
    stops.forget_future()
    assert made_at(21) == stop


def found(session):
    return [(each.name, each.span.line) for each in session.resume(3).diagnostics]


def test_a_finding_stops_the_run_once_and_again_after_going_back(small):
    session = small(MISTAKES)
    session.stop_on_findings = True
    start = session.machine.cycles
    for _ in range(2):
        assert [found(session), found(session)] == [[("rom-write", 4)], []]
        session.stop_on_findings = True
        session.go_to(start)
    session.stop_on_findings = False
    assert (session.machine.system.saved_observers, found(session)) == ({}, [])


def test_after_an_edit_a_mistake_may_be_first_made_later(small):
    session = small(MISTAKES)
    session.stop_on_findings = True
    start = session.machine.cycles
    found(session)
    session.go_to(start)
    session.assign("pc", "start+5")
    assert found(session) == [("rom-write", 4)]


def test_a_jump_passes_a_mistake_and_leaves_it_to_be_found(small):
    session = small(MISTAKES)
    start = session.machine.cycles
    session.run_frames(3)
    session.go_to(start)
    session.stop_on_findings = True
    session.step_over()
    session.go_to_frame(session.last_frame - 1)
    assert session._timeline.findings.take() is None
