import pytest
from hypothesis import given
from hypothesis import strategies as st

from msxbench.debugger import Session
from msxbench.debugger.expressions import contents_text, number_text
from msxbench.errors import UsageError
from tests.debugger.game import run_to


@pytest.fixture(scope="module")
def stopped(game):
    session = run_to(Session(game, model="msx1"), "count", "[turns] == 5")
    for name, value in {"b": 0xFE, "ix": 0xC000, "ticks": 0x1234, "carry": 1, "de'": 9}.items():
        session.assign(name, value)
    return session


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("B", 0xFE),
        ("signed(b)", -2),
        ("hl", 0xC000),
        ("de'", 9),
        ("carry", 1),
        ("CF && z == zero", 1),
        ("&hFF &b", 0xFE),
        ("turns", 0xC000),
        ("[turns] + (turns) + (hl) + byte(hl) + (0C000h)", 25),
        ("(ix+1) + (ticks+1)", 0x46),
        ("(b+1)*2", 510),
        ("(moves - turns) * 2", 6),
        ("word(ticks) == {ticks} && high {ticks} == 12h", 1),
        ("vram(1805h)", 5),
        ("0x10 + $10 + #10 + 10h + %11 + 0b11 + 11b + 'A'", 138),
        ("b & 3 == 2", 1),
        ("not carry or b > 255", 0),
        ("$ == pc", 1),
        ("JIFFY", 0xFC9E),
        ("signed(7Fh) + signed(word(ticks))", 0x7F + 0x1234),
        ("signed(81h) + signed(1)", -126),
        ("(text+1)", ord("x")),
        ("(ENASLT) == [24h]", 1),
        ("(ENASLT+1)", 0x25),
        ("+" + " " * 398 + "1", 1),
    ],
)
def test_value(stopped, text, value):
    assert stopped.evaluate(text) == value


def test_addresses_from_registers_wrap_round(session):
    session.assign("ix", 0xFFFF)
    assert session.evaluate("(ix+2)") == session.machine.memory[1]
    assert session.evaluate("word(ix) >> 8") == session.machine.memory[0]


def test_a_local_label_is_found_from_inside_its_routine(session, game):
    session.hold("right")
    assert run_to(session, "wait2").evaluate(".wait") == game.symbols["slow.wait"]


def test_show_gives_a_variables_contents(stopped):
    shown = [stopped.show(text) for text in ("ticks", "b", "copy")]
    assert shown == ["0x1234 (4660)", "0xFE (254, -2)", "78 " * 16 + "..."]


@pytest.mark.parametrize(
    ("target", "value", "message"),
    [("a", 256, "does not fit"), ("a+1", 0, "is no register"), ("[text]", 0, "in ROM")],
)
def test_a_wrong_assignment_is_refused(stopped, target, value, message):
    with pytest.raises(UsageError, match=message):
        stopped.assign(target, value)


@pytest.mark.parametrize(
    "text", ["", "__import__('os')", "hl.real", "[-1]", "1/0", "(" * 300, "1+" * 5000 + "1", "1 2"]
)
def test_nonsense_is_an_error(stopped, text):
    with pytest.raises(UsageError):
        stopped.evaluate(text)


@given(st.lists(st.sampled_from([*"[](){}+-*/%<>=!&|'.$# 0179h", "hl", "word(", "turns"])))
def test_any_text_has_a_value_or_a_usage_error(stopped, parts):
    try:
        assert isinstance(stopped.evaluate("".join(parts)), int)
    except UsageError as error:
        assert str(error)


def test_numbers_as_text():
    cases = {(-1, 0): "-1", (0, 0): "0x00 (0)", (255, 0): "0xFF (255)", (256, 0): "0x0100 (256)"}
    cases |= {(127, 1): "0x7F (127)", (128, 1): "0x80 (128, -128)", (128, 2): "0x0080 (128)"}
    assert {case: number_text(*case) for case in cases} == cases
    assert [contents_text(b"\1\2"), contents_text(b"\1\2\12")] == ["0x0201 (513)", "01 02 0A"]
    assert contents_text(bytes(16)) == "00 " * 15 + "00"
    assert contents_text(bytes(17)) == "00 " * 16 + "..."


def test_a_flag_is_one_bit_of_f(small):
    session = small("jr $")
    for name, bit in {"sf": 0x80, "zf": 0x40, "hf": 0x10, "pf": 4, "nf": 2, "cf": 1}.items():
        for before, value, after in (0x28, 1, 0x28 | bit), (0xFF, 0, 0xFF - bit):
            session.assign("f", before)
            session.assign(name, value)
            assert (session.evaluate("f"), session.evaluate(name)) == (after, value)
    assert session.show("cf") == "0x00 (0)"


def test_bytes_and_words_have_their_limits(small):
    session = small("jr $")
    session.assign("{0C000h}", -0x8000)
    assert (session.evaluate("signed({0C000h})"), session.show("200")) == (-0x8000, "0xC8 (200)")
    session.assign("[0C000h]", -2)
    assert session.evaluate("signed([0C000h])") == -2
    for target, value, what in ("[0C000h]", 256, "a byte"), ("{0C000h}", 65536, "a word"):
        with pytest.raises(UsageError, match=f"{value} does not fit in {what}"):
            session.assign(target, value)


def test_the_programs_own_names_come_before_flags_and_counters(small):
    session = small("jr $|frame equ 70|carry equ 80|page equ 4000h")
    assert [session.evaluate(text) for text in ("frame", "carry", "(page+1)")] == [70, 80, ord("B")]


def test_what_is_a_variable_and_how_large(small):
    code = (
        "jr $| disp 0C100h|code: nop| ent| ram 8000h|low_: ds 2|mid equ low_+1| endram| ram 0C800h|"
    )
    code += "row: ds 5|part equ row+1| endram|"
    code += "first equ 0C000h|rom equ 0BFFFh|top equ 0FFFFh|far equ 10000h"
    session = small(code)
    assert session.variables() == [
        ("low_", 0x8000, 2),
        ("first", 0xC000, 1),
        ("row", 0xC800, 5),
        ("part", 0xC801, 1),
    ]
    names = session.names()
    assert names.variable("top") == ("top", 0xFFFF, 1)
    assert not any(map(names.variable, ("rom", "far", "code", "mid", "start")))
