"""Which values a suspect variable is tried with, and what its three runs then prove."""

from unittest.mock import Mock

from msxbench.analysis.checks.interrupts import variables
from msxbench.analysis.checks.interrupts.variables import Effect, Suspect
from tests.analysis.checks.interrupts.sampling import own_sample
from tests.analysis.checks.running import holds


def trial(what, size=2, sample=None, first=0, second=2, address=0xC000):
    return variables._RaceTrial(sample or Mock(), Suspect(what, first, second, address, size), 1)


def test_the_other_values_are_those_at_which_a_count_carries():
    def others(what, value, left, is_word=True, seen=b""):
        plain = Effect((), seen, bytes.fromhex(left))
        found = trial(what)._other_values(bytes.fromhex(value), plain, is_word)
        return " ".join(one.hex() for one in found)

    carrying = "ff07 0007 9907 0907 3b07 3107"
    holds(others, {
        ("updated", "05", "06"): "00 ff 02", ("updated", "0507", "0607"): "0000 ffff 0202",
        ("written", "0000", "0407", True, b"1"): "0506", ("written", "0000", "0407"): "",
        ("written", "0000", "0407", False, b"1"): "",
        ("read", "0507", "0607"): f"{carrying} 0001", ("read", "0507", "0607", False): carrying,
        ("read", "0507", "0507"): f"{carrying} 0001", ("read", "0507", "0507", False): "",
        ("read", "0507", "0608"): "", ("read", "0507", "0508"): "",
        ("read", "0507", "0707", False): carrying,
        ("read", "01020304", "02020304"): "ffff0304 00000304",
        ("read", "01020304", "01030304"): "ffff0304 00000304",
        ("read", "01020304", "01020304"): "", ("read", "01020304", "02020404"): "",
        ("read", "01020304", "02020305"): "",
    })  # fmt: skip


def test_a_race_is_an_outcome_that_neither_order_has():
    before, after = Effect((1,), b"b", b"B"), Effect((2,), b"a", b"A")

    def is_race(what, *middle, is_taking=False):
        one = trial(what)
        one._run = lambda start, value, point: {0: before, 3: after}[point]
        one._reads_again, one._is_taking, one._report = lambda *_: False, lambda: is_taking, Mock()
        return one._judge({}, b"v", Effect(*middle)) is not None

    holds(is_race, {
        ("read", (1,), b"", b""): False, ("read", (2,), b"", b""): False,
        ("read", (3,), b"", b""): True,
        ("written", (), b"", b""): False, ("written", (), b"v", b""): False,
        ("written", (), b"a", b""): False, ("written", (), b"m", b""): True,
        ("updated", (3,), b"", b"A"): False, ("updated", (1,), b"", b"M"): True,
    })  # fmt: skip
    holds(lambda *middle: is_race("updated", *middle, is_taking=True), {
        ((1,), b"", b"B"): False, ((2,), b"", b"A"): False, ((1,), b"", b"A"): True,
    })  # fmt: skip


def test_nothing_is_proved_if_the_program_takes_another_path_in_either_order():
    effect = Effect((1,), b"", b"")
    for runs in [None, effect], [effect, None]:
        one = trial("read")
        one._run = Mock(side_effect=runs)
        assert one._judge({}, b"", Effect((2,), b"", b"")) is None


def test_a_run_tells_what_each_side_has_seen_and_what_is_left():
    main = "ld a,(count) | ld b,(hl) | ld a,(count+1) | nop"
    sample = own_sample(main, "ld hl,(count) | inc hl | ld (count),hl", "ld hl,x")
    sample.go_to(0)
    one, start = trial("read", sample=sample), sample.twin.save()
    holds(lambda point: one._run(start, b"\xff\x04", point), {
        0: ((0, 5), b"\xff\x04", b"\0\5"), 1: ((255, 5), b"\xff\x04", b"\0\5"),
        3: ((255, 4), b"\xff\x04", b"\0\5"), 9: ((255, 4), b"", b"\xff\x04"),
    })  # fmt: skip


def test_a_byte_goes_by_the_register_that_a_hands_it_to_or_has_it_from():
    def register(main, index):
        return variables._register_of(own_sample(main, "nop", "ld hl,x").trace, index)

    holds(register, {
        ("ld a,(hl) | ld e,a", 0): "e", ("ld a,(hl) | nop | ld e,a", 0): "a",
        ("ld a,c | ld (hl),a", 1): "c", ("ld (hl),a | ld a,c", 0): "a",
        ("ld a,c | nop | ld (hl),a", 2): "a", ("ld a,c | ld (hl),b", 1): "b", ("cp (hl)", 0): "",
    })  # fmt: skip


def test_two_words_side_by_side_are_not_taken_for_one_number():
    sample = own_sample("nop", "ld hl,(count)")
    assert [trial("read", size, sample)._is_word() for size in (2, 4)] == [True, False]


COUNT, LOW, HIGH = "ld hl,(count) | inc hl | ld (count),hl", "ld a,(count)", "ld a,(count+1)"


def suspects(main, tick=COUNT):
    sample = own_sample(main, tick, "ld hl,count | ld de,below")
    return [one[:3] for one in variables._suspects(sample)]


def test_a_copy_of_up_to_four_bytes_is_a_read_in_halves():
    holds(suspects, {"ld bc,4 | ldir": [("read", 1, 2)], "ld bc,5 | ldir": []})


def test_the_other_half_comes_after_the_first_and_whatever_bc_is():
    assert suspects(f"ld bc,9 | {HIGH} | {LOW}") == [("read", 1, 2)]


def test_whole_words_and_bytes_that_the_handler_does_not_read_are_not_written_in_halves():
    holds(suspects, {
        ("ld (count),hl | ld (count+2),hl", "ld hl,(count) | ld hl,(count+2)"): [],
        ("ld (count),a | ld (count+1),a", LOW): [], ("ld (0xD200),a | ld (count),a", LOW): [],
        ("ld (count-1),a | ld (count),a", LOW): [],
    })  # fmt: skip


def test_a_loop_has_come_round_if_it_jumps_back_to_the_second_access_or_before():
    def is_next_turn(way):
        main = f"jr in | again: | {HIGH} | jr idle | in: | {LOW} | {way} again"
        return variables._is_next_turn(own_sample(main, "nop").trace, 1, 3)

    holds(is_next_turn, {"jr": True, "call": False})


def test_only_a_count_in_place_by_the_main_program_is_tried_as_it_carries():
    def tried(main, tick="ld hl,(count)", setup="ld hl,count"):
        sample = own_sample(main, tick, setup)
        sample.is_new = Mock(return_value=False)
        list(variables.carry_races(sample))
        return sample.is_new.call_count

    at_0 = "ld a,0xF7 | out (0xA8),a | ld hl,0"
    holds(tried, {
        "inc (hl)": 1, ("nop", "ld hl,(count) | ld hl,count | inc (hl)"): 0,
        ("inc (hl)", "ld hl,(0)", at_0): 1,
    })  # fmt: skip


def test_an_update_may_be_200_instructions_long_and_at_address_0():
    main = f"ld a,(0) | {'nop | ' * 198} inc a | ld (0),a"
    sample = own_sample(main, "nop", "ld a,0xF7 | out (0xA8),a")
    sample.go_to(0)
    one = trial("updated", 1, sample, second=200, address=0)
    assert one._run(sample.twin.save(), b"\7", -1) == ((7,), b"", b"\x08")


def test_a_report_names_the_address_and_a_line_of_the_handler_that_uses_either_byte():
    sample = own_sample("nop | nop | nop", "nop")
    middle, after = Effect((), b"\5\0", b""), Effect((), b"", b"\5\5")

    def report(offset):
        sample.known.users = {("reads", 0xD200 + offset): sample.trace.where(0)}
        return trial("written", sample=sample, address=0xD200)._report(b"\0\0", middle, after)

    assert report(0).message == (
        "D200h is written a byte at a time with interrupts on, so as it goes from 0000h to 0505h "
        "the handler can read 0005h"
    )
    holds(lambda offset: ", at go" in report(offset).notes[0], {0: True, 1: True, 2: False})
