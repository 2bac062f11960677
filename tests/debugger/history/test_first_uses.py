"""A reload skips the past that a change cannot have touched, and ends as a full replay does."""

import random

import pytest

from msxbench import Machine
from msxbench.debugger import Session
from msxbench.debugger.history import first_uses, playhead
from msxbench.hardware.device import NEVER

# Each key uses a part of the ROM in its own way, and leaves the result in RAM or VRAM.
SOURCE = """
        org 4000h
        db "AB"
        dw start
        ds 12
start:  ld a,8
        call 0141h
        ld (0C000h),a
        ld hl,0C000h
        bit 0,(hl)
        call z,run
        ld a,(0C000h)
        and 10h
        call z,copy
        ld a,(0C000h)
        and 20h
        call z,send
        ld a,(0C000h)
        and 80h
        call z,far
        halt
        jr start
copy:   ld hl,copied
        ld de,0C100h
        ld bc,300
        ldir
        ret
send:   ld hl,sent
        ld bc,0C898h
        otir
        ret
far:    ld a,3
        ld (6800h),a
        ld a,(6000h)
        ld (0C002h),a
        ret
copied: ds 150,1
        db {copied}
        ds 149,1
sent:   ds 100,2
        db {sent}
        ds 99,2
unused: db {unused}
        ds {gap}
run:    ld a,(0C001h)
        add a,{run}
        ld (0C001h),a
        ret
        ds 0A000h-$
        db {far}
        ds 0C000h-$
"""
VALUES = {"run": 1, "copied": 1, "sent": 1, "far": 1, "unused": 1, "gap": 0}
KEYS = {"run": "space", "copied": "left", "sent": "up", "far": "right"}
OPTIONS = {"model": "msx1", "mapper": "ascii8"}


pytestmark = pytest.mark.usefixtures("dense")


class Game:
    def __init__(self, folder):
        self.path, self.values = folder / "game.asm", dict(VALUES)
        self.path.write_text(SOURCE.format(**self.values))
        self.session = Session(self.path, **OPTIONS)

    def play(self, frames, *keys):
        for _ in range(frames):
            self.session.run_frame(keys, picture=False)

    def reload(self, **values):
        """Returns the frame from which it was replayed."""
        self.values |= values
        self.path.write_text(SOURCE.format(**self.values))
        replayed, replay = [], playhead.Playhead.record

        def record(head, *arguments, **options):
            replayed.append(head.vdp.frame)
            return replay(head, *arguments, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(playhead.Playhead, "record", record)
            self.session.reload()
        plain = Machine(self.path, **OPTIONS)
        plain.play(self.session.keys_so_far())
        plain.run_frames(self.session.machine.frame)
        assert self.session.machine.system.save() == plain.system.save()
        return replayed[0] if replayed else 0


@pytest.fixture
def game(tmp_path):
    return Game(tmp_path)


def reading(build):
    """A machine whose ROM is watched. It reads 4100h, then 6101h, each after a `halt`."""
    code = (
        "jr on| ds 4080h-$|on: ei| halt| ld a,(4100h)| halt| ld a,(6101h)| halt| jr $-1| ds 6200h-$"
    )
    system = Machine(build(code), model="msx1").system
    return system, first_uses.FirstUses(system)


def changed(system, offset, data=b"\x99"):
    medium = system.setup.medium
    rom = medium.rom[:offset] + data + medium.rom[offset + len(data) :]
    return system.setup._replace(medium=medium._replace(rom=rom))


def test_each_byte_is_noted_once_when_it_is_first_read(build):
    system, uses = reading(build)
    system.run(20)
    header, first, second = (uses.alike_until(changed(system, at)) for at in (0, 0x100, 0x2101))
    assert header < first < second < first + 2 * 59_736
    for at in 0xFF, 0x101, 0x2100, 0x2102:
        assert uses.alike_until(changed(system, at)) == NEVER
    assert len(uses._uses) == len({use.start for use in uses._uses})
    assert uses.alike_until(system.setup._replace(hz=50)) == 0
    assert uses.alike_until(changed(system, 0x300, b"\xed\x57")) == 0  # ld a,i
    others = len(system.on_run.callbacks) - 1
    uses.close()
    assert uses.alike_until(system.setup) == 0
    assert len(system.on_run.callbacks) == others


def test_nothing_is_noted_once_it_is_closed(build):
    system, uses = reading(build)
    uses.close()
    system.run(5)
    assert uses._uses == []


def test_after_many_uses_data_goes_by_blocks_and_code_still_by_bytes(build, monkeypatch):
    monkeypatch.setattr(first_uses, "EXACT_USES", 0)
    system, uses = reading(build)
    system.run(20)
    is_used = [
        uses.alike_until(changed(system, at)) < NEVER for at in (0x20FF, 0x2100, 0x213F, 0x2140)
    ]
    assert is_used == [False, True, True, False]
    assert uses._uses[0].stop - uses._uses[0].start == 64
    assert (0x80, 0x81) in {use[1:] for use in uses._uses}


def test_uses_from_a_cycle_on_are_forgotten_or_not_taken_over_and_are_noted_anew(build):
    system, uses = reading(build)
    start = system.save()
    system.run(20)
    whole, cycle = list(uses._uses), uses.alike_until(changed(system, 0x2101))
    earlier = [use for use in whole if use.cycle < cycle]
    other, heir = reading(build)
    heir.take_over(uses, cycle)
    uses.forget_from(cycle)
    system.load(start)
    for its_system, its_uses in (system, uses), (other, heir):
        assert its_uses._uses == earlier
        its_system.run(20)
        assert [use[1:] for use in its_uses._uses] == [use[1:] for use in whole]


@pytest.mark.parametrize("part", KEYS)
def test_it_goes_on_from_just_before_the_first_use(game, part):
    game.play(40)
    game.play(20, KEYS[part])
    assert game.reload(**{part: 7}) == 36
    assert game.reload(unused=7) in range(48, 60)
    assert game.reload(**{part: 8}) == 36
    game.session.go_to_frame(10)
    assert game.session.machine.frame == 10


def test_moving_code_changes_the_call_of_it(game):
    game.play(40)
    assert game.reload(gap=1) < 12


def test_an_instruction_that_is_added_where_there_is_room_moves_nothing_that_was_used(game):
    game.play(40)
    game.play(2, "space")
    assert game.reload(run="1\n inc a") == 36


def test_only_a_cartridge_that_is_watched_from_power_on_can_keep_its_past(game):
    game.play(14)
    game.session.machine.run_frames(1)
    assert game.session.first_frame == 15
    assert game.session._timeline._uses is None
    game.session.reload()
    assert game.session.machine.frame == 15


def test_a_past_that_is_kept_has_each_keyframe_before_the_change(game):
    game.play(20)
    game.reload(unused=7)
    keyframes = game.session._timeline.history.keyframes
    assert [keyframe.frame for keyframe in keyframes] == [0, 6, 12, 18]
    game.session.go_to_frame(18)
    game.session.assign("b", 1)
    game.play(2)
    assert game.reload(unused=8) == 12


def test_after_a_rewind_a_byte_can_be_used_sooner(game):
    game.play(50)
    game.play(2, "space")
    game.session.go_to_frame(20)
    game.play(40, "space")
    assert game.reload(run=7) == 18


def test_edits_of_memory_are_not_kept(game):
    game.play(20)
    game.session.assign("byte(0C800h)", 5)
    game.play(20)
    assert game.reload(unused=7) == 18


def test_a_run_behind_the_sessions_back_does_not_hide_a_use(game):
    game.play(20)
    machine = game.session.machine
    state = machine.system.save()
    machine.run_frames(40)
    machine.hold("space")
    machine.run_frames(2)
    machine.system.load(state)
    game.play(30, "space")
    assert game.reload(run=7) == 0


def test_with_the_checks_on_it_plays_from_power_on(game):
    game.play(14)
    game.session.stop_on_findings = True
    game.path.write_text(SOURCE.format(**VALUES | {"unused": 7}))
    assert list(game.session.reloading()) == [0]
    assert game.session.stop_on_findings
    game.session.go_to_frame(13)
    assert all(keyframe.observers for keyframe in game.session._timeline.history.keyframes[1:])


def test_the_share_that_is_done_counts_from_where_it_goes_on(game, monkeypatch):
    monkeypatch.setattr("msxbench.debugger.session.RELOAD_STRIDE", 2)
    game.play(14)
    game.play(2, "space")
    game.path.write_text(SOURCE.format(**VALUES | {"run": 7}))
    old = game.session._timeline._uses
    assert list(game.session.reloading()) == [0, 0.5]
    assert (game.session.first_frame, old._is_complete) == (0, False)


def test_it_works_after_a_reset(game):
    game.play(10, "space")
    game.session.reset()
    game.play(40, "up")
    assert game.reload(run=7) == 36


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_keys_and_rewinds_end_as_from_power_on(game, seed, monkeypatch):
    monkeypatch.setattr(first_uses, "EXACT_USES", seed % 2 * first_uses.EXACT_USES)
    chance = random.Random(seed)
    for _ in range(6):
        game.play(chance.randrange(5, 20))
        game.play(chance.randrange(3), chance.choice(list(KEYS.values())))
        game.play(chance.randrange(10))
        if chance.random() < 0.3:
            game.session.go_to_frame(chance.randrange(game.session.machine.frame))
        else:
            game.reload(**{chance.choice(list(VALUES)): chance.randrange(256)})
