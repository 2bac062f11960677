"""A board with a program in it: starting, running, copying, and Ctrl-C."""

import hashlib
import signal
import threading
from types import SimpleNamespace

import pytest

from msxbench import Machine, Program, RunError
from msxbench.program import Location
from msxbench.replay import Replay
from msxbench.runtime import system as module
from msxbench.runtime.signals import ctrl_c_after_spawning, ctrl_c_between_instructions
from tests.runtime.basic.rig import bload, loader
from tests.runtime.dos.rig import with_disk
from tests.sources import build, lines, machine

LOOP = b"\x18\xfe"
IDLE = b"AB\x10\x40".ljust(16, b"\0") + LOOP


def shown(m):
    return " ".join(m.places.locate(page * 0x4000).chip for page in range(4))


@pytest.mark.parametrize(
    ("program", "pages"),
    [
        (Program(IDLE.ljust(0x4000)), "bios cartridge ram ram"),
        (Program(IDLE.ljust(0x4001)), "bios cartridge cartridge ram"),
        (Program(b"AB\x10\x80".ljust(0x4000)), "bios bios cartridge ram"),
        (Program(IDLE, mapper="ascii8"), "bios cartridge cartridge ram"),
        (Program(LOOP, name="a.com"), "ram ram ram ram"),
        (Program(bload(0x8000, LOOP)), "bios bios ram ram"),
        (build(lines("org 3FFFh | nop")), "ram bios ram ram"),
        (build(lines("org 3FFFh | jr $")), "ram ram ram ram"),
        (build(lines("org 4000h | nop")), "bios ram ram ram"),
    ],
    ids=range(9),
)
def test_before_and_after_the_start_memory_looks_as_it_will_to_the_program(program, pages):
    m = Machine(program, model="msx1")
    assert shown(m) == pages
    m.system.start()
    assert (shown(m), m.system.started, m.system.waiting) == (pages, True, False)


def test_a_file_is_in_memory_up_to_its_last_byte_before_the_start():
    m = Machine(bload(0xFFFD, b"abc"), model="msx1")
    assert m.memory[0xFFFD:] == b"abc"


@pytest.mark.parametrize("program", [Program(bload(0xC000, LOOP)), Program(LOOP, name="a.com")])
def test_what_a_test_puts_over_the_program_stays_unless_the_bios_is_foreign(program):
    m = Machine(program, model="msx1")
    entry, foreign = m.setup.medium.entry, m.setup.firmware._replace(is_builtin=False)
    for system, byte in (m.system, 0), (module.System(m.setup._replace(firmware=foreign)), 0x18):
        system.board.slots.poke(entry, b"\0")
        system.start()
        cpu = system.board.cpu
        assert (cpu.pc, cpu.memory[entry], cpu.interrupts_enabled) == (entry, byte, True)


def test_a_file_that_returns_comes_to_where_basic_would_be():
    m = Machine(bload(0xC000, LOOP))
    m.system.start()
    assert m.memory.word(m.registers.sp) == m.places.address_of("no_basic")


def test_a_bios_that_never_starts_the_program_is_given_up(monkeypatch):
    monkeypatch.setattr(module, "LONGEST_BOOT", 2)
    m = Machine(IDLE)
    m.board.watch.execute(lambda at: m.board.cpu.__setitem__("pc", 0xC000)).add("bios", 0)
    m.memory.write(0xC000, LOOP)
    with pytest.raises(RunError, match="the BIOS never started the program"):
        m.system.start()
    assert m.frame == 2


def test_a_snapshot_from_before_the_start_can_be_started_again():
    m = Machine(IDLE)
    before = m.snapshot()
    for _ in range(2):
        m.system.start()
        assert m.registers.pc == 0x4010
        m.restore(before)
        assert not m.system.started


def test_the_identity_names_the_program_and_the_machine():
    m = Machine(Program(LOOP, name="a.com"), model="msx1", hz=50, slot="2-1", arguments="x")
    assert m.identity == {
        "rom": "a.com",
        "sha1": hashlib.sha1(LOOP).hexdigest(),
        "model": "msx1",
        "hz": 50,
        "mapper": "plain",
        "slot": "2-1",
        "bios": "built-in",
        "bios_sha1": hashlib.sha1(m.board.parts.bios).hexdigest(),
        "args": "x",
    }
    assert not {"args", "stack"} & Machine(IDLE).identity.keys()


def test_a_state_keeps_whether_the_stack_is_that_of_a_drive():
    m = Machine(bload(0xC000, LOOP))
    low = m.system.save()
    m.system.use_low_stack(False)
    assert "stack" not in m.identity and "low_stack" not in m.system.save()
    m.system.load(low)
    assert m.identity["stack"] == "drive"
    cartridge = Machine(IDLE)
    cartridge.system.use_low_stack(True)
    assert "stack" not in cartridge.identity


def test_a_run_is_cut_only_where_keys_change_and_before_the_frame_to_draw():
    system, cuts = Machine(IDLE).system, []
    board = system.board
    system.on_keys.subscribe(
        lambda: cuts.append((board.vdp.frame, board.keys, board.vdp.record_picture))
    )
    assert system.run(9, keys=Replay({2: "a"}, 4), picture=True) is False
    system.run(10, picture=True)
    system.run(12, picture=True)
    system.run(13)
    assert cuts == [
        (0, set(), False),
        (2, {"a"}, False),
        (4, set(), False),
        (8, set(), True),
        (9, set(), True),
        (10, set(), False),
        (11, set(), True),
        (12, set(), False),
    ]


def test_a_run_that_stops_at_once_presses_no_key_and_stays_at_the_frames_start():
    system = Machine(IDLE).system
    assert system.at_frame_start
    assert system.run(5, interruptions=[1]) is False and system.board.cpu.time == 0
    with (
        system.board.watch.execute(lambda at: True).add("bios", 0),
        system.board.watch.execute(lambda at: True).add("ram", 0),
    ):
        assert system.run(5, keys=Replay({0: "a"}, 4)) is True
    assert (system.board.keys, system.at_frame_start) == (set(), True)
    system.run(cycle=100)
    assert not system.at_frame_start
    system.run(1)
    assert system.at_frame_start


def test_copies_and_their_copies_are_announced_and_observers_are_saved():
    system, copies, loaded = Machine(IDLE).system, [], []
    system.run(2)
    system.on_copy.subscribe(copies.append)
    first = system.copy()
    assert copies == [first] and first.save() == system.save()
    assert [first.copy()] == copies[1:]
    system.saved_observers["mine"] = SimpleNamespace(save=lambda: {"n": 1}, load=loaded.append)
    system.load(system.save())
    system.load(first.save())
    assert loaded == [{"n": 1}, None]


def test_sram_goes_into_the_cartridge():
    sram = bytes(range(256)) * 32
    assert machine(" ret", "ascii8-sram", sram=sram).sram == sram


def test_a_loaders_entry_is_the_first_code_that_it_calls_or_where_it_waits():
    waiting = Location("bios", 2, 0x4601)
    files = {"A": bload(0xC000, LOOP)}
    assert loader('BLOAD"A",R', files).system.loaders_entry.address == 0xC000
    assert loader("END").system.loaders_entry == loader("GOTO 5").system.loaders_entry == waiting
    assert with_disk({"A.COM": LOOP}).system.loaders_entry is None
    assert Machine(IDLE).system.loaders_entry is None


def press():
    signal.raise_signal(signal.SIGINT)


def test_ctrl_c_stops_the_cpu_and_is_raised_afterwards():
    stops = []
    cpu = SimpleNamespace(stop=lambda: stops.append(1))
    with pytest.raises(KeyboardInterrupt), ctrl_c_between_instructions(cpu, True) as presses:
        press()
        assert len(presses) == len(stops) == 1
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with ctrl_c_between_instructions(cpu, True):
        assert signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with ctrl_c_between_instructions(cpu, False):
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_waits_until_processes_are_started():
    reached = []
    with pytest.raises(KeyboardInterrupt), ctrl_c_after_spawning():
        press()
        reached.append(True)
    with ctrl_c_after_spawning():
        if hasattr(signal, "pthread_sigmask"):
            assert signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, [])
    assert reached and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_another_thread_leaves_ctrl_c_alone():
    def work():
        with ctrl_c_after_spawning(), ctrl_c_between_instructions(None, True):
            done.append(signal.getsignal(signal.SIGINT))

    done, thread = [], threading.Thread(target=work)
    thread.start()
    thread.join()
    assert done == [signal.default_int_handler]


def test_a_program_for_ram_is_entered_by_a_jump_of_five_cycles_and_one_fetch():
    cartridge, file = Machine(IDLE), Machine(bload(0xC000, LOOP))
    cartridge.system.start()
    file.system.start()
    assert (file.cycles - cartridge.cycles, file.registers.r - cartridge.registers.r) == (5, 1)


def test_once_started_a_cartridge_runs_through_its_first_instruction_unwatched():
    m = Machine(IDLE)
    m.run_frames(10)
    before = m.board.cpu.disturbances
    m.run_frames(1)
    assert m.board.cpu.disturbances - before < 10


def test_a_cartridge_may_start_in_its_second_bank():
    m = Machine(b"AB\x10\x60".ljust(0x2010) + LOOP.ljust(0x1FF0))
    m.system.start()
    assert m.registers.pc == 0x6010


def test_a_foreign_bios_starts_at_the_vertical_sync_as_in_openmsx():
    setup = Machine(IDLE).setup
    foreign = setup._replace(firmware=setup.firmware._replace(is_builtin=False))
    assert [module.System(one).board.parts[-1] for one in (setup, foreign)] == [False, True]


def test_a_run_says_that_an_observer_of_frames_has_stopped_it():
    system = Machine(IDLE).system
    system.on_frame_end.subscribe(lambda: system.board.vdp.frame == 2)
    assert (system.run(5), system.board.vdp.frame) == (True, 2)


def test_a_loader_that_has_called_nothing_waits_in_the_main_rom():
    assert loader("DEFUSR=&H41:A=USR(0)").system.loaders_entry == Location("bios", 2, 0x4601)


def test_bare_code_is_cut_at_the_end_of_memory():
    m = Machine(IDLE, model="msx1")
    medium = m.setup.medium._replace(kind="bare", loads=((0xFFFE, b"abc"),))
    assert module.System(m.setup._replace(medium=medium)).board.cpu.memory[0xFFFE:] == b"ab"
