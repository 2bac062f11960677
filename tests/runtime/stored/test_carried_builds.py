"""A program and a BIOS as plain data, and which builds may stand for which."""

import hashlib
from pathlib import Path

import pytest

from msxbench import Machine, MsxbenchError, Program, assemble
from msxbench.disks.sectors import LARGEST_DISK
from msxbench.errors import Expansion, Span
from msxbench.files import BUNDLED
from msxbench.msx.mappers import LARGEST_ROM
from msxbench.msx.models import MSX2
from msxbench.program import Label, Placed
from msxbench.runtime.boot.firmware import builtin
from msxbench.runtime.stored import builds, carried, migrations

USE = Span(str(Path("/game/src/main.asm")), 3)
MACRO = Span(str(BUNDLED / "lib/vdp.asm"), 9, expansion=Expansion("macro 'm'", USE))
PROGRAM = Program(
    b"ab",
    name="game",
    symbols={"go": 0x4000, "base64": 1},
    labels=[Label("go", 0x4000, 0, USE), Label("bare", 0xC000)],
    placed=[
        Placed(0, 0x4000, 2, "code", MACRO),
        Placed(-1, 0xC000, 1, "variable", Span(str(Path("/else/vars.asm")), 1)),
    ],
    files=[Path("/game/main.asm"), Path("/else/vars.asm")],
)
PACKED = {
    "name": "game",
    "bundled": False,
    "data": b"ab",
    "symbols": {"go": 0x4000, "base64": 1},
    "files": ["src/main.asm", "lib/vdp.asm", "vars.asm"],
    "lines": [[0, 3, None, None], [1, 9, "macro 'm'", 0], [2, 1, None, None]],
    "labels": [["go", 0x4000, 0, 0], ["bare", 0xC000, -1, None]],
    "placed": [[0, 0x4000, 2, "code", 1], [-1, 0xC000, 1, "variable", 2]],
}


def test_a_program_is_packed_with_no_folders_and_comes_back_the_same():
    assert carried.pack_program(PROGRAM) == PACKED
    again = carried.unpack_program(carried.from_json(carried.to_json(PACKED)))
    assert (carried.pack_program(again), again.files) == (PACKED, [])
    assert Path(again.placed[0].span.expansion.used_at.path) == Path("saved-build/src/main.asm")


def test_json_has_bytes_in_base_64():
    content = [b"ab", {"base64": 1}, {"base64": "", "more": 0}]
    assert carried.to_json(content) == b'[{"base64":"YWI="},{"base64":1},{"base64":"","more":0}]'
    assert carried.from_json(carried.to_json(content)) == content
    with pytest.raises(ValueError):
        carried.from_json(b'{"base64":"YW!I="}')


@pytest.mark.parametrize(("most", "kinds"), [(2, ["code", "variable"]), (1, ["variable"])])
def test_of_a_very_large_program_only_the_variables_keep_their_lines(monkeypatch, most, kinds):
    monkeypatch.setattr(carried, "MOST_LINES", most)
    assert [row[3] for row in carried.pack_program(PROGRAM)["placed"]] == kinds


def test_only_a_game_that_is_still_bundled_gets_its_main_file():
    for name, bundled, files in [
        ("turtle", True, [BUNDLED / "games/turtle/main.asm"]),
        ("turtle", False, []),
        ("gone", True, []),
        ("../games/turtle", True, []),
    ]:
        assert carried.unpack_program(PACKED | {"name": name, "bundled": bundled}).files == files


def test_a_damaged_program_is_refused():
    largest = bytes(LARGEST_DISK)
    for right in {"data": b"a"}, {"data": largest}, {"placed": [[0, 0, LARGEST_ROM, "data", 0]]}:
        carried.unpack_program(PACKED | right)
    for wrong in [
        {"data": b""},
        {"data": "ab"},
        {"data": largest + b"\0"},
        {"name": 5},
        {"name": "a\0"},
        {"placed": [[0, 0, 1, "other", 0]]},
        {"placed": [[0, 0, LARGEST_ROM + 1, "data", 0]]},
    ]:
        with pytest.raises(carried.MALFORMED):
            carried.unpack_program(PACKED | wrong)


def test_a_bios_comes_back_the_same_unless_it_is_damaged():
    ours = builtin(MSX2, 60)
    packed = carried.pack_firmware(ours)
    again = carried.unpack_firmware(packed)
    assert (again.sha1, again.filler, again.is_builtin) == (ours.sha1, ours.filler, True)
    for wrong in {"data": b"short"}, {"data": "x" * 0x4000}, {"symbols": {}, "labels": {}}:
        with pytest.raises(carried.MALFORMED):
            carried.unpack_firmware(packed | {"subrom": packed["subrom"] | wrong})


def labelled(names, name="game", folder="src", files=()):
    labels = [Label(one, 0, 0, Span(f"{folder}/a.asm", 1)) for one in names]
    return Program(b"", name=name, labels=labels, files=files)


def test_two_builds_are_of_one_program_if_they_have_its_name_and_half_their_labels():
    bundled = [BUNDLED / "games/game/main.asm"]
    for ours, theirs, is_same in [
        (labelled("abcd"), labelled("abxyz", "GAME.rom"), True),
        (labelled("abc"), labelled("axyz"), False),
        (labelled("ab"), labelled("ab", "other"), False),
        (labelled("ab", folder="lib"), labelled("xy"), True),
        (labelled("", "program"), labelled("ab", "program"), False),
        (labelled("a", files=bundled), labelled("x", files=bundled), True),
        (labelled("a", files=bundled), labelled("x"), False),
    ]:
        assert builds.is_same_program(ours, theirs) == is_same


ROM = b"AB\x10\x40".ljust(16, b"\0") + b"\x18\xfe"


@pytest.mark.parametrize(
    ("change", "theirs", "message"),
    [
        ({"sha1": "1", "rom": "other"}, None, "belongs to other$"),
        ({"sha1": "1"}, None, "belongs to another build of game$"),
        ({"sha1": "1"}, labelled("x"), "belongs to another program that is also called game$"),
        (
            {"bios_sha1": "1"},
            None,
            "needs the BIOS built-in; the machine has another of that name$",
        ),
        ({"bios_sha1": "1", "bios": "my"}, None, "needs the BIOS my; the machine has built-in$"),
        ({"model": "mine"}, None, "has model mine; the machine, msx1$"),
        ({"model": None}, None, "is damaged: it does not say which machine it is for$"),
        ({"model": "msx2"}, None, "is damaged"),
        ({"slot": None}, None, "is damaged"),
    ],
)
def test_a_state_that_does_not_fit_says_why(change, theirs, message):
    m = Machine(Program(ROM, name="game", labels=labelled("a").labels))
    with pytest.raises(MsxbenchError, match=f"^this state {message}"):
        builds.setup_of_state(m.setup, m.identity | change, theirs, None)


def test_a_state_of_version_1_is_matched_with_the_rom_as_it_was_before_its_mark():
    code = Placed(0, 0x4000, 20, "code", USE)
    data = b"AB" + bytes(range(2, 20)) + b"mark" * 7
    program = Program(data, placed=[code, Placed(-1, 0xC000, 50, "variable", USE)])
    blank = data[:20].ljust(48, b"\xff")
    for old in data, blank, blank[:24], blank[:10] + bytes(6) + blank[16:]:
        assert migrations.version_1_build(program, hashlib.sha1(old).hexdigest()).data == old
    assert (migrations.version_1_build(program, "other"), program.data) == (None, data)


def test_version_1_ran_the_source_of_a_file_without_its_loader(tmp_path):
    (tmp_path / "go.bas").write_text('10 BLOAD"ONE.BIN",R:BLOAD"TWO.BIN",R')
    for name in "one", "two":
        (tmp_path / f"{name}.asm").write_text(f" bload {name}\n{name}: jr $\n")
    m = Machine(tmp_path / "one.asm", model="msx1")
    lone = assemble(tmp_path / "one.asm").data
    identity = m.identity | {"sha1": hashlib.sha1(lone).hexdigest()}
    assert builds.setup_of_state(m.setup, identity, None, None).medium.kind == "bload"
    assert builds.setup_of_replay(m.setup, identity["sha1"], None).program.data == lone
    assert builds.setup_of_replay(m.setup, "other", None) is None


def test_a_reset_keeps_sram():
    sram = bytes(range(256)) * 32
    m = Machine(Program(ROM), mapper="ascii8-sram", sram=sram)
    m.reset()
    assert m.sram == sram
