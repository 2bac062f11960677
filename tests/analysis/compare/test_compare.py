import subprocess
from pathlib import Path

import pytest
from PIL import Image

from msxbench import Machine
from msxbench.cli import main

GAME = """\
        cartridge start
        ram
        ds {gap}
x:      ds 1
beat:   ds 1
link:   ds 2
        endram
start:  call 006Fh
        xor a
        ld (x),a
        ld (beat),a
        ld hl,x
        ld (link),hl
        ld bc,{boot}
        call delay
        di
        ld a,0C3h
        ld (0FD9Fh),a
        ld hl,music
        ld (0FDA0h),hl
        ei
loop:   halt
        ld bc,{work}
        call delay
        ld a,(x)
        cp 10
        jr nz,move
        add a,{jump}
move:   inc a
        ld (x),a
        ld hl,1800h
        ld e,a
        ld d,0
        add hl,de
        ld a,'A'
        call 004Dh
        jr loop
delay:  dec bc
        ld a,b
        or c
        jr nz,delay
        ret
music:  push af
        ld hl,beat
        inc (hl)
        ld a,(hl)
        cp 12
        ld e,a
        jr nz,play
        ld e,{note}
play:   xor a
        call 0093h
        ld e,15
        ld a,8
        call 0093h
        ld e,0BEh
        ld a,7
        call 0093h
        pop af
        ret
unused: ld a,{spare}
        ret
"""
USUAL = {"gap": 1, "boot": 1, "work": 1, "jump": 0, "note": 12, "spare": 0}


def write(name, **changes):
    Path(name).write_text(GAME.format(**USUAL | changes))


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def compare(old, new, *words):
        for name, changes in ("old.asm", old), ("new.asm", new):
            if isinstance(changes, dict):
                write(name, **changes)
        sides = [s if isinstance(s, str) else n for s, n in ((old, "old.asm"), (new, "new.asm"))]
        status = main(["compare", *sides, "--frames", "20", "--model", "msx1", *words])
        return status, "".join(capsys.readouterr())

    return compare


def test_moved_variables_and_less_work_are_the_same(compare):
    status, text = compare({"work": 20}, {"gap": 300, "spare": 1})
    assert status == 0
    assert "The same: picture and sound agree in all 20 frames." in text
    assert "new.asm:61: unused: ld a,1" in text
    assert "  delay  " in text
    assert not Path("compared").exists()


def test_an_earlier_start_is_the_same(compare):
    status, text = compare({"boot": 6000}, {})
    assert (status, "3 frames sooner" in text) == (0, True)


def test_drawing_earlier_in_the_frame_is_the_same(compare):
    status, text = compare({"work": 1000}, {})
    assert (status, "the beam meets" in text) == (0, True)


@pytest.mark.slow
def test_dropped_frames_do_not_part_the_music_from_the_game(compare):
    status, text = compare({"work": 2500}, {}, "--frames", "60")
    assert (status, "drops fewer frames" in text) == (0, True)
    status, text = compare({}, {"work": 2500})
    assert (status, "drops more frames" in text) == (1, True)


@pytest.mark.parametrize("work", [1, pytest.param(2500, marks=pytest.mark.slow)])
def test_a_difference_names_its_variable_and_lines(compare, work):
    status, text = compare({"work": work}, {"jump": 1, "gap": 9}, "--frames", "60")
    assert status == 1
    assert "go another way is x," in text
    assert "old: 11, written by move+1 (old.asm:30)" in text
    assert "by move+1 (new.asm:30)" in text
    assert Path("compared/difference.png").exists()
    machine = Machine("new.asm")
    machine.play("compared/new.replay")
    machine.run_frames(machine.replay.length)
    assert machine.memory["x"] in (12, 13)


@pytest.mark.parametrize("work", [1, pytest.param(2500, marks=pytest.mark.slow)])
def test_one_note_is_a_difference(compare, work):
    status, text = compare({"work": work}, {"note": 13}, "--frames", "60")
    assert status == 1
    assert "PSG A tone period was 12, and is 13" in text
    assert "ld e,13" in text


def test_both_get_the_same_numbers_from_r(compare):
    for name, work in ("one.asm", 1), ("two.asm", 2):
        Path(name).write_text(GAME.format(**USUAL | {"work": work}).replace("ld a,'A'", "ld a,r"))
    status, text = compare("one.asm", "two.asm")
    assert (status, "the same random numbers" in text) == (0, True)


def test_a_note_in_a_long_job_is_a_difference(compare):
    beep = "ld e,9\n ld a,8\n call 0093h\n ld e,{}\n xor a\n call 0093h\n ld bc,9000\n call delay"
    for name, note in ("one.asm", 50), ("two.asm", 51):
        job = beep.format(note) + "\n ld e,0\n ld a,8\n call 0093h"
        Path(name).write_text(GAME.format(**USUAL).replace("ld (link),hl", job))
    status, text = compare("one.asm", "two.asm")
    assert (status, "was 50, and is 51" in text) == (1, True)


@pytest.mark.parametrize(
    "work", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (1000, 2500))]
)
def test_one_pixel_in_one_frame_is_a_difference(compare, work):
    """Character 255 is shown once. The new build sets a dot of it while x is 7."""
    dot = "ld a,255|ld hl,1900h|call 004Dh|ld a,(x)|cp 7|ld a,0|jr nz,dot|ld a,{}\ndot: ld hl,7F8h"
    for name, cycles, bits in ("one.asm", work, 0), ("two.asm", 1, 1):
        draw = dot.format(bits).replace("|", "\n ") + "\n call 004Dh\n jr loop"
        Path(name).write_text(GAME.format(**USUAL | {"work": cycles}).replace("jr loop", draw))
    status, text = compare("one.asm", "two.asm", "--frames", "40")
    assert status == 1
    assert Image.open("compared/difference.png").convert("RGB").getpixel((7, 64)) == (255, 0, 255)
    if work == 1:  # otherwise the beam has also met the letters at another stage
        assert "picture: 1 pixel, at (7, 64)" in text


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


@pytest.mark.slow
@pytest.mark.needs("git")
def test_a_revision_runs_no_filter_hook_or_step(compare):
    write("new.asm")
    Path(".gitattributes").write_text("*.asm filter=mark\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "first")
    Path("msxbench.toml").write_text('source = "new.asm"\n[[steps]]\nrun = "echo > stepped"\n')
    git("add", ".")
    git("commit", "-m", "second")
    Path("msxbench.toml").unlink()
    git("config", "filter.mark.smudge", "echo > filtered")
    status, text = compare("HEAD~", {"jump": 1})
    assert (status, "(HEAD~:new.asm:30)" in text) == (1, True)
    status, text = compare("HEAD", {})
    assert (status, "none has run" in text, "add --trust" in text) == (1, True, True)
    assert not Path("filtered").exists()
    assert "no file, folder or git revision" in compare("nowhere", {})[1]
