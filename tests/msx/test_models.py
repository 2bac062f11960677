"""Machines as records: other slot layouts, other RAM, and how the settings are chosen."""

import pickle

import pytest

from msxbench import Machine, MsxbenchError, UnknownName, Unsupported, UsageError, saves
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.models import MODELS, MSX1, MSX2, Slot
from msxbench.replay import Replay
from tests.bios import interface as bios
from tests.sources import build, cartridge, lines, machine

KB = 1024
BOTTOM, ENASLT, RDSLT = 0xFC48, 0x0024, 0x000C
COUNTER = lines("xor a | loop: | ld (0xE000),a | ei | halt | inc a | jr loop")


def other(model=MSX1, **fields):
    return model._replace(name="other", **fields)


def rom(init, size=0x4000, header_at=0):
    """It writes 7 to E000h, from the 16 bytes after its header."""
    start = b"AB" + init.to_bytes(2, "little") + bytes(12) + b"\x3e\x07\x32\x00\xe0\x18\xfe"
    return (bytes(header_at) + start).ljust(size, b"\0")


# The model; then the slot register, EXPTBL and EXBRSA as the MSX standard encodes its layout.
LAYOUTS = {
    "3-0": (other(ram_slot=Slot(3, 0)), 0b11_11_01_00, [0, 0, 0, 0x80], 0),
    "3-2": (other(ram_slot=Slot(3, 2)), 0b11_11_01_00, [0, 0, 0, 0x80], 0),
    "0-2": (other(ram_slot=Slot(0, 2)), 0b00_00_01_00, [0x80, 0, 0, 0], 0),
    "1": (other(ram_slot=Slot(1)), 0b01_01_10_00, [0, 0, 0, 0], 0),
    "2": (other(ram_slot=Slot(2)), 0b10_10_01_00, [0, 0, 0, 0], 0),
    "msx2 3-0": (
        other(MSX2, ram_slot=Slot(3, 0), sub_rom_slot=Slot(3, 1), ram_size=64 * KB),
        *(0b11_11_01_00, [0, 0, 0, 0x80], 0x87),
    ),
    "msx2 0-2": (other(MSX2, ram_slot=Slot(0, 2)), 0b00_00_01_00, [0x80, 0, 0, 0x80], 0x83),
}


@pytest.mark.parametrize(
    "layout", [pytest.param(x, marks=() if "0-2" in x else pytest.mark.slow) for x in LAYOUTS]
)
def test_the_bios_finds_its_way_in_each_layout(layout):
    model, primary, expanded, sub_rom = LAYOUTS[layout]
    m = machine(COUNTER, model=model)
    m.run_until("loop", max_frames=4)
    m.run_frames(2)
    before = m.memory[0xE000]
    m.run_frames(9)
    assert (m.model, m.memory[0xE000] - before, m.board.slots.primary) == ("other", 9, primary)
    assert list(m.memory.read(bios.EXPTBL, 4)) == expanded
    assert m.memory[bios.EXBRSA] == sub_rom
    slot = model.ram_slot
    number = slot.primary if slot.subslot is None else 0x80 + 4 * slot.subslot + slot.primary
    m.memory[0x8000] = 0x5A
    m.call(ENASLT, a=0, h=0x80)
    m.call(ENASLT, a=number, h=0x80)
    assert m.memory[0x8000] == m.call(RDSLT, a=number, hl=0x8000).a == 0x5A
    if sub_rom:
        bios.call(m, "CHGMOD", a=5)
        bios.call(m, "sub.SETPLT", d=1, a=0x70, e=3)
        assert bios.call(m, "sub.GETPLT", a=1).bc == 0x7003


@pytest.mark.parametrize(("size", "bottom"), [(16, 0xC000), (32, 0x8000)])
def test_a_small_machine_has_no_ram_below_its_bottom(size, bottom):
    body = lines("xor a | ld (0xBFFF),a | ld (0xC000),a | done: | jr done")
    m = machine(body, model=other(ram_size=size * KB))
    m.run_until("done")
    assert m.memory.word(BOTTOM) == bottom
    assert (m.memory[0xBFFF], m.memory[0xC000]) == (0xFF if size == 16 else 0, 0)


def test_a_file_that_loads_where_there_is_no_ram_is_refused():
    small = other(ram_size=16 * KB)
    Machine(build(lines("bload go,0xC000 | go: | ret")), model=small)
    with pytest.raises(MsxbenchError, match=r"loads at BFFFh, .* only from C000h"):
        Machine(build(lines("bload go,0xBFFF | go: | ret")), model=small)


def test_ram_starts_with_the_models_pattern_and_has_it_again_after_a_reset():
    m = machine(COUNTER, model=other(ram_pattern=b"\1\2\3"))
    assert m.memory.read(0xBFFE, 4) == b"\2\3\1\2"  # C000h is a multiple of three
    m.memory[0xC000] = 9
    m.reset()
    m.run_frames(5)
    assert m.memory.read(0xBFFE, 4) == b"\2\3\1\2"


@pytest.mark.parametrize(("size", "read"), [(64, 0xFD), (128, 0xFD), (512, 0xE5), (4096, 0x25)])
def test_a_memory_mapper_reads_the_bits_that_it_lacks_as_one(size, read):
    body = lines("ret | page: | out (0xFE),a | in a,(0xFE) | ret")
    assert machine(body, model=other(MSX2, ram_size=size * KB)).call("page", a=0x25).a == read


def test_a_state_and_a_replay_keep_the_name_of_a_record(tmp_path):
    model = other(ram_slot=Slot(1), hz=50)
    m, again = (machine(COUNTER, model=model) for _ in range(2))
    m.run_frames(9)
    saves.save_state(m, tmp_path / "a.state")
    saves.load_state(again, tmp_path / "a.state")
    assert (again.hz, again.snapshot()) == (50, m.snapshot())
    with pytest.raises(MsxbenchError, match="has model other; the machine, msx1"):
        saves.load_state(machine(COUNTER), tmp_path / "a.state")
    replay = Replay()
    replay.identify(m.identity)
    assert Replay.parse(str(replay)).model == "other"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MSX1._replace(ram_size=16 * KB), "name of its own"),
        (MSX1._replace(name="My MSX"), "name of its own"),
        (other(generation=3), "no BIOS"),
        (other(vdp="v9990"), "unknown VDP"),
        (other(devices=("mouse",)), "unknown device"),
        (other(MSX2, sub_rom_slot=None), "slot for its sub-ROM"),
        (other(MSX2, vdp="tms9918"), "needs a V9938"),
        (other(ram_size=128 * KB), "KB of RAM"),
        (other(MSX2, ram_size=32 * KB), "KB of RAM"),
        (other(ram_pattern=b""), "ram_pattern"),
        (other(hz=55), "50 or 60"),
        (other(ram_slot=Slot(4)), "are 0 to 3"),
        (other(ram_slot=Slot(3, 4)), "are 0 to 3"),
        (other(ram_slot=Slot(0)), "overlap"),
        (other(ram_slot=Slot(0, 0)), "overlap"),
        (other(MSX2, ram_slot=Slot(3)), "overlap"),
        (other(MSX2, sub_rom_slot=Slot(0, 1)), "sub-ROM in slot 0"),
        (other(MSX2, ram_slot=Slot(1), sub_rom_slot=Slot(2)), "neither slot 1 nor slot 2"),
    ],
)
def test_a_record_that_describes_no_machine_is_refused(model, message):
    with pytest.raises(UsageError, match=message):
        machine(COUNTER, model=model)


@pytest.mark.slow  # each takes a BIOS of its own
@pytest.mark.parametrize("name", MODELS)
def test_each_registered_record_describes_a_machine(name):
    assert machine(COUNTER, model=MODELS[name]).model == name


def test_a_cartridge_needs_a_free_slot_and_known_names():
    with pytest.raises(UsageError, match="no room for a cartridge in slot 2-1"):
        machine(COUNTER, model=other(ram_slot=Slot(2)), slot="2-1")
    with pytest.raises(UsageError, match="not 0"):
        machine(COUNTER, slot=0)
    for options in {"model": "msx3"}, {"mapper": "ascii9"}:
        with pytest.raises(UnknownName):
            Machine(rom(0x4010), **options)


def test_each_setting_has_its_reason():
    assert Machine(rom(0x4010), hz=50).setup.reasons == {
        "model": "its bytes do not ask for an MSX2",
        "hz": "an option",
        "mapper": "its size and the addresses that it writes to",
        "slot": "the first that is free",
    }
    bitmap = cartridge(lines("ld a,5 | call 0x5F"), "ascii8")
    assert Machine(bitmap).setup.reasons["mapper"] == "the project file or the source"
    reasons = Machine(bitmap.data).setup.reasons
    assert "mark" in reasons["mapper"]
    assert "screen of the MSX2" in reasons["model"]


def test_a_like_machine_differs_only_in_what_is_asked():
    m = Machine(rom(0x4010), model="msx2", hz=50, mapper="ascii8", slot="2-1")
    assert Machine(pickle.loads(pickle.dumps(m.setup))).identity == m.identity
    assert Machine(m.setup, slot=1).identity == {**m.identity, "slot": "1"}
    assert Machine(m.setup, hz=60).memory[0x2B] < 0x80 <= m.memory[0x2B]
    assert Machine(m.setup, model=other(ram_slot=Slot(2))).identity["slot"] == "1"


@pytest.mark.parametrize(
    ("mapper", "kilobytes"),
    [("plain", 64), ("konami", 2048), ("ascii8-sram", 1024), ("ascii16", 4096)],
)
def test_a_mapper_holds_as_much_as_the_manual_says(mapper, kilobytes):
    Machine(rom(0x4010, kilobytes * KB), mapper=mapper, model="msx1")
    with pytest.raises(MsxbenchError, match=f"at most {kilobytes} KB|larger|limit"):
        Machine(rom(0x4010, kilobytes * KB + 1), mapper=mapper, model="msx1")


@pytest.mark.parametrize(
    ("mapper", "registers"),
    [
        ("konami", {0x5FFF: None, 0x6000: 1, 0x9FFF: 2, 0xBFFF: 3, 0xC000: None}),
        ("konami-scc", {0x4FFF: None, 0x5000: 0, 0x77FF: 1, 0x7800: None, 0x9000: 2, 0xB7FF: 3}),
        ("ascii8", {0x5FFF: None, 0x67FF: 0, 0x6800: 1, 0x7000: 2, 0x7FFF: 3, 0x8000: None}),
        ("ascii16", {0x6000: 0, 0x67FF: 0, 0x6800: None, 0x77FF: 1, 0x7800: None}),
    ],
)
def test_a_mappers_registers_are_where_its_chip_has_them(mapper, registers):
    chip = Machine(rom(0x4010), mapper=mapper).board.cartridge
    assert {address: chip.register_at(address) for address in registers} == registers
    assert len(MAPPERS[mapper].windows) == len(MAPPERS[mapper].power_on)


@pytest.mark.parametrize(
    "image", [rom(0x8010), rom(0x4010, 0xC000, 0x4000), rom(0x8010, 0x8000, 0x4000)], ids=len
)
def test_a_cartridge_starts_from_a_header_in_any_page(image):
    m = Machine(image)
    m.run_frames(5)
    assert (m.system.started, m.memory[0xE000]) == (True, 7)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (bytes.fromhex("1fa6debacc137d74"), Unsupported, "tape image"),
        (b"\xff\x10\x80", Unsupported, "BASIC program"),
        (b"AB" + bytes(6) + b"\x10\x80", Unsupported, "BASIC program or extension"),
        (b"AB" + bytes(14), MsxbenchError, "no start address"),
        (b"AB\x10", MsxbenchError, "truncated"),
        (b"AB\x10\x40" + bytes(12), MsxbenchError, "starts at 4010h, past the end of its 16"),
        (b"\xfe\0\xc0\0\xc0\0\xc0", MsxbenchError, "7 bytes of header"),
        (b"\xfe\xff\x7f\0\x80\0\x80\0\0", MsxbenchError, "load at 7FFFh to 8000h"),
        (b"\xfe\1\xc0\0\xc0\0\xc0\0", MsxbenchError, "load at C001h to C000h"),
        (b"\xfe\0\xc0\2\xc0\0\xc0\0", MsxbenchError, "promises 3 bytes, not 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_started_is_named(data, error, message):
    with pytest.raises(error, match=message):
        Machine(data)


@pytest.mark.parametrize(
    ("is_24_hours", "before", "after"),
    [
        # Year from 1980, month, day, hour, minute, second. On the 12-hour clock, 20 marks p.m.
        (1, (0, 1, 1, 13, 59, 59), (0, 1, 1, 14, 0, 0)),
        (1, (0, 2, 28, 23, 59, 59), (0, 2, 29, 0, 0, 0)),
        (1, (1, 2, 28, 23, 59, 59), (1, 3, 1, 0, 0, 0)),
        (1, (4, 4, 30, 23, 59, 59), (4, 5, 1, 0, 0, 0)),
        (1, (99, 12, 31, 23, 59, 59), (0, 1, 1, 0, 0, 0)),
        (0, (0, 1, 1, 11, 59, 59), (0, 1, 1, 20, 0, 0)),
        (0, (0, 1, 1, 20, 59, 59), (0, 1, 1, 21, 0, 0)),
        (0, (0, 1, 1, 31, 59, 59), (0, 1, 2, 0, 0, 0)),
    ],
)
def test_the_clock_carries_as_a_calendar_does(is_24_hours, before, after):
    m, units = bios.booted("msx2"), (11, 9, 7, 4, 2, 0)
    bios.call(m, "sub.WRTCLK", c=0x1A, a=is_24_hours)
    bios.call(m, "sub.WRTCLK", c=0x1B, a=before[0] % 4)
    for register, value in zip(units, before, strict=True):
        bios.call(m, "sub.WRTCLK", c=register, a=value % 10)
        bios.call(m, "sub.WRTCLK", c=register + 1, a=value // 10)
    m.run_frames(60)
    digits = [bios.call(m, "sub.REDCLK", c=register).a & 15 for register in range(13)]
    assert tuple(digits[at] + 10 * digits[at + 1] for at in units) == after
