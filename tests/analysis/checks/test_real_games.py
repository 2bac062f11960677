"""What real games taught the checks: what is no mistake, and what is only one."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks import check

IDLE = "idle: ei\n halt\n jr idle\n"


@pytest.fixture
def findings(tmp_path):
    def play(source, frames=6):
        path = tmp_path / "game.asm"
        path.write_text(" cartridge start\n" + source)
        return check(Machine(path), frames, machines=[]).findings

    return play


def summary(found):
    return [(one.name, one.span and one.span.text.strip(), one.is_note) for one in found]


@pytest.mark.parametrize(("name", "is_note"), [("seed", True), ("lives", False)])
def test_noise_is_right_only_as_a_seed(findings, name, is_note):
    source = f" ram\nfirst:\n{name}: ds 1\n endram\nstart: ld a,({name})\n add a,a\n{IDLE}"
    (found,) = findings(source)
    assert found.is_note == is_note
    assert found.message.startswith(f"nothing has written {name} (C000h)")


def test_unwritten_variables_that_are_sent_in_a_row_are_one_finding(findings):
    source = " ram\none: ds 1\ntwo: ds 1\n endram\nstart: di\n ld a,(one)\n out (98h),a\n"
    (found,) = findings(source + f" ds 8,0\n ld a,(two)\n out (98h),a\n{IDLE}")
    assert len(found.others) == 1


def test_a_pop_is_not_blamed_for_what_was_pushed(findings):
    source = " ram\nflags: ds 1\n endram\nstart: ld a,(flags)\n push af\n ld b,0\nslow: nop\n"
    found = findings(source + f" djnz slow\n pop af\n or a\n jr z,idle\n{IDLE}")
    assert summary(found) == [("uninitialised-read", "start: ld a,(flags)", False)]


@pytest.mark.parametrize(("after", "is_note"), [("buffer_colours", True), ("enemies", False)])
def test_a_buffer_may_be_borrowed_with_its_relative(findings, after, is_note):
    source = f" ram\nbuffer: ds 32\n{after}: ds 32\n endram\nstart: ld hl,0\n ld de,buffer\n"
    found = findings(source + f" ld bc,48\n ldir\n{IDLE}")
    assert summary(found) == [("overrun", "ldir", is_note)]


@pytest.mark.parametrize(("count", "is_found"), [(8, False), (9, True), (20, False)])
def test_a_variable_that_is_an_equ_reaches_to_the_next(findings, count, is_found):
    source = "shots equ 0C000h\nlives equ shots+8\nscore equ 0C040h\nstart: ld (lives),a\n"
    source += (
        f" ld (score),a\n ld hl,shots\n ld b,{count}\nclear: ld (hl),0\n inc hl\n djnz clear\n"
    )
    message = (
        "a loop goes past the end of shots, which has 8 bytes: at offset 8 it overwrites lives"
    )
    assert [one.message for one in findings(source + IDLE)] == [message] * is_found


def test_a_race_with_the_joystick_scan_is_found_as_the_program_starts(findings):
    source = "start: ei\n nop\n ld a,8\n out (0A0h),a\n in a,(0A2h)\n"
    assert summary(findings(source + IDLE)) == [("interrupt-race", "in a,(0A2h)", False)]


def test_a_torn_word_has_the_name_that_the_source_gives_it(findings):
    source = "JIFFY equ 0FC9Eh\nstart: ei\n ld a,(JIFFY)\n ld l,a\n ld a,(JIFFY+1)\n ld h,a\n"
    (found,) = findings(source + " ld (0C000h),hl\n jr start\n")
    assert found.message.startswith("JIFFY is read a byte at a time")


FLAG = " ram\nflag: ds 1\n endram\nstart: xor a\n ld (flag),a\n ei\nloop: halt\n"
TEST = " ld a,(flag)\n or a\n"


def test_a_long_loop_can_freeze(findings):
    work = " call work\n"
    source = FLAG + work + TEST + f" jr z,loop\n{IDLE}work:" + " nop\n" * 60 + " ret\n"
    assert summary(findings(source, 30)) == [("freeze", "ld a,(flag)", False)]


@pytest.mark.parametrize(
    "body",
    [
        TEST + " call nz,play\n jr loop\n",
        TEST + " jr z,skip\n call play\nskip: jr loop\n",
        " call tune\n jr loop\ntune:" + TEST + " ret z\n",
    ],
)
def test_a_finished_demo_may_ask_whether_a_tune_is_playing(findings, body):
    assert findings(FLAG + body + "play: inc hl\n ret\n", 30) == []


def test_a_handler_that_turns_interrupts_on_is_one_finding(findings):
    write = " xor a\n out (99h),a\n ld a,87h\n out (99h),a\n ld b,60\n djnz $\n"
    source = "start: di\n ld a,0C3h\n ld (0FD9Fh),a\n ld hl,tick\n ld (0FDA0h),hl\n"
    (found,) = findings(source + IDLE + "tick: ei\n" + write * 2 + " ret\n")
    assert (found.name, len(found.others)) == ("vdp-latch", 1)


@pytest.mark.slow
@pytest.mark.needs("sdcc")
def test_a_string_of_c_is_whole_although_its_listing_ends_in_digits(tmp_path):
    source = 'const char text[] = "GAME OVER: PRESS SPACE";\nvoid main(void) { for (;;); }\n'
    (tmp_path / "game.c").write_text(source)
    assert Machine(tmp_path / "game.c").program.extents["text"].size == 23


def test_a_routine_that_takes_many_frames_is_held_to_its_header(findings):
    source = f"start: ei\n call slow\n{IDLE}; clobbers: af, b\nslow: ld b,5\n.wait: halt\n"
    found = findings(source + " djnz .wait\n inc d\n ret\n", 12)
    assert summary(found) == [("contract", "inc d", False)]


def test_a_loop_is_judged_although_another_pointer_goes_on_for_long(findings):
    source = " ram\nshots: ds 8\nlives: ds 1\nmap: ds 600\n endram\nstart: di\n ld hl,shots\n"
    source += " ld b,9\nclear: ld (hl),0\n inc hl\n djnz clear\n ld hl,map\n ld bc,600\n"
    source += "fill: ld (hl),c\n inc hl\n dec bc\n ld a,b\n or c\n jr nz,fill\n"
    assert summary(findings(source + IDLE)) == [("overrun", "clear: ld (hl),0", False)]


@pytest.mark.parametrize(("count", "is_note"), [(256, True), (250, False)])
def test_a_round_number_of_bytes_may_be_read_from_a_shorter_table(findings, count, is_note):
    source = f"start: ld hl,font\n ld de,0C000h\n ld bc,{count}\n ldir\n{IDLE}"
    source += "font:" + " db 1,2,3,4\n" * 50 + "ships:" + " db 5,6,7,8\n" * 50
    assert summary(findings(source)) == [("overrun", "ldir", is_note)]


def test_two_copies_that_each_go_one_too_far_are_two_findings(findings):
    source = " ram\nshots: ds 8\nlives: ds 1\nmap: ds 9\nscore: ds 2\n endram\nstart: ld hl,0\n"
    source += " ld de,shots\n ld bc,9\n ldir\n ld de,map\n ld bc,10\n ldir\n"
    assert [one.name for one in findings(source + IDLE)] == ["overrun"] * 2


def test_noise_from_where_the_rom_should_be_is_a_wrong_bank(findings):
    source = "start: ld hl,pointers\n ld de,0C000h\n ld bc,2\n ldir\n ei\n halt\n ld hl,(0C000h)\n"
    source += f" ld a,(hl)\n add a,a\n{IDLE}pointers: dw far\n ds 4000h\nfar: db 1\n"
    assert summary(findings(source)) == [("wrong-bank", "ld a,(hl)", False)]
