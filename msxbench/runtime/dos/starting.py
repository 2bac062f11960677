"""What a disk starts by itself: its boot sector, or a command."""

from msxbench.basic.finding import choose_loader, disk_name, files_loaded, needs_msx2_plus
from msxbench.disks import names
from msxbench.disks.fat import ROOT, Volume
from msxbench.errors import MsxbenchError

_DOS_FILES = ("COMMAND.COM", "COMMAND2.COM", "MSXDOS.SYS", "MSXDOS2.SYS", "NEXTOR.SYS")
_BOOT_CODE = 0x1E
_RET = 0xC9


def root_files(volume: Volume) -> list[str]:
    entries = volume.entries(ROOT)
    return [names.unpacked(one.name) for one in entries if one.is_file and names.is_valid(one.name)]


def has_own_boot_code(volume: Volume) -> bool:
    """False for a PC's boot sector, and for one that only loads MSX-DOS, whose place we take."""
    sector = volume.sectors.sector(0)
    is_for_pc = b"IO      SYS" in sector or b"IBMBIO  COM" in sector
    if sector[0] not in (0xEB, 0xE9) or is_for_pc or sector[_BOOT_CODE] == _RET:
        return False
    if not any(sector[_BOOT_CODE : _BOOT_CODE + 6]):  # also as any later PC has it
        return False
    if b"MSXDOS  SYS" not in sector:
        return True
    # A game may have given its own loader that name, and then has no command interpreter.
    files = root_files(volume)
    has_commands = any(name.endswith((".COM", ".BAT")) for name in files)
    return "MSXDOS.SYS" in files and not has_commands and "AUTOEXEC.BAS" not in files


def first_command(volume: Volume) -> str | None:
    """The AUTOEXEC file that a real machine would take, or else the disk's only program."""
    files = root_files(volume)
    has_dos = any(name in _DOS_FILES for name in files)
    for name in ("AUTOEXEC.BAT", "AUTOEXEC.BAS") if has_dos else ("AUTOEXEC.BAS", "AUTOEXEC.BAT"):
        if name in files:
            return name
    if not programs(volume, (".COM",)):
        loader = choose_loader({name: volume.read_file(name) or b"" for name in files})
        if loader:
            return loader
    for suffix in ".COM", ".BAS", ".BIN":
        if found := programs(volume, (suffix,)):
            return found[0] if len(found) == 1 else None
    return None


def loader_needs_msx2_plus(volume: Volume, command: str) -> bool:
    """Whether the disk starts a BASIC loader that asks for one of its screens."""

    def read(name: str) -> bytes:
        return volume.read_file(name) or b""

    try:
        first = disk_name((command or first_command(volume) or "").rpartition(" ")[2])
        return any(needs_msx2_plus(read(name)) for name in [first, *files_loaded(first, read)])
    except MsxbenchError:
        return False  # the run names the damage, if it comes to it


def programs(volume: Volume, suffixes: tuple[str, ...] = (".COM", ".BAT", ".BAS")) -> list[str]:
    return [one for one in root_files(volume) if one.endswith(suffixes) and one not in _DOS_FILES]
