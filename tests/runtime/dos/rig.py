"""A machine under MSX-DOS whose calls a test makes one by one."""

from operator import attrgetter

from msxbench import Machine, Program
from msxbench.disks.folders import image_of_files

DATA = bytes(range(200))
IDLE = b"\x18\xfe"
PATH, SECOND, BUFFER = 0x4000, 0x4200, 0x5000
FILLER = b"\xee"  # in the buffer, before a call
# What a register holds if a test does not say, so that a call cannot give a result by chance.
GARBAGE = {"a": 0x51, "b": 0x52, "d": 0x54, "e": 0x55, "h": 0x56, "l": 0x57, "ix": 0x5859}
DATE = (1990 - 1980) << 9 | 1 << 5 | 1
ROOT_DIRECTORY = 7 * 512  # on a disk of 720 KB


class Rig:
    """`dos(0x48, "a hl", b=5)` makes a call and gives those registers; by default, A."""

    def __init__(self, machine):
        self.m, self.volume = machine, machine.system.drive.volume

    def __call__(self, number, wanted="a", **given):
        return self.at(5, wanted, c=number, **given)

    def at(self, address, wanted="a", **given):
        """Text or bytes for DE or HL are put in memory, with a zero after them."""
        for name, place in ("de", PATH), ("hl", SECOND):
            if isinstance(given.get(name), str | bytes):
                text = given[name]
                self.put(place, (text.encode("latin-1") if isinstance(text, str) else text) + b"\0")
                given[name] = place
        taken = "".join(name for name in given if name in ("bc", "de", "hl"))
        garbage = {name: value for name, value in GARBAGE.items() if name not in taken}
        result = self.m.call(address, **garbage | given)
        values = [attrgetter(name)(result) for name in wanted.split()]
        return values[0] if len(values) == 1 else tuple(values)

    def put(self, address, data):
        self.m.memory.write(address, data)

    def get(self, address, size):
        return self.m.memory.read(address, size)

    def number(self, address, size):
        return int.from_bytes(self.get(address, size), "little")

    def text(self, address=BUFFER):
        return self.get(address, 256).partition(b"\0")[0].decode("latin-1")

    def type(self, keys):
        """Put keys into the BIOS's buffer of 40 bytes at FBF0h, as its interrupt would."""
        for key in keys:
            place = self.m.memory.word("PUTPNT")
            self.m.memory[place] = key
            self.m.memory.set_word("PUTPNT", 0xFBF0 + (place - 0xFBF0 + 1) % 40)

    def set_attributes(self, path, attributes):
        self.volume.store(self.volume.entry_of(path)._replace(attributes=attributes))


def started(model):
    """At the first instruction of a program, with DATA.BIN on the disk."""
    machine = Machine(Program(IDLE, name="game.com"), model=model, contracts=False)
    machine.disk["DATA.BIN"] = DATA
    machine.run_until(0x100)
    machine.memory.write(BUFFER, FILLER * 0x400)
    return Rig(machine)


def with_disk(files, model="msx2", **options):
    program = Program(image_of_files(files), name="a.dsk")
    return Machine(program, model=model, contracts=False, **options)
