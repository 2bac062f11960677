"""The model that a program gets when nothing names one, and the options that are refused."""

from types import SimpleNamespace

import pytest

from msxbench import Machine, MsxbenchError, Program
from msxbench.disks.folders import image_of_files
from msxbench.errors import MachineWarning, UsageError
from msxbench.msx.memory import Slot
from msxbench.msx.models import MODELS, MSX1, MSX2
from msxbench.runtime.boot.media import Medium, medium_of
from msxbench.runtime.choosing import choices
from msxbench.runtime.choosing.choices import MachineOptions, change, choose
from msxbench.runtime.choosing.records import model_of
from tests.runtime.basic.rig import bload

HEADER = b"AB\x10\x40".ljust(16, b"\0")
LOOP = b"\x18\xfe"
ASKS = b"\x3a\x2d\x00"  # ld a,(002Dh), which is reason enough for a trial run
DOS_PROGRAM = Program(LOOP, name="a.com")


def setup_of(program, **options):
    return choose(
        Program(program) if isinstance(program, bytes) else program, MachineOptions(**options)
    )


def vdp(register, value):
    return bytes([0x3E, value, 0xD3, 0x99, 0x3E, 0x80 | register, 0xD3, 0x99])


@pytest.mark.parametrize(
    ("code", "model", "reason"),
    [
        (b"", "msx1", "its bytes do not ask for an MSX2"),
        (bytes.fromhex("3e05 cd5f00"), "msx2", "it asks the BIOS for a screen of the MSX2"),
        (ASKS, "msx1", "it used nothing of an MSX2 in a trial run"),
        (vdp(23, 1), "msx2", "it used what only an MSX2 has in a trial run"),
        (vdp(26, 1), "msx2+", "it used what only an MSX2+ has in a trial run"),
        (vdp(26, 0), "msx1", "its bytes do not ask for an MSX2"),
        (ASKS + b"\xc9", "msx1", "it used nothing of an MSX2 in a trial run"),
    ],
    ids=range(7),
)
def test_a_cartridge_gets_an_msx1_unless_it_shows_more(code, model, reason, monkeypatch):
    monkeypatch.setattr(choices, "TRIAL_FRAMES", 12)
    setup = setup_of(HEADER + code + LOOP)
    assert (setup.model.name, setup.reasons["model"]) == (model, reason)


@pytest.mark.parametrize(("size", "is_tried"), [(0x10000, False), (0x10001, True)])
def test_a_large_program_is_tried_whatever_its_bytes(size, is_tried, monkeypatch):
    monkeypatch.setattr(choices, "TRIAL_FRAMES", 12)
    setup = setup_of((HEADER + LOOP).ljust(size, b"\0"), mapper="ascii8")
    assert setup.reasons["model"].endswith("in a trial run") == is_tried


def test_what_only_a_later_msx_has():
    def board(lines=192, banks=8, **registers):
        values = [registers.get(f"r{number}", 0) for number in range(47)]
        chip = SimpleNamespace(registers=values, lines=lines)
        return SimpleNamespace(vdp=chip, ram=SimpleNamespace(chip=range(banks)))

    assert not choices._uses_msx2(board(r0=0xE3, r1=0xFF, r15=1, r24=1, r39=1, r44=1))
    for name, value in {
        "r0": 4,
        "r14": 1,
        "r23": 1,
        "r40": 1,
        "r43": 1,
        "lines": 212,
        "banks": 9,
    }.items():
        assert choices._uses_msx2(board(**{name: value})), name
    assert not choices._uses_v9958(board(r25=0x04, r28=1))
    for name, value in ("r25", 1), ("r25", 0x10), ("r26", 1), ("r27", 1):
        assert choices._uses_v9958(board(**{name: value})), name


@pytest.mark.parametrize(("mask", "model"), [("cf", "msx2-eu"), ("ff", "msx2")])
def test_a_dos_program_that_takes_ram_in_slot_3_0_for_granted_gets_it(mask, model):
    # di; ld a,(0FFFFh); cpl; and mask; ld (0FFFFh),a; jr $
    setup = setup_of(Program(bytes.fromhex(f"f3 3affff 2f e6{mask} 32ffff 18fe"), name="x.com"))
    assert (setup.model.name, setup.hz) == (model, 60)


def test_each_setting_says_where_it_is_from():
    stated = "the project file or the source"
    setup = setup_of(Program(HEADER + LOOP, hz=50, model="msx1"), slot=2)
    assert dict(setup.reasons) == {
        "model": stated,
        "hz": stated,
        "slot": "an option",
        "mapper": "its size and the addresses that it writes to",
    }
    assert dict(setup_of(DOS_PROGRAM).reasons) == {
        "model": "most programs on disk are for an MSX2",
        "hz": "the model",
        "slot": "the first that is free",
        "mapper": "it is no cartridge",
    }


def test_a_guessed_mapper_is_a_warning_at_the_users_line():
    with pytest.warns(MachineWarning, match="the mapper of program is a guess: konami") as caught:
        m = Machine((HEADER + LOOP).ljust(0x20000, b"\1"), model="msx1")
    assert (m.setup.reasons["mapper"], caught[0].filename) == ("a guess", __file__)


def test_a_changed_setup_keeps_all_that_is_not_asked_for():
    first = setup_of(DOS_PROGRAM, hz=50, slot=2, arguments="x", model="msx1")
    first = first._replace(firmware=first.firmware._replace(filler=()))
    assert change(first, MachineOptions()) == first
    other = change(first, MachineOptions(model="msx1-eu", arguments=""))
    assert (other.slot, other.medium.command, other.hz) == (Slot(1), "", 50)
    assert change(first, MachineOptions(hz=60)).firmware.hz == 60
    assert change(first, MachineOptions(slot="1-3")).slot == Slot(1, 3)
    assert choices.with_builtin_bios(first._replace(bios="my.rom")).bios is None


SMALL = MSX1._replace(name="small", ram_size=8 * 1024)


@pytest.mark.parametrize(
    ("program", "options", "message"),
    [
        (HEADER + LOOP, {"hz": 55}, "an MSX shows 50 or 60 frames a second, not 55"),
        (HEADER + LOOP, {"arguments": "x"}, "program takes no arguments: it is no DOS program"),
        (HEADER + LOOP, {"slot": 3}, "goes in slot 1 or 2, or a subslot such as '2-1', not 3"),
        (HEADER + LOOP, {"slot": 2, "model": "msx1-eu"}, "has no room for a cartridge in slot 2"),
        (DOS_PROGRAM, {"model": SMALL}, "the model small has too little RAM for a disk drive"),
        (bload(0xDFFF, LOOP), {"model": SMALL}, "loads at DFFFh, but .* has RAM only from E000h"),
    ],
    ids=range(6),
)
def test_options_that_do_not_fit_are_refused(program, options, message):
    with pytest.raises(MsxbenchError, match=message):
        setup_of(program, **options)


@pytest.mark.parametrize(
    ("base", "fields", "mistake"),
    [
        (MSX1, {"ram_slot": Slot(3, 3), "hz": 50}, None),
        (MSX2, {"ram_slot": Slot(3, 1), "sub_rom_slot": Slot(1, 2)}, None),
        (MSX1, {"name": "Mine"}, "needs a name of its own"),
        (MSX1, {"name": "msx2"}, "needs a name of its own"),
        (MSX1, {"generation": 3}, "is of generation 3, for which there is no BIOS"),
        (MSX1, {"vdp": "v9990"}, "has an unknown VDP; there are tms9918, "),
        (MSX1, {"devices": ("fm",)}, "has an unknown device; there are "),
        (MSX2, {"vdp": "tms9918"}, "needs a V9938 and a slot for its sub-ROM"),
        (MSX2, {"sub_rom_slot": None}, "needs a V9938 and a slot for its sub-ROM"),
        (MSX1, {"ram_size": 128 * 1024}, "needs 8, 16, 32, 48 or 64 KB of RAM"),
        (MSX1, {"hz": 55}, "needs an hz of 50 or 60"),
        (MSX1, {"ram_pattern": b""}, "needs an hz of 50 or 60, and a ram_pattern"),
        (MSX1, {"ram_slot": Slot(4)}, "has slot 4, but slots and subslots are 0 to 3"),
        (MSX1, {"ram_slot": Slot(3, 4)}, "has slot 3-4, but"),
        (MSX1, {"ram_slot": Slot(0)}, "has parts in slots 0 and 0, which overlap"),
        (MSX2, {"ram_slot": Slot(3)}, "has parts in slots 3 and 3-0, which overlap"),
        (MSX2, {"ram_slot": Slot(3, 0)}, "has parts in slots 3-0 and 3-0, which overlap"),
        (MSX2, {"sub_rom_slot": Slot(0, 1)}, "has its sub-ROM in slot 0"),
        (MSX2, {"ram_slot": Slot(1), "sub_rom_slot": Slot(2)}, "leaves neither slot 1 nor slot 2"),
    ],
)
def test_a_record_must_describe_a_machine(base, fields, mistake):
    record = base._replace(**{"name": "mine", **fields})
    if not mistake:
        assert model_of(record) is record
        return
    with pytest.raises(UsageError, match=f"the model {record.name} {mistake}"):
        model_of(record)


def test_every_device_may_be_had_at_once():
    record = MODELS["msx2+"]._replace(name="mine")
    assert model_of(record) is record


def test_a_model_with_just_enough_ram_and_its_first_free_slot_will_do():
    choices._require_ram(DOS_PROGRAM, Medium("disk", b"", "", 0, disk=b""), MODELS["msx1-16k"])
    choices._require_ram(DOS_PROGRAM, Medium("bload", b"", "", 0, ((0xE000, b""),)), SMALL)
    assert choices._cartridge_slot(MSX1, None) == Slot(1)


@pytest.mark.parametrize(("text", "model"), [(b"1 SCREEN 12", "msx2+"), (b"1 SCREEN 8", "msx2")])
def test_a_disk_gets_the_model_that_its_loader_asks_for(text, model):
    disk = Program(image_of_files({"AUTOEXEC.BAS": text}), name="a.dsk")
    assert choices._model_needed(medium_of(disk, None))[0].name == model


def test_a_trial_is_run_only_where_the_bytes_give_a_reason(monkeypatch):
    def trials_of(data, name="program"):
        tried = []
        monkeypatch.setattr(
            choices, "_trial", lambda _, *what: tried.append((what[0].name, what[1]))
        )
        choices._model_needed.__wrapped__(medium_of(Program(data, name=name), "plain"))
        return tried

    assert trials_of(HEADER + LOOP) == trials_of(LOOP, "a.com") == []
    assert trials_of(HEADER + ASKS) == [("msx2", 600)]
    assert trials_of(HEADER + b"MSX" + ASKS) == [("msx2", 600), ("msx1", 60)]
    assert trials_of(image_of_files({"A.COM": b"\x32\xff\xff"}), "a.dsk") == [("msx2", 64)]


def test_only_page_2_in_slot_3_0_counts_as_missing_ram():
    def misses(primary, secondary):
        slots = SimpleNamespace(primary=primary, secondary=[0, 0, 0, secondary])
        return choices._misses_ram(SimpleNamespace(slots=slots))

    assert [misses(0x30, 0xCF), misses(0x60, 0), misses(0x30, 0x10)] == [True, False, False]


def test_a_like_machine_keeps_a_mapper_that_was_asked_for():
    first = setup_of(HEADER + LOOP, mapper="ascii8")
    assert change(first, MachineOptions()).medium.mapper == "ascii8"
    assert change(first, MachineOptions(mapper="konami")).medium.mapper == "konami"
