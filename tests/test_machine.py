"""The public face of `Machine`."""

import copy
import gc
import os
import signal
import weakref

import numpy as np
import pytest

from msxbench import ContractError, Machine, MsxbenchError, RunError
from msxbench.errors import UsageError
from msxbench.replay import Replay
from tests.folders import refusal
from tests.sources import build, lines, machine

# Each frame: counts, keeps keyboard row 8, and writes the count into the picture as it is drawn.
COUNTER = lines(
    """ld hl,0 | ld (frames),hl | ld hl,0x2004 | call 0x53
    loop: | ei | halt | ld hl,(frames) | inc hl | ld (frames),hl
    ld a,8 | call 0x141 | ld (row),a
    ld bc,1200 | wait: | dec bc | ld a,b | or c | jr nz,wait
    ld a,l | ld hl,0x2004 | call 0x4D | jr loop
    never: | ret
    table: | db 1,2,3
    ram | frames: | ds 2 | row: | ds 1 | endram"""
)


@pytest.fixture
def m():
    counter = machine(COUNTER)
    counter.run_until("loop")
    return counter


def test_memory_is_reached_by_address_slice_and_symbol(m):
    m.memory["frames":"row"] = [0x34, 0x12]
    m.memory["row"] = -1
    assert (m.memory[0xC000], m.memory.word("frames")) == (0x34, 0x1234)
    assert m.memory[0xC000:0xC003] == b"\x34\x12\xff"
    assert m.memory.read("table", 3) == b"\1\2\3"
    assert len(bytes(m.memory)) == 0x10000


def test_a_new_machine_shows_its_cartridge_and_keeps_what_is_put_in_ram():
    m = machine(COUNTER)
    m.memory[0xD000] = 7
    assert (m.cycles, m.memory[0x4000:0x4002]) == (0, b"AB")
    m.run_frames(10)
    assert m.memory[0xD000] == 7


@pytest.mark.parametrize(
    ("place", "value", "error", "message"),
    [
        ("frame", 0, KeyError, "did you mean 'frames'"),
        (0x10000, 0, IndexError, "outside"),
        (-1, 0, IndexError, "outside"),
        ("row", 256, ValueError, "does not fit"),
        ("table", 0, UsageError, "in ROM"),
        (slice(0xC000, 0xC002), b"abc", ValueError, "do not fill"),
    ],
)
def test_a_wrong_write_is_refused(m, place, value, error, message):
    with pytest.raises(error, match=message):
        m.memory[place] = value


def test_vram_is_read_and_written(m):
    m.vram[0x1B00:0x1B04] = [9, 20, 4, 15]
    assert bytes(m.vram)[0x1B00:0x1B02] == bytes([9, 20])
    assert (m.sprites[0].x, m.sprites[0].y, m.sprites[0].color) == (20, 10, 15)


def test_keys_are_held_released_and_tapped(m):
    m.hold("left", "UP")
    m.release("left")
    m.run_frames(2)
    assert m.memory["row"] == 0xFF ^ 0x20
    m.tap("space")
    assert m.held == {"up"}
    with pytest.raises(KeyError, match="did you mean 'space'"):
        m.hold("spcae")


def test_a_replay_gives_the_keys_of_each_frame(m):
    m.play(Replay({20: {"space"}, 22: set()}, 30))
    m.run_until(lambda m: m.memory["row"] == 0xFE)
    assert m.frame == 21


def test_a_run_that_does_not_reach_its_goal_ends_with_an_error(m):
    start = m.frame
    with pytest.raises(RunError, match="'never' was not reached in 30 frames"):
        m.run_until("never", max_frames=30)
    assert m.frame == start + 30


@pytest.mark.parametrize(
    ("before", "after", "model"), [(1, 3, "msx1"), (2, 0, "msx2"), (3, 2, "msx2")]
)
def test_a_snapshot_goes_on_the_same_in_this_machine_and_another(before, after, model):
    m, other = machine(COUNTER, model=model), machine(COUNTER, model=model)
    m.run_frames(5 + before)
    saved, picture = m.snapshot(), m.screen()
    m.run_frames(after)
    expected = m.snapshot()
    for each in m, other:
        each.restore(saved)
        assert np.array_equal(each.screen(), picture)
        each.run_frames(after)
        assert each.snapshot() == expected


def test_a_part_of_a_frame_is_refused_before_anything_happens(m):
    before = m.snapshot()
    for run in (lambda: m.run_until(0xD000, 2.5)), (lambda: m.tap("space", frames=2.5)):
        with pytest.raises(ValueError, match="whole"):
            run()
    assert m.snapshot() == before


def test_looking_changes_nothing():
    looked_at, left_alone = machine(COUNTER), machine(COUNTER)
    for _ in range(8):
        looked_at.run_frames(1)
        _ = looked_at.screen(), looked_at.sprites, bytes(looked_at.vram), bytes(looked_at.memory)
    left_alone.run_frames(8)
    assert looked_at.snapshot() == left_alone.snapshot()


def test_a_snapshot_of_another_program_or_a_damaged_one_changes_nothing(m):
    before = m.snapshot()
    with pytest.raises(MsxbenchError, match="another build of test"):
        m.restore(machine("        jr start").snapshot())
    damaged = copy.deepcopy(machine(COUNTER).snapshot())
    damaged.state["ppi"]["port_c"] = 999
    with pytest.raises(MsxbenchError, match="damaged"):
        m.restore(damaged)
    assert m.snapshot() == before


def test_a_dropped_machine_is_freed_even_if_a_watch_refers_to_it():
    def make():
        m = machine(COUNTER)
        m.board.watch.port_write(0x98, lambda value: m.cycles < 0)
        m.run_frames(5)
        return weakref.ref(m.board.cpu.core)

    core = make()
    gc.collect()
    assert core() is None


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
def test_ctrl_c_in_a_port_handler_loses_nothing():
    m, reference = machine(COUNTER), machine(COUNTER)
    m.run_frames(10)
    interrupted = m.board.watch.port_write(0x98, lambda _: signal.raise_signal(signal.SIGINT))
    with interrupted, pytest.raises(KeyboardInterrupt):
        m.run_frames(10)
    reference.advance(cycle=m.cycles)
    assert m.snapshot() == reference.snapshot()


@pytest.mark.slow
def test_a_bundled_game_runs_by_name():
    m = Machine("shooter", hz=50)
    m.run_frames(60)
    assert m.screen().shape == (192, 256, 3)
    assert len(np.unique(m.screen().reshape(-1, 3), axis=0)) > 3


def test_recording_sound_leaves_a_listener_whole(m):
    sound = m.listen()
    recorded = m.record_sound(3)
    m.run_frames(3)
    assert len(sound.take()) > 1.8 * len(recorded) > 0


def test_every_observer_hears_each_frame_and_any_can_stop_the_run(m):
    first, frames = m.frame, []
    m.system.on_frame_end.subscribe(lambda: m.frame == first + 3)
    m.system.on_frame_end.subscribe(lambda: frames.append(m.frame - first))
    assert m.advance(first + 9)
    assert frames == [1, 2, 3]
    assert m.system.at_frame_start
    assert not m.advance(cycle=m.cycles + 100)
    assert not m.system.at_frame_start


def test_a_replay_lets_go_of_the_keys_at_its_end_and_then_leaves_them_alone(m):
    m.play(Replay({m.frame: "space"}, m.frame + 2))
    held = []
    m.system.on_frame_end.subscribe(lambda: held.append(set(m.held)))
    m.run_frames(3)
    m.hold("left")
    m.run_frames(1)
    assert held == [{"space"}, {"space"}, set(), {"left"}]


def test_each_public_member_has_a_docstring():
    public = [name for name in vars(Machine) if not name.startswith("_")]
    assert [name for name in public if not getattr(Machine, name).__doc__] == []


def test_a_goal_may_be_met_at_once_or_in_the_last_frame(m):
    start = m.frame
    m.run_frames(0)
    m.run_until(lambda m: True)
    m.run_frames()
    m.run_until(lambda m: m.frame == start + 3, max_frames=2)
    assert repr(m) == f"<Machine msx1 with test, at frame {start + 3}>"
    assert "the condition was not met in 2 frames" in refusal(m.run_until, lambda m: False, 2)
    assert "D000h was not reached in 1 frames" in refusal(m.run_until, 0xD000, 1)
    assert m.frame == start + 6
    assert refusal(m.run_frames, -1) == "a number of frames is whole and not negative, unlike -1"


def test_from_its_goal_a_run_goes_round_again(m):
    m.run_until("loop")
    assert (m.registers.pc, m.memory.word("frames")) == (m.program.symbols["loop"], 1)


def test_a_tap_holds_keys_for_some_frames_and_runs_as_many_without(m):
    held = []
    m.system.on_frame_end.subscribe(lambda: held.append(" ".join(sorted(m.held))))
    m.held = "up"
    m.tap("a", frames=2)
    m.release()
    m.run_frames()
    assert held == ["a up", "a up", "up", "up", ""]


def test_a_reset_starts_again_with_the_replay_and_the_sram(tmp_path):
    m = machine("        jr start", "ascii16-sram", sram=b"\7" * 0x800)
    Replay({0: "a"}, 9).write(tmp_path / "keys")
    m.play(tmp_path / "keys")
    events, sound = [], m.listen()
    m.on_snapshot.subscribe(events.append)
    m.on_restore.subscribe(events.append)
    m.run_frames(2)
    before = m.snapshot()
    m.reset()
    assert (events[0], len(events), m.frame, len(sound.take())) == (before, 2, 0, 0)
    m.run_frames(1)
    assert (m.held, m.sram) == ({"a"}, b"\7" * 0x800)
    assert refusal(m.load_sram, b"1").startswith("1 bytes of SRAM do not fit: ")


def test_after_a_call_the_screen_shows_vram_as_it_is(m, tmp_path):
    m.run_frames(3)
    saved, finished = m.snapshot(), m.screen()
    for go_on in (lambda: m.restore(saved)), (lambda: m.advance(cycle=m.cycles + 1)):
        m.call(0x56, hl=0x2000, bc=32, a=0x99)  # FILVRM makes all characters light red
        assert not np.array_equal(m.screen(), finished)
        go_on()
        assert np.array_equal(m.screen(), finished)
    m.screenshot(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_contracts_can_be_switched_between_calls():
    m = machine(" ret\n; clobbers: none\nspoil: inc b\n ret\nread: ld a,(0xD000)\n ret")
    made = []
    m.on_routine.subscribe(made.append)
    assert [m.routine("read")] == made
    assert m.call("read", memory={0xD000: 5}).a == 5
    m.contracts = True
    for call in (lambda: m.call("spoil")), m.routine("spoil"):
        with pytest.raises(ContractError):
            call()
    m.contracts = False
    assert m.call("spoil", b=1).b == 2


def test_a_dos_program_may_not_end_in_time():
    m = Machine(build(lines("org 0x100 | jr $")), model="msx1")
    assert "the program has not ended in 3 frames" in refusal(m.run_to_exit, 3)
    assert (m.frame, m.exit_code, m.output) == (3, None, "")


def test_observers_hear_of_a_new_machine_and_of_each_run(monkeypatch):
    heard = []
    monkeypatch.setattr("msxbench.machine.on_new_machine", [heard.append])
    m = machine(COUNTER)
    m.system.on_run.subscribe(lambda: heard.append("run"))
    m.run_frames(2)
    assert heard == [m, "run"]


def test_bare_code_can_be_called_but_not_run():
    m = Machine(build(lines("org 0xC000 | nine: | ld a,9 | ret")))
    assert m.call("nine").a == 9
    assert "its routines can be called but it cannot be run" in refusal(m.run_frames)


def test_a_run_goes_on_past_a_watch_that_is_not_its_goal(m):
    m.board.watch.port_write(0x98, lambda value: True)
    m.run_until("loop")
    assert m.registers.pc == m.program.symbols["loop"]


def test_a_restored_machine_drops_the_sound_so_far(m):
    saved, sound = m.snapshot(), m.listen()
    m.run_frames(3)
    m.restore(saved)
    m.run_frames(1)
    assert 0 < len(sound.take()) < 2 * 44_100 / 60
    sound.close()
    m.record_sound(1)
    assert m._open_sounds() == []


def test_a_replay_of_a_lone_file_says_where_its_stack_was():
    program = build(lines("bload go | go: | ld (0xC100),sp | jr $"))
    for stack in "drive", None:
        m, keys = Machine(program, model="msx1"), Replay(length=9)
        keys.identify(m.identity | {"stack": stack})
        m.play(keys)
        for _ in range(2):
            m.run_frames(6)
            assert (m.memory.word(0xC100) == 0xDB91) == bool(stack)
            m.reset()
