"""tools/plant_bugs.py, on a game whose every place for a bug is known."""

import pytest

from tools.plant_bugs import plant
from tools.planting.subject import Subject

GAME = """\
        cartridge start
        ram
shots:  ds 8
lives:  ds 1
        endram
start:  ld hl,shots
        ld b,8
.clear: ld (hl),0{}
        inc hl
        djnz .clear
idle:   ei
        halt
        jr idle
"""


@pytest.mark.parametrize(("comment", "outcome"), [("", "error"), (" ; check: ignore", "missed")])
def test_a_planted_bug_is_counted_as_found_only_if_it_is(tmp_path, comment, outcome):
    path = tmp_path / "game.asm"
    path.write_text(GAME.format(comment))
    assert plant(Subject(str(path), 12), "overrun", 3, 0) == {outcome: 1}
    assert path.read_text() == GAME.format(comment)


def test_a_bug_in_a_bundled_game_is_not_replaced_by_the_released_build():
    subject = Subject("breakout", 3)
    line = next(one.placed.span[:2] for one in subject.reached)
    program = subject.build({line: subject.text(line) + "\n nop"})
    assert subject.start(program).program is program
