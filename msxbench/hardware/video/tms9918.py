"""The TMS9918A (60 Hz) and TMS9929A (50 Hz) of the MSX1. External video is not emulated."""

from msxbench.hardware.device import Clock
from msxbench.hardware.video.beam import Beam
from msxbench.hardware.video.chip import Vdp
from msxbench.hardware.video.vram import tms9918_chip_size


class Tms9918(Vdp):
    register_masks = bytes([0x03, 0xFB, 0x0F, 0xFF, 0x07, 0x7F, 0x07, 0xFF])

    def __init__(self, hz: int, clock: Clock, at_vsync: bool) -> None:
        super().__init__(0x4000, bytearray(8), Beam(hz, at_vsync), clock)

    def write_control(self, value: int) -> None:
        # Both bytes go straight into the address, even when they are meant for a register.
        if not self._latched:
            for tell_latch in self.on_latch.callbacks:
                tell_latch(value)
            self._latched = True
            self._latch = value
            self.address = self.address & 0x3F00 | value
            return
        self._latched = False
        address = (value & 0x3F) << 8 | self._latch
        if value < 0x80:
            for tell_address in self.on_address.callbacks:
                tell_address(address, value >= 0x40)
        self.address = address
        if value >= 0x80:
            index = value & 7
            if value > 0x87:
                self.on_missing_register.emit(value & 0x7F)
            for tell_register in self.on_register.callbacks:
                tell_register(index, self._latch)
            value = self._latch & self.register_masks[index]
            if value != self.registers[index]:
                self._change_register(index, value, self._now())
        elif value < 0x40:
            self._read_ahead()

    def _change_register(self, index: int, value: int, now: int) -> None:
        rewired = index == 1 and (value ^ self.registers[1]) & 0x80
        super()._change_register(index, value, now)
        if rewired:
            self._memory.rewire(tms9918_chip_size(self.vram, large=value >= 0x80), now)
