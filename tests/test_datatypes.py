"""Values of C's types as bytes: little-endian, with no padding, and floats by IEEE 754."""

import pytest

from msxbench.datatypes import BYTE, VOID, CField, CType, Declarations, decode, encode
from tests.folders import check, outcome

CHAR, INT, LONG = (CType("int", size, True) for size in (1, 2, 4))
BOOL, FLOAT, POINTER = CType("bool", 1), CType("float", 4), CType("pointer", 2, target=INT)
LOW, HIGH = CType("int", 1, bits=(0, 3)), CType("int", 1, True, bits=(3, 4))
FIELDS = {"y": CField(0, INT), "f": CField(2, LOW), "g": CField(2, HIGH)}
ENEMY = CType("struct", 3, fields=FIELDS)
ENEMIES, ROW = CType("array", 6, target=ENEMY), CType("array", 4, target=INT)


def test_a_type_has_a_name_and_limits():
    kinds = BYTE, INT, LOW, HIGH, BOOL
    assert [(str(kind), kind.limits) for kind in kinds] == [
        ("uint8_t", (0, 255)),
        ("int16_t", (-32768, 32767)),
        ("uint3_t", (0, 7)),
        ("int4_t", (-8, 7)),
        ("bool", (0, 1)),
    ]
    assert [str(ROW), str(CType("array", 0, target=VOID))] == ["array of 2", "array of 0"]


@pytest.mark.parametrize(
    ("kind", "value", "data"),
    [
        (BYTE, 255, "ff"),
        (CHAR, 127, "7f"),
        (CHAR, -128, "80"),
        (LONG, -2, "feffffff"),
        (POINTER, 0xC001, "01c0"),
        (BOOL, True, "01"),
        (FLOAT, -1.5, "0000c0bf"),
        (HIGH, -3, "68"),
        (ROW, [1, -2], "0100feff"),
        (ENEMIES, [{"y": 258, "f": 5, "g": -8}, {"y": 0, "f": 0, "g": 7}], "020145000038"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_value_and_its_bytes(kind, value, data):
    assert encode(kind, value, "x").hex() == data
    decoded = decode(kind, bytes.fromhex(data) + b"\xff")
    assert decoded == value and isinstance(decoded, type(value))


def test_a_structures_fields_are_attributes_too():
    enemy = decode(ENEMY, b"\1\0\xff")
    assert (enemy.y, enemy.f, enemy.g, hasattr(enemy, "z")) == (1, 7, -1, False)
    assert decode(VOID, b"") is None


def test_what_a_value_leaves_out_stays_as_it_was():
    old = bytes.fromhex("1122ff445566 77")
    assert encode(ENEMIES, [{"g": 0}], "x", old).hex() == "112287445566"
    assert encode(ENEMIES, b"\0", "x", old).hex() == "0022ff445566"
    assert encode(ROW, b"abcd", "x", old) == b"abcd"


def test_a_value_that_does_not_fit_is_named():
    assert (encode(BYTE, -128, "x"), encode(CHAR, 255, "x")) == (b"\x80", b"\xff")
    cases = [
        (BYTE, -129, "-129 does not fit in x, whose type is uint8_t"),
        (CHAR, 256, "256 does not fit in x, whose type is int8_t"),
        (BOOL, -1, "-1 does not fit in x, whose type is bool"),
        (BOOL, 0, b"\0"),
        (INT, 1.0, "x takes a whole number, not 1.0"),
        (FLOAT, 1e39, "x takes a float of 32 bits, not 1e+39"),
        (ROW, b"abcde", "5 bytes are more than x holds, which is 4"),
        (ROW, [1, 2, 3], "x has 2 elements, not 3"),
        (ROW, 1, "x takes a list or bytes, not 1"),
        (ENEMY, [1], "x takes a dictionary of its fields or bytes, not [1]"),
        (ENEMY, {"z": 1}, "unknown field 'z'"),
        (ENEMIES, [{}, {"f": 8}], "8 does not fit in x[1].f, whose type is uint3_t"),
    ]
    assert [outcome(encode, kind, value, "x") for kind, value, _ in cases] == [x for *_, x in cases]


def test_a_path_leads_to_a_part_of_a_variable():
    declared = Declarations()
    declared.type_of = {"all": ENEMIES, "f": INT, "f.n": CType("array", 40, target=INT)}.get
    table = {
        "all": ("all", (0, ENEMIES)),
        "all[ 1 ] . g": ("all", (5, HIGH)),
        "f.n[0x10]": ("f.n", (32, INT)),
        "f.n[010]": ("f.n", (20, INT)),
        "other[1]": None,
        "all[2]": "'all' has 2 elements, so no [2]",
        "all[0].yy": "unknown field 'yy'; did you mean 'y'?",
        "all.y": "'all' is no structure",
        "all[0][1]": "'all[0]' is no array",
        "all[i]": "cannot read 'all[i]'; write it as in enemies[2].x",
    }
    check(declared.part, table)
