"""Which bits of RAM are unwritten, and which bytes are watched for that."""

from msxbench import Machine
from msxbench.analysis.checks.memory.ram import UnwrittenRam
from msxbench.hardware.memory.banks import WATCH_READ
from tests.analysis.checks.running import checker_of, holds, machine_for, part
from tests.sources import build, lines


def started(text="di | jr $"):
    machine = machine_for(text)
    checker = checker_of([UnwrittenRam], machine)
    machine.advance(3, picture=False)
    return machine, checker.checks[0]


def is_watched(machine, address):
    return bool(machine.board.slots.marks[address] & WATCH_READ)


def test_the_bios_has_written_its_stack_and_its_work_area():
    machine, ram = started("di | jr $")
    sp = machine.registers.sp
    assert [ram.bits(at) for at in (sp - 128, sp - 1, sp, sp + 127)] == [0xFF, 0xFF, 0, 0]
    assert not any(map(ram.bits, range(0xF380, 0x10000)))
    machine.memory[0xDFFF:0xE001] = b"\xff\xff"
    assert [ram.bits(at) for at in range(0xDFFE, 0xE002)] == [0xFF, 0, 0, 0xFF]


def test_which_bytes_are_unwritten_goes_into_a_snapshot():
    machine, ram = started("xor a | ld (0xC000),a | ld hl,0xC001 | set 0,(hl)")
    ram.set_bits(0xC001, 0xFE)
    state = ram.save()
    assert (state["started"], sorted(state["banks"])) == (True, ["6", "7"])
    assert state["banks"]["6"] == b"\0\xfe".ljust(0x2000, b"\xff")
    assert [ram.was_written(at) for at in (0xC000, 0xC001, 0xC002)] == [True, False, False]
    ram.load(None)
    assert (ram.save(), ram.bits(0xC002)) == ({"started": False, "banks": {}}, 0)
    assert not is_watched(machine, 0xC002)
    ram.load(state)
    assert ram.save() == state and is_watched(machine, 0xC002)


def test_written_bytes_lose_their_watch_after_64_needless_calls():
    def still(turns, access):
        machine, _ = started(f"di | ld hl,0xC000 | ld (hl),a | {f'{access} | ' * turns} jr $")
        return is_watched(machine, 0xC000)

    holds(still, {
        (63, "ld a,(hl)"): True, (64, "ld a,(hl)"): False,
        (63, "ld (hl),a"): True, (64, "ld (hl),a"): False,
    })  # fmt: skip


def test_what_python_or_a_loader_has_put_there_before_the_start_is_written():
    machine = machine_for("di | jr $")
    with checker_of([UnwrittenRam], machine) as checker:
        machine.memory[0xDFFF:0xE001] = b"\xff\xff"
        machine.advance(3, picture=False)
        ram = part(checker, UnwrittenRam)
        assert [ram.bits(at) for at in range(0xDFFE, 0xE002)] == [0xFF, 0, 0, 0xFF]
    text = "org 0xC000-7 | db 0xFE | dw start,last,start | start: | jr $ | last: | db 255"
    machine = Machine(build(lines(text)))
    with checker_of([UnwrittenRam], machine) as checker:
        machine.advance(8, picture=False)
        assert [part(checker, UnwrittenRam).bits(at) for at in (0xC002, 0xC003)] == [0, 0xFF]


def test_the_count_of_needless_calls_begins_again_and_garbage_brings_the_watch_back():
    forget = "ld (hl),a | " * 65
    machine, ram = started(f"di | ld hl,0xC000 | {forget} inc hl | {forget[12:]} jr $")
    assert [is_watched(machine, at) for at in (0xC000, 0xC001)] == [False, True]
    ram.set_bits(0xC000, 0)
    assert not is_watched(machine, 0xC000)
    machine.memory[0xC005] = 0
    ram._mark(machine.board.slots.windows[6])
    ram.set_bits(0xC005, 0x10)
    assert (is_watched(machine, 0xC005), ram.bits(0xC005), ram.bits(0x4000)) == (True, 0x10, 0)
