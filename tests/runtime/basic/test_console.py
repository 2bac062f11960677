"""Text, keys, sound and ports, as the MSX-BASIC reference describes them."""

import pytest

from tests.runtime.basic.rig import finish, loader, mistake, rows, run, values
from tests.runtime.dos.rig import Rig


def test_print_lays_out_numbers_tabs_and_zones():
    m = run(
        """
        1 WIDTH 28:PRINT 1;-2;"A";SPC(2);.5
        2 PRINT "AB";TAB(4);"C";TAB(2);"D"
        3 PRINT "A","B","C"
        4 PRINT "ABCDEFGHIJKLM","N"
        """
    )
    assert rows(m)[:5] == [" 1 -2 A   .5", "AB  CD", "A             B", "C", "ABCDEFGHIJKLM N"]
    assert rows(run('WIDTH 27:PRINT "A","B"'))[:2] == ["A", "B"]


def test_locate_counts_from_0_and_stops_at_the_edge():
    m = run(
        """
        1 WIDTH 28:PRINT "GONE":CLS:LOCATE 3,2:PRINT "A";:LOCATE ,5,1:X=POS(0):Y=CSRLIN
        2 C=PEEK(&HFCA9):LOCATE 99,,0:R=POS(0):S=CSRLIN:LOCATE 0,99:B=CSRLIN:D=PEEK(&HFCA9)
        """
    )
    assert rows(m)[:3] == ["", "", "   A"]
    assert values(m) == {"X": 4, "Y": 5, "C": 1, "R": 27, "S": 5, "B": 23, "D": 0}


def test_function_keys_have_fifteen_characters_and_can_be_shown():
    m = run('KEY 1,"one":KEY 10,STRING$(20,"x"):KEY ON:A=PEEK(&HF3DE):KEY OFF:B=PEEK(&HF3DE)')
    assert m.memory.read(0xF87F, 16) == b"one" + bytes(13)
    assert m.memory.read(0xF87F + 9 * 16, 16) == b"x" * 15 + b"\0"
    assert (values(m)["A"] > 0, values(m)["B"]) == (True, 0)


def typing(text, *pieces):
    m = loader(text)
    for keys in pieces:
        m.run_frames(5)
        assert not m.system.basic.is_over
        Rig(m).type(keys)
    return finish(m)


def test_keys_are_waited_for_and_taken():
    m = typing("A$=INKEY$:B$=INPUT$(2):C$=INKEY$:D$=INPUT$(1)", b"a", b"bcd")
    assert values(m) == {"A$": "", "B$": "ab", "C$": "c", "D$": "d"}


def test_input_prompts_and_converts():
    m = typing('INPUT "N";N:INPUT A$', b"12\r", b" hi \r")
    assert (values(m), rows(m)[0]) == ({"N": 12, "A$": "hi"}, "N? 12")


def test_sticks_and_triggers():
    m = loader("A=STICK(0):B=STICK(2):C=STRIG(0):D=STRIG(4)")
    m.hold("right", "space")
    assert values(finish(m)) == {"A": 3, "B": 0, "C": -1, "D": 0}


def test_time_counts_frames_from_where_it_is_set():
    assert values(run("1 TIME=40000\n2 IF TIME<40003 THEN 2 ELSE A=TIME")) == {"A": 40003}


def test_sound_sets_registers_but_not_the_directions_of_the_ports():
    read = "OUT&HA0,{}:{}=INP(&H1A2)".format
    m = run(f"SOUND 0,255:SOUND 7,&H42:SOUND 13,9:{read(0, 'A')}:{read(7, 'B')}:{read(13, 'C')}")
    assert values(m) == {"A": 255, "B": 0x82, "C": 9}


def test_beep_is_the_bioss():
    loader("BEEP").run_until("BEEP", max_frames=5)


@pytest.mark.parametrize(("arguments", "waits"), [("1", 2), ("6,3", 3), ("4,4", 0)])
def test_wait_ends_when_a_bit_differs_from_the_inverted_ones(arguments, waits):
    m, answers = loader(f"WAIT &H10,{arguments}"), [2, 2, 3, 7]
    m.replace_port(0x10, read=lambda: answers.pop(0))
    finish(m)
    assert len(answers) == 3 - waits


@pytest.mark.parametrize(
    ("statement", "least", "most"),
    [
        ('KEY 0,""', 1, 10),
        ("A$=INPUT$(256)", 1, 255),
        ("A=STICK(3)", 0, 2),
        ("A=STRIG(5)", 0, 4),
        ("SOUND 14,0", 0, 13),
    ],
)
def test_numbers_have_their_ranges(statement, least, most):
    assert mistake(statement).startswith(f"expected a number from {least} to {most}, not ")
