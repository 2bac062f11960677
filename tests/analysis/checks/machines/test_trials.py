"""What a run on another machine notes."""

from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest

from msxbench import Machine
from msxbench.analysis.checks import check
from msxbench.analysis.checks.findings import Variant
from msxbench.analysis.checks.machines import trial
from msxbench.analysis.checks.machines import trials as trials_module
from msxbench.analysis.checks.machines.trial import try_on
from msxbench.analysis.checks.machines.trials import Trials, model_names, usual_names
from msxbench.errors import MsxbenchError
from msxbench.msx.models import MODELS
from msxbench.replay import Replay
from tests.analysis.checks.running import holds, line_of, machine_for
from tests.analysis.mistakes import BURN, IDLE
from tests.sources import cartridge, lines

IN_SLOT_1 = "ld a,1 | ld h,0x80 | call 0x24"


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("ld a,(0x801F)", None),
        ("ld a,(0x8020)", "reads 8020h"),
        ("call far", "runs 8100h"),
        ("ld hl,0x8200 | ld a,(hl) | cpl | ld (hl),a | cp (hl)", None),
    ],
)
def test_an_empty_slot_may_be_searched_but_not_used(use, words):
    program = cartridge(lines(f"{IN_SLOT_1} | {use} | {IDLE} | org 0x8100 | far: | ret"))
    findings = check(Machine(program), 4, machines="msx1").findings
    message = (
        "with the cartridge in slot 2, this pages in a slot that is empty, "
        f"and the program {words} there"
    )
    expected = [(message, 2)] if words else []
    assert [(finding.message, len(finding.machines)) for finding in findings] == expected


def tried(text, model="msx1", slot=None, frames=3):
    return try_on(machine_for(text).setup, Variant(model, 60, slot), Replay(), frames)


def uses(text, slot=None):
    found = tried(f"di | {text} | jr $", slot=slot).uses.values()
    return [
        (
            one.verb,
            one.address,
            one.is_search,
            line_of(one.at),
            one.paged_by and line_of(one.paged_by),
        )
        for one in found
    ]


EMPTY, PAGER = "ld a,0xE4 | out (0xA8),a", "out (0xA8),a"


def test_each_instruction_that_uses_an_empty_slot_is_noted_with_the_line_that_paged_it():
    holds(uses, {
        f"{EMPTY} | ld hl,(0x8100) | ld (0xBFFF),a": [
            ("reads", 0x8100, False, "ld hl,(0x8100)", PAGER),
            ("writes", 0xBFFF, False, "ld (0xBFFF),a", PAGER)],
        f"{EMPTY} | ld hl,(0x801F)": [
            ("reads", 0x801F, True, "ld hl,(0x801F)", PAGER),
            ("reads", 0x8020, False, "ld hl,(0x801F)", PAGER)],
        f"{EMPTY} | ld (0x8000),a": [("writes", 0x8000, False, "ld (0x8000),a", PAGER)],
        "ld (0x100),a": [],
        "ld a,0xF7 | out (168),a | ld a,0xF4 | out (0xA8),a | ld (0x3FFF),a":
            [("writes", 0x3FFF, False, "ld (0x3FFF),a", PAGER)],
        ("ld a,0xD8 | out (0xA8),a | ld (0x8100),a", "2"): [],
    })  # fmt: skip
    by_rdslt = "ld a,{} | ld hl,0x8100 | call 0x0C".format
    assert [one[:3] for one in uses(by_rdslt(2))] == [("reads", 0x8100, True)]
    assert [one[:3] for one in uses(by_rdslt(1), "2")] == [("reads", 0x8100, False)]
    assert len(uses(f"{EMPTY} | {'ld a,(0x8100) | ' * 70} nop")) == 64


def test_watching_ends_after_many_accesses(monkeypatch):
    monkeypatch.setattr(trial, "MOST_ACCESSES", 3)
    assert len(uses(f"{EMPTY} | {'ld a,(0x8100) | ' * 5} nop")) == 3


def test_a_run_ends_where_the_program_fails():
    def failure(text, slot=None):
        report = tried(text, slot=slot, frames=40)
        return report and (report.failure[:30], report.frames)

    holds(failure, {
        "nop": ("", 40), "di | halt": ("halts with interrupts off", 3),
        "di | jr $": ("hangs in this loop", 30),
        "di | wait: | xor a | jr z,wait": ("hangs in this loop", 3),
        f"{EMPTY} | jp 0x8100": ("runs in an empty slot", 2), "call 0x159": None,
    })  # fmt: skip
    assert failure("call 0x159", "2")[0].startswith("stops: ")
    assert failure(f"{EMPTY} | ld a,(0x8100) | call 0x159")[0].startswith("stops: ")


def test_a_report_tells_how_the_program_uses_ram():
    def ram(text, model="msx1"):
        report = tried(f"di | {text} | ei", model, frames=8)
        return report.ram_pages, report.last_ram_pages, report.low_ram_bytes, report.uses_mapper

    holds(ram, {
        "xor a | ld (0x8000),a | ld (0xBFFF),a | ld (0xC000),a": (set(), {2, 3}, 2, False),
        "ld a,0xF7 | out (0xA8),a | jr $": ({0}, {0, 2, 3}, 0, False),
        f"{EMPTY}": (set(), {3}, 0, False), ("nop", "msx2"): (set(), {2, 3}, 0, False),
        ("ld a,1 | out (0xFE),a", "msx2"): (set(), {2, 3}, 0, True),
    })  # fmt: skip
    slow = f"again: | ei | halt | ld bc,2650 | call burn | jr again || {BURN}"
    assert [finding.name for finding in tried(slow, frames=8).overruns] == ["frame-overrun"]


def variants(names, ignored=(), model="msx1"):
    trials = Trials(machine_for("", model=model).setup, names, frozenset(ignored), Replay(), 3)
    return [one.slot or one.model for one in trials.variants], trials.left_out


def test_the_machines_to_try_are_those_that_the_program_can_be_for():
    assert usual_names(MODELS["msx1"]) == ["msx1", "msx2", "msx1-16k", "msx1-eu"]
    assert usual_names(MODELS["msx2"]) == ["msx2", "msx2-eu", "msx2-64k"]
    assert model_names(" MSX2,msx1,msx2") == ["msx2", "msx1"]
    assert model_names(["all"]) == list(MODELS)
    with pytest.raises(MsxbenchError, match="there are msx1, msx2, msx2"):
        model_names("spectrum")
    assert variants(["msx1", "msx2"]) == (["msx1", "2", "2-1", "msx2"], {})
    assert variants([]) == ([], {})
    assert variants(["msx2"], ["slot-assumption"])[0] == ["msx1", "msx2"]
    assert variants(["msx2"], ["machine-assumption"])[0] == ["msx1", "2", "2-1"]
    assert variants(["msx1"], model="msx1-eu")[0] == ["msx1-eu", "msx1"]  # slot 2 has its RAM
    assert variants(["msx1"], model="msx2")[1] == {"msx1": "the program is for a later MSX"}


def test_other_processes_share_the_runs_only_if_those_are_long():
    def workers(jobs, frames):
        trials = Trials(machine_for("").setup, ["msx2"], frozenset(), Replay(), frames)
        with patch.object(trials_module, "make_pool") as make_pool, trials:
            trials.start(jobs)
        if not make_pool.called:
            return 0
        make_pool.return_value.shutdown.assert_called_once_with(cancel_futures=True)
        return make_pool.call_args.args[0], make_pool.return_value.submit.call_count

    holds(workers, {(1, 200): 0, (2, 199): 0, (2, 200): (1, 4), (9, 200): (4, 4)})


def test_what_another_process_has_begun_is_waited_for():
    trials = Trials(machine_for("").setup, ["msx1"], frozenset(), Replay(), 3)
    home, slot, subslot = trials.variants
    trials._futures = {variant: Future() for variant in trials.variants}
    trials._futures[slot].set_result(None)
    trials._futures[subslot].set_exception(BrokenProcessPool())
    steps = []
    assert trials.findings(steps.append) == [] and steps == [3] * 3
    assert trials._futures[home].cancelled() and trials.tried == [subslot]
    assert trials.left_out == {"msx1": "the program cannot be started there"}


def test_a_users_bios_stays_only_on_its_own_model_and_c_bios_never():
    def keeps(variant, data=b"another", bios="theirs"):
        setup = machine_for("").setup
        firmware = SimpleNamespace(main=SimpleNamespace(data=data))
        theirs, change = setup._replace(bios=bios, firmware=firmware), Mock(return_value=setup)
        refusal = Mock(side_effect=MsxbenchError("no"))
        with patch.multiple(trial, with_builtin_bios=change, spare_machine=refusal):
            assert try_on(theirs, variant, Replay(), 1) is None
        return not change.called

    home = Variant("msx1", 60, "2")
    assert keeps(home) and keeps(Variant("msx2", 60), bios=None)
    assert not (keeps(home, b"C-BIOS") or keeps(Variant("msx1", 50)) or keeps(Variant("msx2", 60)))


def test_a_trial_plays_the_keys():
    setup = machine_for(
        "again: | ei | halt | ld a,8 | call 0x141 | rra | jr c,again | di | halt"
    ).setup
    assert try_on(setup, Variant("msx1", 60), Replay({4: "space"}, 9), 9).frames == 5


def test_a_halt_in_ram_and_writes_to_the_first_byte_of_a_rom_are_seen():
    assert (
        tried("ld a,0x76 | ld (0xC000),a | di | jp 0xC000").failure == "halts with interrupts off"
    )
    back = "ld a,0xF7 | out (0xA8),a | ld a,0xF4 | out (0xA8),a"
    assert [one[:2] for one in uses(f"{back} | ld (0),a")] == [("writes", 0)]
    assert tried("xor a | ld (0x9FFF),a | ld (0xA000),a | ld (0xA001),a").low_ram_bytes == 3
