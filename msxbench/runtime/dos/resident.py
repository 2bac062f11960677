"""The disk ROM, the drive's code in RAM, and the work area that programs read."""

import struct
from functools import cache

from msxbench.disks.sectors import Geometry
from msxbench.files import BUNDLED
from msxbench.hardware.memory.slots import Slots
from msxbench.msx.memory import BDOS, PAGE_SIZE, WORK_AREA
from msxbench.msx.work_area import HIMEM
from msxbench.program import Program
from msxbench.project.targets import assemble
from msxbench.runtime.kept import kept

PROGRAM_START = 0x0100
BOOT_SECTOR, BOOT_ENTRY = 0xC000, 0xC01E
DOS_ENTRY = 0xDC06
TOP_OF_BASIC = 0xDE79  # HIMEM, as on a machine with drives A and B
FAT_BUFFER, SECTOR_BUFFER, DRIVE_PARAMETERS = 0xE595, 0xED97, 0xF195
DISK_ERROR_HANDLER, SHOW_DISK_ROM, SHOW_RAM, H_PHYD = 0xF323, 0xF368, 0xF36B, 0xFFA7
DOS_VERSION = 0xF313  # 0 under MSX-DOS 1

# The entries of a disk ROM.
DSKIO, DSKCHG, GETDPB, CHOICE, DSKFMT = 0x4010, 0x4013, 0x4016, 0x4019, 0x401C
START_BASIC, FORMAT, GETSLT = 0x4022, 0x4025, 0x402D
ROM_INIT = 0x4040
_RET, _JP = b"\xc9", b"\xc3"
# Each entry has a byte for its trap, and then a `ret`.
DISK_ROM = (b"AB" + ROM_INIT.to_bytes(2, "little")).ljust(16, b"\0").ljust(PAGE_SIZE, _RET)
# MSX-DOS starts in the text screen: this ROM calls INITXT, at 4038h, on its way to ROM_INIT.
_TO_TEXT_SCREEN = bytes.fromhex("cd6c00 f3 00000000")
DOS_ROM = b"AB\x38\x40" + DISK_ROM[4:0x38] + _TO_TEXT_SCREEN + DISK_ROM[0x40:]


@cache
def resident() -> Program:
    return kept("drive", lambda: assemble(BUNDLED / "disk" / "resident.asm"))


def code_between(start: int, stop: int) -> bytes:
    return resident().data[start - DOS_ENTRY : stop - DOS_ENTRY]


def is_resident(slots: Slots, address: int) -> bool:
    """Whether our code is there. A program that needs no DOS may have put its own in its place."""
    symbols = resident().symbols
    of_dos = DOS_ENTRY, symbols["dos_end"]
    for start, stop in of_dos, (symbols["drive_code"], symbols["drive_end"]):
        if start <= address < stop:
            first, last = max(address - 1, start), min(address + 3, stop)
            return slots.peek_block(first, last) == code_between(first, last)
    return False


def word(value: int) -> bytes:
    return value.to_bytes(2, "little")


def _jump(label: str) -> bytes:
    return _JP + word(resident().symbols[label])


def drive_parameters(geometry: Geometry) -> bytes:
    """A drive parameter block, but for the drive's number before and the FAT's address after."""
    return struct.pack(
        "<BHBBBBHBBHHBH",
        geometry.media,
        geometry.sector_size,
        15,  # the mask and shift that give the entries in a sector of a directory
        4,
        geometry.cluster_sectors - 1,
        geometry.cluster_sectors.bit_length(),
        geometry.fat_start,
        geometry.fats,
        min(geometry.root_entries, 254),
        geometry.data_start,
        geometry.clusters + 1,
        geometry.fat_sectors,
        geometry.root_start,
    )


def drive_memory(geometry: Geometry, ram_slot: int, rom_slot: int) -> dict[int, bytes]:
    """What any machine with a drive has in RAM, by address."""
    symbols = resident().symbols
    start = symbols["drive_code"]
    return {
        DRIVE_PARAMETERS: bytes(WORK_AREA - DRIVE_PARAMETERS),
        DRIVE_PARAMETERS + 1: drive_parameters(geometry) + word(FAT_BUFFER),
        0xF24F: _RET * 15,  # the hooks that programs set, such as the prompt for another disk
        start: code_between(start, symbols["drive_end"]),
        0xF341: bytes([ram_slot] * 4),  # RAMAD0 to RAMAD3
        0xF347: bytes([1, rom_slot]),  # the number of drives, and the master disk ROM
        0xF349: word(TOP_OF_BASIC) + word(DOS_ENTRY - 6) + word(SECTOR_BUFFER) * 3,
        0xF355: word(DRIVE_PARAMETERS),
        0xF365: b"\xdb\xa8\xc9",  # in a,(0A8h); ret
        SHOW_DISK_ROM: _jump("show_disk_rom") + _jump("show_ram") + _jump("transfer") + _RET * 12,
        BDOS: _jump("bdos"),
        0xFB21: bytes([1, rom_slot]),  # DRVTBL
        HIMEM: word(TOP_OF_BASIC),
        0xFD99: b"\x01",  # DEVICE: how many disk ROMs there are
        H_PHYD: physical_io_hook(rom_slot),
    }


def physical_io_hook(rom_slot: int) -> bytes:
    """A CALLF of DSKIO. Programs read the disk ROM's slot from it."""
    return bytes([0xF7, rom_slot]) + word(DSKIO) + _RET


def page_0() -> dict[int, bytes]:
    """The entries of MSX-DOS, and the code that they lead to."""
    return {
        0x0000: _jump("cpm_entries").ljust(PROGRAM_START, b"\0"),
        0x0005: _jump("dos_entry"),
        0x000C: _jump("dos_read_slot"),
        0x0014: _jump("dos_write_slot"),
        0x001C: _jump("dos_call_slot"),
        0x0024: _jump("dos_enable_slot"),
        0x0030: _jump("dos_call_far"),
        0x0038: _jump("dos_interrupt"),
        DOS_ENTRY - 6: bytes(6) + code_between(DOS_ENTRY, resident().symbols["dos_end"]),
    }


def dos_2_memory() -> dict[int, bytes]:
    return {
        DOS_VERSION: b"\x23",
        0xFB20: b"\x01",  # HOKVLD: EXTBIO may be called
        0xFFCA: _jump("extended_bios") + _RET * 2,
    }
