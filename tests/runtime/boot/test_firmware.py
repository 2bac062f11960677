"""The built-in BIOS for each model, and BIOSes from files."""

import hashlib

import pytest

from msxbench import Machine, MsxbenchError, Unsupported
from msxbench.errors import UsageError
from msxbench.msx.models import MODELS
from msxbench.program import Placed, Program
from msxbench.runtime.boot import firmware

IDLE = b"AB\x10\x40".ljust(16, b"\0") + b"\x18\xfe"


def main_rom(generation=0, hz=60, first=0xF3):
    rom = bytearray([first]).ljust(0x8000, b"\0")
    rom[0x2B], rom[0x2D] = 0x91 if hz == 50 else 0x11, generation
    return bytes(rom)


def sub_rom(mark):
    return (b"CD" + mark).ljust(0x4000)


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        return tmp_path

    return folder


@pytest.mark.parametrize(
    ("model", "defines", "name"),
    [
        ("msx1", {"MSX2": 0, "RAM_START": 0x8000}, "bios-0-50-8000-0"),
        ("msx1-16k", {"MSX2": 0, "RAM_START": 0xC000, "SLOT_0_EXPANDED": 1}, "bios-0-50-C000-1"),
        ("msx2", {"MSX2": 1, "RAM_START": 0x8000}, "bios-1-50-8000-0"),
        ("msx2+", {"MSX2": 1, "RAM_START": 0x8000, "MSX2_PLUS": 1}, "bios-2-50-8000-0"),
    ],
)
def test_the_bios_is_built_for_its_model_and_knows_its_filler(monkeypatch, model, defines, name):
    asked = {}
    stretches = [(0, 3, "padding"), (3, 2, "padding"), (5, 9, "code"), (-1, 9, "padding")]
    placed = [Placed(offset, 0, size, kind, None) for offset, size, kind in stretches]

    def assemble(path, defines=None):
        asked[path.name] = defines
        return Program(b"rom", placed=placed)

    monkeypatch.setattr(firmware, "assemble", assemble)
    monkeypatch.setattr(firmware, "_assembled", firmware._assembled.__wrapped__)
    monkeypatch.setattr(firmware, "kept", lambda name, make: (name, make()))
    kept_as, roms = firmware.builtin(MODELS[model], 50)
    assert (kept_as, asked["main.asm"], roms.is_builtin) == (name, {"HZ": 50, **defines}, True)
    chips = ["bios", "subrom"] if defines["MSX2"] else ["bios"]
    assert roms.filler == tuple((chip, 0, 3) for chip in chips)


@pytest.mark.parametrize(
    ("generation", "hz", "first", "model"), [(0, 50, 0xF3, "msx1"), (1, 60, 0xC3, "msx2")]
)
def test_a_file_says_which_machine_it_is_for(folder, generation, hz, first, model):
    data = main_rom(generation, hz, first) + sub_rom(b"")[: 0x4000 * generation]
    m = Machine(IDLE, bios=folder({"my.rom": data}) / "my.rom")
    assert (m.model, m.hz, m.setup.firmware.is_builtin) == (model, hz, False)
    assert (m.identity["bios"], m.identity["bios_sha1"]) == (
        "my.rom",
        hashlib.sha1(data).hexdigest(),
    )
    assert m.setup.reasons["model"] == m.setup.reasons["hz"] == "the BIOS"


def test_the_sub_rom_beside_it_is_the_one_with_the_likest_name(folder):
    files = {"a_sub.rom": sub_rom(b"a"), "nms_sub.rom": sub_rom(b"n"), "nms.rom": main_rom(1)}
    at = folder(files | {"nms.ro": bytes(0x4000), "nms.roms": b"CD"})
    (at / "nms.rom2").mkdir()
    assert firmware.from_file(at / "nms.rom").sub.data == sub_rom(b"n")


@pytest.mark.parametrize(("hz", "name"), [(60, "cbios_main_msx1_jp"), (50, "cbios_main_msx1")])
def test_in_the_folder_of_cbios_the_rom_is_chosen_and_gets_its_logo(folder, hz, name):
    rom = main_rom(0, hz)
    at = folder({f"{name}.rom": rom, "other.rom": rom})
    assert Machine(IDLE, bios=at, hz=hz).setup.firmware.main.data == rom
    folder({"cbios_logo_msx1.rom": b"logo"})
    assert firmware.from_file(at / f"{name}.rom").main.data == rom + b"logo"
    assert firmware.from_file(at / "other.rom").main.data == rom


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (main_rom()[:-1], MsxbenchError, "is no MSX BIOS: one has 32 KB and starts with 'di' or"),
        (main_rom(first=0), MsxbenchError, "is no MSX BIOS"),
        (main_rom(3), Unsupported, "is for a turbo R, which is not emulated"),
        (main_rom(1), MsxbenchError, "is an MSX2 BIOS, and needs its 16 KB sub-ROM in its folder"),
        (main_rom(0), UsageError, "is the BIOS of an MSX1, not an MSX2$"),
    ],
    ids=range(5),
)
def test_a_file_that_will_not_do_is_named(folder, data, error, message):
    with pytest.raises(error, match=f"my.rom {message}"):
        Machine(IDLE, model="msx2", bios=folder({"my.rom": data}) / "my.rom")


def test_another_build_of_the_bios_takes_its_place_under_the_watches():
    m, hits = Machine(IDLE, model="msx1", contracts=False), []
    ours = m.setup.firmware
    assert m.call("SNSMAT", a=8).a == 0xFF
    data = bytearray(ours.main.data)
    data[0x141:0x144] = b"\x3e\x07\xc9"  # ld a,7; ret
    data[0x3000:0x3004] = b"\x3a\0\0\xc9"  # ld a,(0); ret
    other = Program(bytes(data), symbols={**ours.main.symbols, "new": 0x3000})
    before = m.identity
    m.board.watch.execute(hits.append).add("bios", 0x141)
    m.board.watch.read(lambda address, value: hits.append(address)).add("bios", 0)
    m.system.use_firmware(ours._replace(main=other, filler=()))
    assert (m.call("SNSMAT", a=8).a, hits, m.board.parts.bios) == (7, [0x141], data)
    assert (m.call("new").a, hits) == (0xF3, [0x141, 0])
    assert m.identity["bios_sha1"] != before["bios_sha1"]
