"""Mistakes about interrupts, planted in the shooter and reached by playing it."""

import shutil
from pathlib import Path

import pytest

import asm
from msxbench import Machine
from msxbench.analysis.checks import check
from tests.analysis.checks.interrupts.cases import CLOBBER, FREEZE, RACE
from tests.sources import lines

SHOOTER = Path(asm.__file__).parent / "games" / "shooter"
HOOK = "di | ld a,0xC3 | ld (0xFD9F),a | ld hl,tick | ld (0xFDA0),hl | ei"
MODE_2 = (
    "di | ld hl,0xE000 | ld de,0xE001 | ld bc,256 | ld (hl),0xE2 | ldir | ld a,0xC3 | "
    "ld (0xE2E2),a | ld hl,tick | ld (0xE2E3),hl | ld a,0xE0 | ld i,a | im 2 | ei"
)
SLOW = "ld bc,2000 | slow: | dec bc | ld a,b | or c | jr nz,slow"
# The finding, what is added as play begins, to each frame of play, and as the handler.
PLANTED = {
    "a sprite from the handler": (RACE, HOOK, SLOW, "ld hl,0x1B7C | ld a,209 | jp 0x4D"),
    "a clock read in halves": (
        RACE,
        f"ld hl,0 | ld (clock),hl | {HOOK}",
        f"{SLOW} | ld a,(clock) | ld l,a | ld a,(clock+1) | ld h,a | ld (seen),hl",
        "ld hl,(clock) | inc hl | ld (clock),hl | ret",
    ),
    "a handler that changes IX": (
        CLOBBER,
        MODE_2,
        SLOW,
        "ld ix,clock | ld (ix+0),1 | jp 0x38",
    ),
    "a wait for a handler that is not hooked": (
        FREEZE,
        "xor a | ld (clock),a",
        "wait: | ld a,(clock) | or a | jr z,wait",
        "ld a,1 | ld (clock),a | ret",
    ),
}


def shooter_with(folder, at_start, each_frame, handler):
    shutil.copytree(SHOOTER, folder / "game")
    main = folder / "game" / "main.asm"
    text = main.read_text().replace("\nplay:\n", f"\n{lines(at_start)}\nplay:\n")
    call = "        call play_frame\n"
    text = text.replace(call, f"{lines(each_frame)}\n{call}")
    added = f"tick: | {handler} | ram | clock: | ds 2 | seen: | ds 2 | endram"
    main.write_text(f"{text}\n{lines(added)}\n")
    return Machine(main)


@pytest.mark.slow
@pytest.mark.parametrize("name", PLANTED)
def test_a_mistake_planted_in_the_shooter_is_found(name, tmp_path):
    expected, *additions = PLANTED[name]
    errors = check(shooter_with(tmp_path, *additions), frames=400, machines=()).errors
    assert expected in [finding.name for finding in errors], list(map(str, errors))
