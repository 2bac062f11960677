"""Variables of C, in a program that is assembled and then told its types."""

import copy

import pytest

from msxbench.dap.variables import VARIABLES, Values
from msxbench.dap.wire import Arguments
from msxbench.datatypes import BYTE, CField, CType, Declarations
from msxbench.debugger import Session
from msxbench.debugger.c_values import locals_of, text_of
from msxbench.errors import UsageError

INT = CType("int", 2, signed=True)
FOE = CType("struct", 3, fields={"x": CField(0, BYTE), "y": CField(1, INT)})
TYPES = {
    "score": INT,
    "n": BYTE,
    "ratio": CType("float", 4),
    "foes": CType("array", 3 * 20, target=FOE),
    "star": CType("pointer", 2, target=FOE),
    "any": CType("pointer", 2),
    "move.calls": BYTE,
    "b": BYTE,
    "page2": CType("array", 1, target=BYTE),
    "table": CType("array", 6, target=FOE),
}
CODE = """ld sp,0E000h| ld hl,1234| push hl| call move| call other| call 0141h|done: jr $|\
move: push ix| ld ix,0| add ix,sp|.body: pop ix| ret|\
other: call ___sdcc_enter_ix|.body: pop ix| ret|\
___sdcc_enter_ix: pop hl| push ix| ld ix,0| add ix,sp| jp (hl)|\
table: db 1,2,0,3,4,0|\
 ram|score: ds 2|n: ds 1|ratio: ds 4|foes: ds 60|star: ds 2|any: ds 2|\
move.calls: ds 1|b: ds 1| endram|\
 ram 8000h|page2: ds 1| endram|\
_score equ score"""


class Declared(Declarations):
    def __init__(self):
        super().__init__()
        self.locals = {name: {"arg": CField(4, INT)} for name in ("move", "other", "start", "gone")}

    def type_of(self, name):
        return TYPES.get(name)


@pytest.fixture
def session(build):
    program = copy.copy(build(CODE))
    program.declarations = Declared()
    session = Session(program, model="msx1")
    run_to(session, "move.body")
    values = {"score": -2, "n": 2, "foes[2].y": 300, "foes[16].x": 7, "star": "foes + 3"}
    for name, value in (values | {"ratio": "1.5", "calls": 9, "foes[1].x": 0}).items():
        session.assign(name, value)
    return session


def run_to(session, place):
    point = session.break_at(place)
    session.resume()
    session.remove(point)


def test_a_variable_stands_for_its_value_unless_an_address_belongs_there(session):
    for text, value in {
        "score + 1": -1,
        "foes[n].y + foes[16].x + foes[0x10].x": 314,
        "star[1].y": 300,
        "star->x": 0,
        "table[1].y": 4,
        "table[0].y": 2,
        "move.calls + 1": 10,
        "arg + move.arg": 2468,
        "calls + move.calls": 18,
        "foes": 0xC007,
        "foes[2]": 0xC00D,
        "[score]": 0xFE,
        "word(foes[2].y)": 300,
        "hl + _score": 1234 + 0xC000,
    }.items():
        assert session.evaluate(text) == value, text


def test_values_are_shown_as_c_writes_them(session):
    session.assign("star->y", 5)
    shown = [session.show(text) for text in ("ratio", "foes[1]", "table", "table[0].x")]
    assert shown == ["1.5", "{x: 0, y: 5}", "[{x: 1, y: 2}, {x: 3, y: 4}]", "1"]
    assert session.names().typed("table[1]").rom == b"\3\4\0"
    assert text_of([True] * 16) == "[" + "true, " * 15 + "true]"
    assert text_of([0.1] * 17) == "[" + "0.1, " * 16 + "...]"
    session.assign("ratio", "n + 1")
    assert session.show("ratio") == "3"


def test_what_can_follow_a_name_and_where_it_is(session):
    names = session.names()
    steps = [names.typed(text).steps for text in ("star", "any", "foes[0]", "table", "n")]
    assert steps == [["->x", "->y"], [], [".x", ".y"], ["[0]", "[1]"], []]
    assert names.variable("foes[2].y") == ("foes[2].y", 0xC00E, 2)
    assert names.address("foes[2].y + 1") == 0xC00F
    assert names.variable("table") is names.typed("n + 1") is None
    assert [variable.name for variable in session.variables()] == ["page2", *list(TYPES)[:7]]
    assert names.variable("page2[0]") == ("page2[0]", 0x8000, 1)
    assert names.typed("b") is None  # that is the register
    assert names.address("start+1") == 0x4011


@pytest.mark.parametrize(
    ("text", "message"),
    [("foes[ratio].x", "'ratio' has no value here"), ("star.x", "'star' is no structure")],
)
def test_a_wrong_path_is_refused(session, text, message):
    with pytest.raises(UsageError, match=message):
        session.evaluate(text)


def test_locals_are_known_once_ix_is_set(session):
    assert session.names().locals() == ["move.arg"]
    assert locals_of(session.machine.system, "gone") == {}
    session.step_back_instruction()
    assert session.names().locals() == []
    for place, expected in ("other", []), ("other.body", ["other.arg"]), ("done", []):
        run_to(session, place)
        assert session.names().locals() == expected
    session.go_to_frame(0)
    run_to(session, "start+7")
    assert session.names().locals() == []


def test_a_condition_on_a_local_that_is_gone_says_so(session):
    point = session.break_at("move.body", "arg == 1")
    session.assign("pc", "move")
    with pytest.raises(UsageError, match="'arg' has no value here; it may be kept in a register"):
        point.formula(session.machine.system)


def test_code_without_source_is_stepped_through_like_the_bios(session):
    places = session.machine.places
    assert [session.lines.is_foreign(places.locate(at)) for at in (0x4010, 0x5000)] == [False, True]


def test_an_editor_opens_a_structure_part_by_part(session):

    def opened(number):
        found = Values(session).variables(Arguments({"variablesReference": number}))
        return {variable.pop("name"): variable for variable in found["variables"]}

    found = opened(VARIABLES)
    assert found["arg"] == {
        "evaluateName": "move.arg",
        "value": "1234",
        "type": "int16_t",
        "variablesReference": 0,
        "memoryReference": "0xDFFE",
    }
    assert opened(VARIABLES) == found
    foes = opened(found["foes"]["variablesReference"])
    assert opened(foes["[2]"]["variablesReference"])["y"]["value"] == "300"
    assert opened(found["star"]["variablesReference"])["x"]["evaluateName"] == "star->x"
    last = max(each["variablesReference"] for each in foes.values())
    with pytest.raises(UsageError, match="there is no variablesReference"):
        opened(last + 1)
