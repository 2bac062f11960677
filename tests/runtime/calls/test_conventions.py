"""Where arguments and results go, as the manuals of SDCC and z88dk have it."""

import pytest

from msxbench.datatypes import VOID, CType, Signature
from msxbench.errors import UsageError
from msxbench.runtime.calls.conventions import frame_of


def layout(convention, sizes, result=VOID, **options):
    """Each size is a number's, or if negative a structure's. Registers are lowest byte first."""
    kinds = [CType("int" if size > 0 else "struct", abs(size)) for size in sizes]
    parameters = {f"p{number}": kind for number, kind in enumerate(kinds)}
    return frame_of("f", Signature(parameters, result, convention, **options))


@pytest.mark.parametrize(
    ("convention", "sizes", "options", "homes", "size"),
    [
        (1, [], {}, [], 0),
        (1, [1], {}, ["a"], 0),
        (1, [1, 1, 1], {}, ["a", "l", 0], 1),
        (1, [1, 2], {}, ["a", "ed"], 0),
        (1, [2, 2, 2, 1], {}, ["lh", "ed", 0, 2], 3),
        (1, [2, 1], {}, ["lh", 0], 1),
        (1, [4, 2], {}, ["edlh", 0], 2),
        (1, [8, 1], {}, [0, 8], 9),
        (1, [-2, 2], {}, [0, 2], 4),
        (1, [2, 2], {"is_variadic": True}, [0, 2], 4),
        (1, [1, 2], {"is_banked": True}, [3, 4], 6),
        (0, [1, 2, 4], {}, [0, 1, 3], 7),
        ("fastcall", [], {}, [], 0),
        ("fastcall", [1], {}, ["l"], 0),
        ("fastcall", [4], {}, ["lhed"], 0),
        ("fastcall", [1, 1, 2], {}, [0, 1, "lh"], 2),
        ("smallc", [1, 4, 1], {}, [6, 2, 0], 8),
    ],
)
def test_arguments(convention, sizes, options, homes, size):
    found = layout(convention, sizes, **options)
    assert ["".join(home.registers) or home.offset for home in found.homes] == homes
    assert found.size == size


def test_results():
    for convention, expected in (1, ["", "a", "ed", "edlh"]), (0, ["", "l", "lh", "lhed"]):
        found = [layout(convention, [], CType("int", size)).result for size in (0, 1, 2, 4)]
        assert ["".join(registers) for registers in found] == expected
    for result in CType("int", 5), CType("struct", 2):
        with pytest.raises(UsageError, match=r"f\(\) returns a structure or 64 bits"):
            layout(1, [], result)
