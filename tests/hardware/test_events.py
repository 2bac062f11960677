"""Any number of observers, which come and go in any order, each get what they get alone."""

from itertools import permutations

import pytest

from msxbench.analysis.executed import Recording
from msxbench.hardware.events import Event, Switch
from tests.sources import lines, machine

BUSY = lines(
    "ei | ld hl,0 | ld de,0xC000 | ld bc,40 | ldir | ld bc,0x2098 | otir | ld a,0xC9"
    " | ld (0xC100),a | call 0xC100 | inc ix | in a,(0xA8) | out (0xA8),a | halt | jr start"
)


def started(body=BUSY):
    m = machine(body)
    m.run_until("start")
    return m


def test_subscribers_are_called_in_order_until_they_leave():
    heard, counts = [], []
    event = Event(lambda: counts.append(len(event.callbacks)))
    first = event.subscribe(heard.append)
    with event.subscribe(lambda value: heard.append(-value)), event.subscribe(heard.append):
        event.emit(1)
        first.remove()
        first.remove()
        event.emit(2)
    event.emit(3)
    assert heard == [1, -1, 1, -2, 2]
    assert counts == [1, 2, 3, 2, 1, 0]


def test_a_subscriber_may_leave_while_it_is_called():
    event, heard = Event(), []
    once = event.subscribe(lambda: once.remove())
    event.subscribe(lambda: heard.append(len(event.callbacks)))
    event.emit()
    assert heard == [1]


def test_a_switch_is_off_until_the_last_request_goes():
    switch = Switch()
    assert switch.on
    first, second = switch.hold_off(), switch.hold_off()
    first.remove()
    first.remove()
    assert not switch.on
    second.remove()
    assert switch.on


def recorded(recording):
    """Each instruction and interrupt with its cycle and registers."""
    executed = recording.take()
    rows = [column.tolist() for column in (executed.cycle, executed["pc"], executed["bc"])]
    return rows, len(executed.pagings), list(executed)


def open_recorder(board):
    recording = Recording(board)
    return lambda: (recorded(recording), recording.close())


def open_tracer(board):
    cpu, seen = board.cpu, []

    def step():
        if not cpu.halted:
            seen.append((cpu.pc, cpu["bc"]))

    held = [
        board.traps.bulk.hold_off(),
        board.traps.skip_waits.hold_off(),
        cpu.tracing.after_step.subscribe(step),
        cpu.on_interrupt.subscribe(lambda: seen.append(cpu.time)),
    ]
    return lambda: (seen, [subscription.remove() for subscription in held])


def observe(plan):
    """`plan` gives each observer, and the frames at which it opens and closes."""
    m, closers, results = started(), {}, {}
    for frame in range(6):
        for number, (observer, opens, closes) in enumerate(plan):
            if frame == opens:
                closers[number] = observer(m.board)
            if frame == closes:
                results[number], _ = closers[number]()
        m.run_frames(1)
    assert m.board.traps.bulk.on
    assert m.board.traps.skip_waits.on
    assert not m.board.cpu.tracing.is_on
    return [results[number] for number in range(len(plan))], m.board.save()


@pytest.mark.parametrize("closing", list(permutations((3, 4, 5))))
def test_recorders_and_tracers_together_get_what_they_get_alone(closing):
    plan = list(zip((open_recorder, open_tracer, open_recorder), (0, 1, 2), closing, strict=True))
    together, state = observe(plan)
    assert together == [observe([one])[0][0] for one in plan]
    assert state == observe([])[1]


def test_a_tracer_that_subscribes_inside_an_instruction_starts_at_the_next():
    m = started(lines("di | ld a,(0xC000) | next: | nop | nop | end: | jr end"))
    cpu, seen = m.board.cpu, []

    def follow(address, value):
        cpu.tracing.before_step.subscribe(lambda: seen.append(cpu.pc))

    m.board.watch.read(follow).add("ram", 0xC000)
    m.run_until("end")
    assert seen == [m.program.symbols["next"], m.program.symbols["next"] + 1]


def test_the_hooks_of_the_board_tell_everyone():
    m = started(
        lines("ld bc,0x6498 | otir | in a,(0xA8) | xor 16 | out (0xA8),a | end: | jr start")
    )
    m.run_until("start")
    board, heard = m.board, {}
    events = {
        "block": board.traps.on_block,
        "paging": board.slots.on_paging,
        "poke": board.slots.on_poke,
        "use": board.ports.on_use,
    }
    for name, event in events.items():
        for copy in 1, 2:
            event.subscribe(lambda *what, key=(name, copy): heard.setdefault(key, []).append(what))
    m.run_until("end")
    board.slots.poke(0xC010, b"abc")
    assert all(heard[name, 1] == heard[name, 2] for name in events)
    assert heard["poke", 1] == [(0xC010, 0xC013)]
    assert heard["paging", 1] == [()]
    assert {step for _, step, _ in heard["block", 1]} == {23}
    assert sum(count for _, _, count in heard["block", 1]) + len(heard["use", 1]) == 100 + 2


def test_wrappers_of_a_port_nest_and_leave_in_any_order():
    board = started().board
    ports, plain = board.ports, board.ports.readers[0x10]
    inner = board.watch.wrap_reader(0x10, lambda read: lambda: read() - 1)
    outer = board.watch.wrap_reader(0x10, lambda read: lambda: read() * 2, quiet=True)
    assert (ports.readers[0x10](), ports.inputs.watched) == (508, {0x10})
    inner.remove()
    assert ports.inputs.watched == set()
    outer.remove()
    assert ports.readers[0x10] is plain
