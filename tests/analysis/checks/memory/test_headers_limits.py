"""What the check of headers keeps track of, and whom it blames."""

from types import SimpleNamespace
from unittest.mock import MagicMock, Mock, call

from msxbench.analysis.checks.memory import headers
from msxbench.analysis.checks.memory.headers import BrokenHeaders, OpenCall
from msxbench.contracts import ALTERNATES
from msxbench.hardware.cpu.registers import as_bits
from msxbench.runtime.contracts.bits import mask_of
from msxbench.runtime.contracts.proof import Outlook
from tests.analysis.checks.memory.test_upkeep import attached
from tests.analysis.checks.running import found, holds

STEP = "call step | back: | nop || ; clobbers: af | step: | ret"


SP, NOW = 0xE000, 1000  # after the routine has returned


def test_a_new_frame_a_call_from_python_and_clearing_each_begin_something_afresh():
    def effects(event):
        check, told = attached(BrokenHeaders, STEP), Mock()
        check._inputs, check._rations = told.inputs, told.rations
        if event == "call":
            check.machine.system.on_call.emit("step", 1, False)
        else:
            getattr(check, event)()
        return told.mock_calls

    stop, turn = call.inputs.stop(), call.rations.next_frame()
    holds(effects, {"end_of_frame": [turn], "forget": [stop], "call": [stop, turn]})


def test_a_suspect_routine_pays_for_every_sixteenth_call():
    check = attached(BrokenHeaders, STEP)
    check._rations, paid = Mock(), []
    for calls in range(1, 34):
        check._rations.spend = lambda site, calls=calls: paid.append(calls)
        check._spend(("ram", 0), Mock(outlook=Outlook.MAY_BREAK))
    assert paid == [16, 32]


def test_the_second_registers_may_change_only_in_a_call_that_was_interrupted():
    def reported(interrupts):
        check = attached(BrokenHeaders, STEP)
        [header], changed = check._headers.values(), mask_of([*ALTERNATES, "d"])
        before = as_bits(check._cpu.state) ^ changed
        check._under_way[check._cpu.sp] = [OpenCall(header, before, 0, 0x4014, 0)]
        check._report, check._interrupts = Mock(), 0
        for _ in range(interrupts):
            check._interrupt()
        check._return(0x4014)
        assert check._interrupts == interrupts
        return check._report.call_args.args[1]

    holds(reported, {0: mask_of([*ALTERNATES, "d"]), 1: mask_of(["d"])})


def test_a_place_of_return_stays_watched_while_a_call_is_under_way():
    check = attached(BrokenHeaders, STEP, until="step")
    check._enter(check._cpu.pc)
    check._return(0x4014)  # with another SP
    assert check._watched == {("cartridge", 0x14)}
    assert check._returns.looks_at(check._windows[2], 0x14)


def test_a_routine_that_is_copied_to_ram_is_held_to_its_header():
    copy = "ld hl,image | ld de,0xC000 | ld bc,2 | ldir | call step"
    image = "image: | phase 0xC000 | ; clobbers: af | step: | inc c | ret | dephase"
    [finding] = found([BrokenHeaders], f"{copy} || {image}")
    assert finding.message.startswith("step changes c,")


def test_no_call_is_followed_once_the_program_has_crashed():
    check = attached(BrokenHeaders, STEP)
    check.findings.is_open = False
    check._enter(check.machine.program.symbols["step"])
    assert check._calls == {}


def test_the_culprit_is_the_last_instruction_of_the_routine_that_found_the_registers_whole(
    monkeypatch,
):
    monkeypatch.setattr(headers, "as_bits", int)
    check, twin = attached(BrokenHeaders), MagicMock()
    cpu = twin.board.cpu
    check._cpu = Mock(sp=SP, now=lambda: NOW)

    def here():
        cycle = cpu.now()
        return SimpleNamespace(windows=(), _replace=lambda windows: cycle)

    monkeypatch.setattr(headers, "StackReader", lambda places: Mock(here=here))

    def culprit(*steps):
        """A step is SP, the cycle and the registers; or only SP, for an interrupt."""

        def run(twin, now):
            for sp, *step in steps:
                cpu.sp = sp
                if step:
                    cpu.now.return_value, cpu.state = step
                event = cpu.tracing.before_step if step else cpu.on_interrupt
                event.subscribe.call_args.args[0]()

        cpu.state, cpu.after_prefix = 0, False
        check._past = Mock(twin_at=lambda cycle: twin, run=run)
        return check._culprit(OpenCall(Mock(label=Mock(address=0x4010)), 0, 0, 0, 0), 1)

    first, inside = (SP - 2, 10, 0), SP - 2
    holds(culprit, {
        (first, (inside, 20, 0), (inside, 30, 1)): 20,
        # SP above the return address, long before the end: it has left in another way.
        (first, (SP - 1, 959, 1)): 10, (first, (SP, 959, 1)): None, (first, (SP, 960, 1)): 10,
        (first, (SP + 61, 959, 1)): None, (first, (SP + 62, 959, 1)): 10,
        (first, (inside,), (inside - 2, 20, 0)): None,
        (first, (inside,), (inside - 2, 20, 0), (inside, 30, 0)): 30,
    })  # fmt: skip
