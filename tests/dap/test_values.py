"""What the views of variables and breakpoints are told, at the limits of each rule."""

import pytest

from msxbench.dap import variables
from msxbench.dap.breakpoints import Wishes
from msxbench.dap.variables import Values
from msxbench.dap.wire import Arguments
from msxbench.debugger import Session
from msxbench.errors import UsageError
from tests.debugger.game import SOURCE, run_to


@pytest.fixture(scope="module")
def session():
    return run_to(Session(SOURCE, model="msx1"), "inner2")


def shown(session, container, **fields):
    found = Values(session).variables(Arguments({"variablesReference": container, **fields}))
    return {variable["name"]: variable for variable in found["variables"]}


def test_the_scopes():
    scopes = variables.scopes()["scopes"]
    assert [(s["variablesReference"], s["expensive"]) for s in scopes] == [
        (number, False) for number in range(1, 8)
    ]
    assert (scopes[0]["name"], scopes[0]["presentationHint"]) == ("Registers", "registers")


def test_the_entries_of_each_scope(session):
    stack = shown(session, variables.STACK)
    assert list(stack) == [f"sp+{n}" for n in range(0, 32, 2)]
    assert stack["sp+2"]["evaluateName"] == "word(0xeffc)"
    assert list(shown(session, variables.PSG)) == [f"R#{n}" for n in range(16)]
    assert shown(session, variables.REGISTERS)["interrupts"] == {
        "name": "interrupts",
        "value": "on, mode 1",
        "variablesReference": 0,
        "presentationHint": {"attributes": ["readOnly"]},
    }
    assert not shown(session, variables.FLAGS, filter="indexed")
    assert not shown(session, variables.ARRAYS, filter="named")
    assert list(shown(session, variables.ARRAYS)) == ["[0]"]
    for container in variables.ARRAYS - 1, variables.ARRAYS + len(session.variables()):
        with pytest.raises(UsageError, match="there is no variablesReference"):
            shown(session, container)


def test_what_can_be_opened_as_memory_or_as_an_array(session):
    describe = Values(session).describe
    cases = {"0": "0x0000", "65535": "0xFFFF", "65536": None, "-1": None, "b": None, "sp": "0xEFFA"}
    assert {text: describe(text).get("memoryReference") for text in cases} == cases
    assert describe("ticks")["variablesReference"] == 0
    assert describe("copy")["indexedVariables"] == 40


def test_what_a_data_breakpoint_would_watch(session):
    def info(name, **fields):
        return Values(session).data_breakpoint_info(Arguments({"name": name, **fields}))

    assert info("ticks", bytes=0x20000) == {
        "dataId": "memory:131072:ticks",
        "description": "ticks (131072 bytes)",
        "accessTypes": ["write", "read", "readWrite"],
        "canPersist": True,
    }
    cases = {"ticks": "memory:2:ticks", "ticks+1": "memory:1:0xc002", "port(98h)": "port:1:0x98"}
    assert {name: info(name)["dataId"] for name in cases} == cases
    with pytest.raises(UsageError, match="from 0 to 131072"):
        info("ticks", bytes=0x20001)


def test_an_instruction_breakpoint_needs_an_address_of_the_z80(session):
    cases = {"0": True, "0xFFFF": True, "-1": False, "0x10000": False, "vram:0": False}
    wishes, wanted = Wishes(print), [{"instructionReference": text} for text in cases]
    found = wishes.replace(session, "instruction breakpoint", Arguments({"breakpoints": wanted}))[
        "breakpoints"
    ]
    assert [point["verified"] for point in found] == list(cases.values())
    assert [point["id"] for point in found] == [1, 2, 3, 4, 5]
    assert {point["message"] for point in found[2:]} == {"the Z80 has no such address"}
    wishes.replace(session, "instruction breakpoint", Arguments({}))
    assert session.breakpoints == []


def test_a_page_of_variables_starts_within_32_bits(session):
    assert shown(session, variables.FLAGS, start=2**32) == {}
    with pytest.raises(UsageError, match="'start' must be from 0 to 4294967296"):
        shown(session, variables.FLAGS, start=2**32 + 1)


def test_the_stack_ends_with_memory_and_the_v9938_has_47_registers():
    session = Session(SOURCE, model="msx2")
    session.assign("sp", 0xFFFB)
    assert list(shown(session, variables.STACK)) == ["sp+0", "sp+2"]
    assert list(shown(session, variables.VDP))[-1] == "R#46"


def test_each_array_opens_as_its_own_bytes_a_page_at_a_time(session):
    number = Values(session).describe("buffer")["variablesReference"]
    page = shown(session, number, start=3, count=2)
    assert [each["evaluateName"] for each in page.values()] == ["[0xc030]", "[0xc031]"]


def test_a_data_breakpoint_needs_a_name(session):
    with pytest.raises(UsageError, match="'name' is missing"):
        Values(session).data_breakpoint_info(Arguments({}))
