"""Video memory: what a write must tell the sprites and the frame's log, and how it is wired."""

from msxbench.hardware.video.beam import Beam
from msxbench.hardware.video.history import FrameLog
from msxbench.hardware.video.layout import ScreenLayout
from msxbench.hardware.video.sprites import SpriteStatus
from msxbench.msx.timing import LINE_CYCLES

_HALF = 0x10000

# With R#1 bit 7 clear the TMS9918 drives 4-kilobit memories, and address bits 6 to 12 are rotated.
_TO_16K = [a & 0x2000 | (a & 0x40) << 6 | (a & 0x1F80) >> 1 for a in range(0, 0x4000, 64)]
_TO_4K = [a & 0x2000 | (a & 0x1000) >> 6 | (a & 0xFC0) << 1 for a in range(0, 0x4000, 64)]


class VideoMemory:
    def __init__(self, data: bytearray, beam: Beam, sprites: SpriteStatus, log: FrameLog) -> None:
        self.data, self._beam, self._sprites, self._log = data, beam, sprites, log
        self.layout = sprites.scanner.layout
        self.awkward = False  # a command runs, or an address may not be the byte that it reaches

    def lay_out(self, layout: ScreenLayout) -> None:
        self.layout = self._sprites.scanner.layout = layout

    def is_timed(self, start: int, stop: int) -> bool:
        """Whether it matters when these addresses are written, so a plain store will not do."""
        return self._log.recording or self.layout.has_sprites_in(start, stop)

    def write(self, address: int, value: int, now: int) -> None:
        if self.layout.has_sprites_in(address, address + 1):
            self._sprites.check(now)
        if self._log.recording and now >= self._beam.top:
            self._log.vram.append((now, 0, address, self.data[address : address + 1]))
        self.data[address] = value

    def write_block(self, address: int, data: bytes, first: int, step: int) -> None:
        beam, sprites = self._beam, self._sprites
        stop, last = address + len(data), first + step * (len(data) - 1)
        if self.data.startswith(data, address):
            return
        if self._log.recording and last >= beam.top:
            self._log.vram.append((first, step, address, self.data[address:stop]))
        if self.layout.has_sprites_in(address, stop):
            sprites.check(first)
            line = beam.top + sprites.checked * LINE_CYCLES
            while line <= last and sprites.can_change():  # it meets a half-written block
                count = (line - first + step - 1) // step
                self.data[address : address + count] = data[0:count]
                sprites.check(line)
                line += LINE_CYCLES
            sprites.check(last)
        self.data[address:stop] = data

    def rewire(self, data: bytearray, now: int) -> None:
        """A register has changed the address lines, so that all bytes have new addresses."""
        if self._log.recording and now >= self._beam.top:
            self._log.vram.append((now, 0, 0, bytes(self.data)))
        self.data[:] = data


def tms9918_chip_size(vram: bytearray, large: bool) -> bytearray:
    return bytearray().join([vram[start : start + 64] for start in (_TO_16K if large else _TO_4K)])


def v9938_chip_size(vram: bytearray, large: bool) -> bytearray:
    """After a change of VR in R#8. The 32 KB of 16-kilobit memories lie spread over the rest."""
    moved = bytearray(vram)
    if vram != bytes(len(vram)):  # as at power-on, when every BIOS sets VR
        for address in reversed(range(0x8000)) if large else range(0x8000):
            spread = (address & 0x7FC0) << 2 | (address & 0x7F) << 1 | 1
            moved[address], moved[spread] = moved[spread], moved[address]
    return moved


def to_planar(vram: bytearray) -> bytearray:
    """Screens 7 and 8 take even addresses from the first half and odd ones from the second."""
    mixed = bytearray(len(vram))
    mixed[::2], mixed[1::2] = vram[:_HALF], vram[_HALF:]
    return mixed


def from_planar(vram: bytearray) -> bytearray:
    return vram[::2] + vram[1::2]
