"""The callers that an error names."""

import pytest

from msxbench import Machine, RunError
from tests.sources import cartridge, lines


def notes_of(text):
    with pytest.raises(RunError) as raised:
        Machine(cartridge(lines(f"jr $ | {text}")), contracts=False).call("outer", max_cycles=5000)
    return [note.split()[2] for note in raised.value.diagnostics[0].notes if "called from" in note]


def test_a_return_address_that_comes_back_into_the_stack_is_no_caller():
    helper = "helper: | call leaf | ret | leaf: | ret"
    assert notes_of(f"outer: | call helper | dec sp | dec sp | jr $ | {helper}") == []
    frame = "ld hl,-4 | add hl,sp | ld sp,hl"
    text = f"outer: | call helper | {frame} | call stuck | stuck: | jr $ | {helper}"
    assert notes_of(text) == ["outer+8"]


@pytest.mark.parametrize(
    "way", ["jp stuck", "ld hl,stuck | jp (hl)", "ld hl,stuck | push hl | ret"]
)
def test_a_call_that_is_under_way_is_named_though_its_caller_leads_there_too(way):
    assert notes_of(f"outer: | call helper | stuck: | jr stuck | helper: | {way}") == ["outer"]


def test_a_caller_that_goes_on_to_the_same_routine_is_still_named():
    text = "outer: | call helper | jp stuck | helper: | call stuck | ret | stuck: | jr stuck"
    assert notes_of(text) == ["helper", "outer"]
