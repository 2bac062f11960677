"""How `check` plays a program, and what it hands back."""

import json

import pytest

from msxbench import Machine
from msxbench.analysis.checks import check, session
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.sarif import sarif
from msxbench.analysis.kept import keep_findings, last_findings
from msxbench.errors import MsxbenchError
from msxbench.replay import Replay
from tests.analysis.checks.running import found, holds, machine_for
from tests.sources import build

QUICK = ["interrupt-race", "interrupt-clobber", "freeze"]
ON_SPACE = "again: | ei | halt | ld a,8 | call 0x141 | rra | jr c,again"


def test_progress_counts_the_frames_of_all_machines(monkeypatch):
    monkeypatch.setattr(session, "FRAMES_ELSEWHERE", 5)

    def told(frames, machines=None, replay=None):
        machine, steps = machine_for(""), []
        machine.play(replay)
        ignore = [*QUICK, "slot-assumption"]
        check(machine, frames, ignore, machines=machines, progress=lambda *step: steps.append(step))
        assert len({total for _, total in steps}) == 1
        return [count for count, _ in steps], steps[0][1]

    assert told(110) == ([40, 60, 10, 5, 5, 5, 5], 130)  # the first key is at frame 40
    assert told(7, "msx2") == ([7, 7, 7], 21)
    assert told(None, None, Replay({}, 6)) == ([6] * 5, 30)


def test_keys_that_lead_to_a_plain_endless_loop_make_it_a_hang_only_in_a_replay():
    def names(text, replay):
        machine = machine_for(f"{text} | di | jr $")
        machine.play(replay)
        outcome = check(machine, 46, QUICK, machines=())
        return [finding.name for finding in outcome.findings], outcome.frames

    assert names(ON_SPACE, Replay({9: "space"}, 46)) == (["di-halt"], 10)
    assert names(ON_SPACE, None) == names("nop", Replay({9: "space"}, 46)) == ([], 46)


def test_only_the_last_frame_is_recorded_for_its_picture():
    for frames in 5, 45, 110:
        machine, recorded = machine_for(""), []
        vdp = machine.board.vdp
        machine.system.on_frame_end.subscribe(
            lambda at=recorded, vdp=vdp: at.append(vdp.record_picture)
        )
        check(machine, frames, QUICK, machines=())
        assert recorded == [False] * (frames - 1) + [True]


def test_an_error_of_the_machine_is_handed_back_and_fails_the_outcome():
    outcome = check(machine_for("call 0x159"), 5, QUICK, machines=())
    assert (outcome.findings, outcome.frames, outcome.was_interrupted) == ([], 2, False)
    with pytest.raises(MsxbenchError) as raised:
        outcome.assert_clean()
    assert raised.value is outcome.error
    with pytest.raises(MsxbenchError, match="is no cartridge"):
        check(Machine(build(" org 0x4000\n ret")), 0, machines=())


def test_ctrl_c_is_passed_on_unless_the_run_is_interruptible():
    def press(frames, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(machine_for(""), 50, QUICK, progress=press)
    outcome = check(machine_for("ld (5),a"), 50, QUICK, interruptible=True, progress=press)
    assert (len(outcome.findings), outcome.frames, outcome.was_interrupted) == (1, 40, True)


def test_other_machines_count_only_up_to_the_frame_before_a_crash():
    def names(waits):
        text = (
            f"ld a,1 | ld h,0x80 | call 0x24 | ld a,(0x8100) | {'ei | halt | ' * waits} jp 0xD000"
        )
        return [one.name for one in check(machine_for(text), 8, QUICK, machines="msx1").findings]

    holds(names, {0: ["runaway"], 1: ["runaway", "slot-assumption"]})


def test_a_run_is_played_again_from_the_nearest_of_15_snapshots(monkeypatch):
    runs = []
    monkeypatch.setattr(Runaways, "after_run", lambda self, run: runs.append(run))
    monkeypatch.setattr(session, "STEP", 1)
    machine = machine_for(ON_SPACE)
    check(machine, 45, QUICK, machines=())
    [run] = runs
    assert [cycle // 59736 for cycle in run.snapshots] == list(range(0, 46, 3))
    middle = list(run.snapshots)[5]
    assert [run.machine_at(cycle).cycles for cycle in (-1, middle)] == [0, middle]
    assert run.machine_at(machine.cycles - 99_000).held == {"space"}


def test_sarif_places_a_finding_without_a_line_in_the_rom(tmp_path):
    findings = found([RomWrites], "ld (5),a", bare=True)
    [run] = json.loads(sarif(findings, lambda one: ["advice"], tmp_path / "a.rom", "it broke"))[
        "runs"
    ]
    assert run["invocations"] == [{
        "executionSuccessful": False,
        "toolExecutionNotifications": [{"level": "error", "message": {"text": "it broke"}}],
    }]  # fmt: skip
    assert run["results"][0]["locations"] == [{"physicalLocation": {
        "address": {"absoluteAddress": 0x4010},
        "artifactLocation": {"uri": (tmp_path / "a.rom").as_uri()},
    }}]  # fmt: skip
    levels = {
        rule["id"]: rule["defaultConfiguration"]["level"] for rule in run["tool"]["driver"]["rules"]
    }
    assert (levels["rom-write"], levels["frame-overrun"]) == ("error", "note")


def test_a_kept_finding_has_its_notes_and_advice():
    machine = machine_for("ld (5),a ; kept")
    [finding] = check(machine, 3, QUICK, machines=()).findings
    keep_findings(machine.program, {finding.span.path: "hash"}, [finding], lambda one: ["advice"])
    [kept] = last_findings(finding.span.path)
    assert kept[1:] == (
        3,
        "hash",
        "rom-write",
        "error",
        finding.message,
        (*finding.diagnostic.notes, "advice"),
    )
