import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from msxbench import BuildError, Machine, assemble
from msxbench.assets import zx0


@pytest.fixture
def build(tmp_path):
    def build(source):
        (tmp_path / "main.asm").write_text(source)
        return assemble(tmp_path / "main.asm")

    return build


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    source = tmp_path_factory.mktemp("zx0") / "main.asm"
    source.write_text(
        ' cartridge start\n include "lib/zx0.asm"\n dw unpack_vram, unpack_vram_msx2\n'
        "start: ei\n jr $\nidle: ret\n"
        "screen_5: ld a,6\n di\n out (99h),a\n ld a,80h\n ei\n out (99h),a\n ret\n"
    )
    return assemble(source)


def unpacked(library, data, at=0):
    machine = Machine(library)
    machine.memory[0xC100] = data[at:][:0x1000]
    return bytes(machine.memory[0xD100 : machine.call("unpack", hl=0xC100, de=0xD100).de])


pieces = st.tuples(st.binary(min_size=1, max_size=9), st.integers(1, 40))
repetitive = st.lists(pieces, min_size=1, max_size=5).flatmap(
    lambda some: st.lists(st.sampled_from([a * n for a, n in some]), min_size=1, max_size=6)
)


@settings(max_examples=8)
@given(parts=repetitive)
@example(parts=[random.Random(1).randbytes(300), bytes(700)] * 2)
@pytest.mark.parametrize(
    ("routine", "model", "address"),
    [
        ("unpack", "msx1", 0xD100),
        ("unpack_vram", "msx1", 0x2FF0),
        ("unpack_vram_msx2", "msx2", 0x17FF0),
    ],
)
def test_what_is_packed_unpacks(library, routine, model, address, parts):
    data, machine = b"".join(parts), Machine(library, model=model)
    packed, inputs = zx0.compress(data), {}
    machine.call("idle")  # the BIOS starts, and clears VRAM
    if model == "msx2":
        machine.call("screen_5")
        inputs = {"a": address >> 16}
    memory = machine.memory if routine == "unpack" else machine.vram
    machine.memory[0xC100] = packed
    memory[address - 1] = b"\xa5" * (len(data) + 2)
    result = machine.call(routine, hl=0xC100, de=address & 0xFFFF, **inputs)
    assert bytes(memory[address - 1 : address + len(data) + 1]) == b"\xa5" + data + b"\xa5"
    assert (result.hl, result.de) == (0xC100 + len(packed), address + len(data) & 0xFFFF)


def test_labels_inside_count_from_where_it_is_unpacked(build, library):
    program = build(
        " org 4000h\nfirst: pack zx0, 0D100h\n dw inner, after\n ds 99,7\ninner: db 1\n endpack\n"
        "second: pack ZX0\n dw size\nsize: endpack\nafter: nop\n"
    )
    after = program.symbols["after"]
    assert after == 0x4000 + len(program.data) - 1 < 0x4020
    assert unpacked(library, program.data) == b"\x67\xd1" + after.to_bytes(2, "little") + (
        b"\7" * 99 + b"\1"
    )
    assert unpacked(library, program.data, program.symbols["second"] - 0x4000) == b"\2\0"
    assert [label.name for label in program.labels] == ["first", "second", "after"]


def test_phase_works_inside_a_block_and_around_it(build):
    inside = " pack zx0, 100h\n nop\n phase 200h\nfar: nop\n dephase\nnear: endpack\n"
    program = build(f" phase 300h\n{inside}outer: dephase\nlast:")
    size = len(program.data)
    addresses = [program.symbols[name] for name in ("far", "near", "outer", "last")]
    assert addresses == [0x200, 0x102, 0x300 + size, size]


def test_a_block_that_holds_its_own_size_settles(build, library):
    for size in range(6, 14):
        program = build(f" pack zx0\n db 1,2,3,{size},{size},{size}\n ds 40,last\n endpack\nlast:")
        assert unpacked(library, program.data)[6:] == bytes([len(program.data)]) * 40


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (" pack zx0\n nop", ":1.*has no 'endpack'"),
        (" pack zx7\n nop\n endpack", ":1.*there is zx0"),
        (" pack zx0\n endpack", ":1.*takes 1 to 65,535 bytes, but this one has 0"),
        (" pack zx0\n ds 65536\n endpack", ":1.*this one has 65,536"),
        (" pack zx0\n pack zx0\n nop\n endpack\n endpack", ":2.*inside another"),
        (" pack zx0\n nop\n ram\n ds 1\n endram\n endpack", ":3.*'ram' cannot stand inside"),
        (" pack zx0\n dw nowhere\n endpack", ":2.*unknown symbol"),
        (" pack zx0\n db big\n endpack\nbig equ 256", ":2.*256"),
        (" endpack", ":1.*endpack"),
    ],
)
def test_mistakes(build, source, message):
    with pytest.raises(BuildError, match=message):
        build(source)


def test_a_macro_may_still_be_called_pack(build):
    assert build(" macro pack n\n db n\n endm\nx: pack 5\n").data == b"\5"


@pytest.mark.parametrize(("changes", "size"), [(3, 4), (4, 5)])
def test_a_block_is_padded_and_not_shrunk_after_four_changes(build, monkeypatch, changes, size):
    sizes = iter([9, 8, 7, 5][-changes:])
    monkeypatch.setattr(zx0, "packed", lambda _: b"\1" * next(sizes, 4))
    data = build(" pack zx0\n db k\n endpack\nk equ 1").data
    assert data == (b"\1" * 4).ljust(size, b"\0")
