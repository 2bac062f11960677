"""A VDP without a CPU, and port accesses that are made on it and on openMSX at the same cycles."""

import zlib

import numpy as np

from msxbench.hardware.device import Clock
from msxbench.hardware.video import make_vdp
from msxbench.msx.models import MODELS
from msxbench.render.screen.picture import draw
from tools import openmsx

DATA, CONTROL, PALETTE, INDIRECT = 0x98, 0x99, 0x9A, 0x9B
LINE = 228

# R#0 to R#6 as BASIC sets them, with the display on.
SCREENS = {
    "0": [0x00, 0xD0, 0x00, 0x00, 0x01, 0x00, 0x00],
    "1": [0x00, 0xC0, 0x06, 0x80, 0x00, 0x36, 0x07],
    "2": [0x02, 0xC0, 0x06, 0xFF, 0x03, 0x36, 0x07],
    "3": [0x00, 0xC8, 0x02, 0x00, 0x00, 0x36, 0x07],
    "80 columns": [0x04, 0x50, 0x03, 0x27, 0x02, 0x00, 0x00],
    "4": [0x04, 0x40, 0x06, 0xFF, 0x03, 0x3F, 0x07],
    "5": [0x06, 0x40, 0x1F, 0x00, 0x00, 0xEF, 0x0F],
    "6": [0x08, 0x40, 0x1F, 0x00, 0x00, 0xEF, 0x0F],
    "7": [0x0A, 0x40, 0x1F, 0x00, 0x00, 0xF7, 0x1E],
    "8": [0x0E, 0x40, 0x1F, 0x00, 0x00, 0xF7, 0x1E],
}
STOP, POINT, PSET, SRCH, LINE_COMMAND = 0, 4, 5, 6, 7
LMMV, LMMM, LMCM, LMMC, HMMV, HMMM, YMMM, HMMC = range(8, 16)


class Program(Clock):
    """What a Z80 program would do, in terms of `out` and `read`."""

    model = "msx1"

    def register(self, index, value):
        self.out(CONTROL, value, 0x80 | index)

    def screen(self, name, sprites=0):
        """`sprites` is the low bits of R#1: 2 for large, 1 for magnified."""
        for index, value in enumerate(SCREENS[name]):
            self.register(index, value | sprites if index == 1 else value)
        if self.model != "msx1":
            self.register(8, 0x08)
            self.register(11, 1 if name in "78" else 0)

    def seek(self, address, write=True):
        if self.model != "msx1":
            self.register(14, address >> 14)
        self.out(CONTROL, address & 255, address >> 8 & 0x3F | write << 6)

    def status(self, register=0):
        if self.model != "msx1":
            self.register(15, register)
        return self.read(CONTROL)

    def command(self, code, operation=0, **parameters):
        self.register(17, 32)
        self.out(INDIRECT, *command_bytes(code, operation, **parameters))


def command_bytes(code, operation=0, sx=0, sy=0, dx=0, dy=0, nx=0, ny=0, color=0, arg=0):
    words = b"".join(word.to_bytes(2, "little") for word in (sx, sy, dx, dy, nx, ny))
    return words + bytes([color, arg, code << 4 | operation])


class Rig(Program):
    """The board's part: it keeps the time, and passes on the events."""

    def __init__(self, model="msx1", hz=60, at_vsync=False):
        self.model, self.time = model, 0
        self.vdp = make_vdp(MODELS[model].vdp, hz, self, at_vsync)
        self._inputs, self._outputs = self.vdp.inputs(), self.vdp.outputs()

    def now(self):
        return self.time

    def wake(self):
        pass

    def out(self, port, *values):
        for value in values:
            self._outputs[port](value)

    def read(self, port):
        return self._inputs[port]()

    def wait(self, cycles):
        self.time += cycles
        if self.time >= self.vdp.next_event:
            self.vdp.advance(self.time)

    def finish_frame(self):
        frame = self.vdp.frame
        while self.vdp.frame == frame:
            self.wait(self.vdp.next_event - self.time)

    def wait_for_line(self, line):
        while self.vdp.line_at(self.time) != line:
            self.wait(LINE // 4)


# The debugger can write to a port but not read one, so the CPU idles in RAM and is sent to an IN.
_PRELUDE = """
port_out 0xAB 0x82
port_out 0xA8 0xC0
debug write memory 0xFFFF 0x80
debug write_block memory 0xC000 [binary format H* DB98DB99[string repeat 00 200]C304C0]
reg pc 0xC004
proc now {} { note log [cycles] }
proc look {port} {
    reg pc [expr {0xC000 + 2 * ($port & 1)}]
    wait_cycles 1
    note log [expr {[cycles] - 3}] [reg a] [cycles]
    reg pc 0xC004
    reg a
}
proc irq {} {
    note log [expr {[debug probe read VDP.IRQvertical] | [debug probe read VDP.IRQhorizontal]}]
}
"""


def checksums(data, size):
    return [zlib.crc32(data[start : start + size]) for start in range(0, len(data), size)]


class Script(Program):
    """Steps for openMSX, whose CPU idles. `check` repeats them here and compares all along."""

    def __init__(self, model="msx1", hz=60):
        self.model, self.hz = model, hz
        self.label = ""
        self._steps = []
        self._inputs = {}
        self._summaries = {}  # by name, what to keep of a picture or of VRAM
        self._pictures = False

    def _add(self, tcl, repeat):
        self._steps.append((tcl, repeat, self.label))

    def out(self, port, *values):
        self._add(
            f"port_out {port} {' '.join(map(str, values))}", lambda: self.rig.out(port, *values)
        )

    def read(self, port):
        self._add(f"look {port}", lambda: self._look(port))

    def _look(self, port):
        value, after = self._catch_up()
        ours = self.rig.read(port)
        assert ours == value, f"port {port:X}h at {self.rig.time}: {ours:02X}h, not {value:02X}h"
        self.rig.wait(after - self.rig.time)
        return value

    def _catch_up(self):
        cycle, *values = next(self._log)
        self.rig.wait(cycle - self.rig.time)
        return values

    def wait(self, cycles):
        self._add(f"wait_cycles {cycles}; now", self._catch_up)

    def finish_frame(self):
        self._add("wait_frames 1; now", self._catch_up)

    def wait_for_command(self, every):
        def repeat():
            while self._look(CONTROL) & 1:
                pass

        self.register(15, 2)
        self._add(f"while {{[look {CONTROL}] & 1}} {{ wait_cycles {every} }}", repeat)

    def poke(self, address, data):
        name = f"data{len(self._steps)}"
        self._inputs[name] = data
        tcl = f"debug write_block VRAM {address} [input {name}]"
        self._add(tcl, lambda: self.rig.vdp.poke(address, data))

    def compare_irq(self):
        def repeat():
            assert [self.rig.vdp.irq] == next(self._log), f"the interrupt at {self.rig.time}"

        self._add("irq", repeat)

    def compare_vram(self):
        name = f"vram{len(self._steps)}"
        self._summaries[name] = lambda output: checksums(output[name], 0x4000)

        def repeat():
            self.rig.vdp.sync()
            assert checksums(self.rig.vdp.vram, 0x4000) == self._answers[name], "VRAM, by 16 KB"

        self._add(f"keep {name} [whole VRAM]", repeat)

    def compare_registers(self):
        def repeat():
            self.rig.vdp.sync()
            masks = self.rig.vdp.register_masks
            theirs = bytes(
                value & mask for value, mask in zip(next(self._log), masks, strict=False)
            )
            assert self.rig.vdp.registers.hex(" ") == theirs.hex(" ")

        self._add("binary scan [whole {VDP regs}] cu* values; note log {*}$values", repeat)

    def compare_picture(self, lines_off=0):
        """After `finish_frame`. Up to `lines_off` lines may differ."""
        name = f"shot{len(self._steps)}"
        self._pictures = True

        def summary(picture):
            data = np.ascontiguousarray(picture).tobytes()
            return checksums(data, picture[0].size * (1 if lines_off else 64))

        def repeat():
            ours = draw(self.rig.vdp)
            bands = zip(summary(ours), self._answers[name][str(ours.shape[1])], strict=True)
            wrong = [number for number, (one, other) in enumerate(bands) if one != other]
            assert len(wrong) <= lines_off, f"bands {wrong} of the picture differ"

        widths = [256] if self.model == "msx1" else [256, 512]
        self._summaries[name] = lambda out: {str(w): summary(out.picture(name, w)) for w in widths}
        self._add(f"shot {name}", repeat)

    def check(self, peer):
        tcl = _PRELUDE + "now\n" + "\n".join(step[0] for step in self._steps)

        def ask():
            machine = {"model": self.model, "hz": self.hz, "pictures": self._pictures}
            output = openmsx.run(tcl, **machine, inputs=self._inputs, timeout=4)
            answers = {name: summary(output) for name, summary in self._summaries.items()}
            return answers | {"log": output.numbers("log")}

        self._answers = peer(tcl, ask)
        self._log = iter(self._answers["log"])
        self.rig = Rig(self.model, self.hz, at_vsync=True)
        self.rig.vdp.record_picture = self._pictures
        self._catch_up()
        for number, (_, repeat, label) in enumerate(self._steps):
            try:
                repeat()
            except AssertionError as error:
                recent = self._steps[max(0, number - 12) : number + 1]
                error.add_note(f"{label}, after: {'; '.join(step[0] for step in recent)}")
                raise
