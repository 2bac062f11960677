"""The V9938's drawing commands: what each does to VRAM and to R#32 to R#46.

A command works from the registers as they stand, so one that is rewritten in mid-flight changes
course. Expansion RAM is not fitted: it reads as ones, and what is written to it is lost.
"""

from msxbench.hardware.video.canvas import Canvas

POINT, PSET, SRCH, LINE, LMMV, LMMM, LMCM, LMMC, HMMV, HMMM, YMMM, HMMC = range(4, 16)

SX, SY, DX, DY, NX, NY, CLR, ARG, CMD = 32, 34, 36, 38, 40, 42, 44, 45, 46
# The bits of ARG.
MAJ, EQ, DIX, DIY, MXS, MXD, MXC = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40

# The least ticks after each VRAM access for one pixel or byte, and after the last of a row.
GAPS = {
    POINT: ((0,), 0),
    PSET: ((24, 0), 0),
    SRCH: ((88,), 0),
    LINE: ((24, 88), 120),
    LMMV: ((24, 72), 136),
    LMMM: ((32, 24, 64), 128),
    HMMV: ((48,), 104),
    HMMM: ((24, 64), 128),
    YMMM: ((24, 40), 40),
}


class Counters:
    """The engine's own registers."""

    def __init__(self, source_x: int = 0, x: int = 0, count: int = 0, found: bool = False) -> None:
        self.source_x = source_x  # S#8 and S#9; LINE keeps its error here
        self.x = x
        self.count = count  # what is left of a row; the dots that LINE has drawn
        self.found = found  # BD in S#2


class Command:
    """What is left of a command. `rows` counts the units, pixels or bytes, in each of its runs."""

    rows: list[int]

    def __init__(self, canvas: Canvas, registers: bytearray, counters: Counters, new: bool) -> None:
        self.canvas, self.registers, self.counters = canvas, registers, counters
        self.sx, self.sy = self._word(SX), self._word(SY)
        self.dx, self.dy = self._word(DX), self._word(DY)
        self.nx, self.ny = self._word(NX), self._word(NY)
        self.color, self.arg = registers[CLR], registers[ARG]
        self.code, self.operation = registers[CMD] >> 4, registers[CMD] & 15
        self.tx = -1 if self.arg & DIX else 1
        self.ty = -1 if self.arg & DIY else 1
        self.height = 1  # no more lines than this are read or written
        self.prepare(new)

    def prepare(self, new: bool) -> None:
        self.rows = [1]

    def do(self, units: int) -> None:
        raise NotImplementedError

    def writes(self, start: int, stop: int) -> bool:
        """Whether it may write to any of these addresses."""
        return self.code not in (POINT, SRCH, LMCM) and self._covers(self.dy, start, stop)

    def touches(self, start: int, stop: int) -> bool:
        """Whether it may read or write the lines of these addresses."""
        reads = self.code in (POINT, SRCH, LMCM, LMMM, HMMM, YMMM)
        return self.writes(start, stop) or (reads and self._covers(self.sy, start, stop))

    def _covers(self, y: int, start: int, stop: int) -> bool:
        pitch, reach = self.canvas.pitch, self.canvas.reach
        low = (y if self.ty > 0 else y - self.height + 1) * pitch
        return (start - low) % reach < self.height * pitch or (low - start) % reach < stop - start

    def is_beside(self, start: int, stop: int) -> bool:
        """Whether it surely keeps out of the columns of these addresses, on every line."""
        return False

    def _word(self, index: int) -> int:
        return self.registers[index] | self.registers[index + 1] << 8

    def _store(self, index: int, word: int) -> None:
        self.registers[index], self.registers[index + 1] = word & 0xFF, word >> 8

    def _read(self, x: int, y: int) -> int:
        return 0xFF if self.arg & MXS else self.canvas.point(x, y)

    def _plot(self, x: int, y: int) -> None:
        if not self.arg & MXD:
            self.canvas.fill(self.canvas.place(x, y), 1, 1, self.operation, self.color)


class PointCommand(Command):
    def do(self, units: int) -> None:
        self.registers[CLR] = self._read(self.sx, self.sy)


class PsetCommand(Command):
    def do(self, units: int) -> None:
        self._plot(self.dx, self.dy)


class SearchCommand(Command):
    def prepare(self, new: bool) -> None:
        if new:
            self.counters.source_x = self.sx
        x, count = self.counters.source_x, 1
        color, differ = self.color & self.canvas.color_mask, self.arg & EQ != 0
        while not (found := (self._read(x, self.sy) == color) != differ):
            x += self.tx
            if x & self.canvas.width:
                break
            count += 1
        self.rows, self._left, self._found = [count], count, found

    def do(self, units: int) -> None:
        self._left -= units
        if not self._left:
            self.counters.found = self._found
            if self._found:  # it stays on that pixel
                units -= 1
        self.counters.source_x = self.counters.source_x + units * self.tx & 1023


class LineCommand(Command):
    def prepare(self, new: bool) -> None:
        counters = self.counters
        if new:
            counters.source_x, counters.x, counters.count = self.nx - 1 >> 1 & 1023, self.dx, 0
        x, y, error = counters.x, self.dy, counters.source_x
        steep = self.arg & MAJ
        self._path = [(x, y, error)]
        self.rows = [0]
        for left in range(self.nx - counters.count & 1023, -1, -1):
            self.rows[-1] += 1
            x, y = (x, y + self.ty) if steep else (x + self.tx, y)
            turns = error < self.ny
            if steep or (left and not x & self.canvas.width):
                if turns:
                    x, y = (x + self.tx, y) if steep else (x, y + self.ty)
                    error += self.nx
                error = error - self.ny & 1023
            self._path.append((x & 1023, y & 1023, error))
            if not left or x & self.canvas.width:
                break
            if turns:
                self.rows.append(0)
        self.height = abs(y - self.dy) + 1
        self._at = 0

    def do(self, units: int) -> None:
        for x, y, _ in self._path[self._at : self._at + units]:
            self._plot(x, y)
        self._at += units
        self.counters.x, y, self.counters.source_x = self._path[self._at]
        self.counters.count = self.counters.count + units & 1023
        self._store(DY, y)


class BlockCommand(Command):
    """The commands that go over a rectangle. Those that move bytes count x in bytes."""

    def prepare(self, new: bool) -> None:
        code, counters = self.code, self.counters
        unit = self.canvas.per_byte if code >= HMMV else 1
        self._columns = columns = self.canvas.width // unit
        self._copies: bool = code in (LMMM, HMMM, YMMM)
        self.receives: bool = code in (LMMC, HMMC)
        self._x = (self.sx if code == LMCM else self.dx) // unit
        self._source_x = self.sx // unit if code in (LMMM, HMMM) else self._x
        self._width = self._clip(self._x, self._source_x, 0 if code == YMMM else self.nx // unit)
        self._regular: bool = new and self._x < columns > self._source_x
        if new:
            counters.x, counters.source_x, counters.count = self._x, self._source_x, self._width
        else:
            counters.count = self._clip(counters.x, counters.source_x, counters.count or columns)

        height = self.ny or 1024
        if self.ty < 0:  # going up, a command stops at line 0; going down, it wraps
            if code != LMCM:
                height = min(height, self.dy + 1)
            if code == LMCM or self._copies:
                height = min(height, self.sy + 1)
        self.height = self.lines_left = height
        self.rows = [self._width] * height
        self.rows[0] = counters.count
        self._y, self._source_y = self.dy, self.sy
        self._fills: bool = code in (LMMV, HMMV)
        if code in (LMMM, HMMM) and self.arg & MXS:
            self._fills, self.color = True, 0xFF
        if self._fills:
            self._filler: bytearray = bytearray([self.color]) * columns

    def is_beside(self, start: int, stop: int) -> bool:
        left = start % self.canvas.pitch
        right = left + stop - start
        if right > self.canvas.pitch:
            return False
        if self.code < HMMV:
            left, right = left * self.canvas.per_byte, right * self.canvas.per_byte
        if self.tx > 0:
            left -= self._width - 1
        else:
            right += self._width - 1
        return self._regular and not (left <= self._x < right or left <= self._source_x < right)

    def units_left(self) -> int:
        return self.counters.count + (self.lines_left - 1) * self._width

    def _clip(self, x: int, source_x: int, count: int) -> int:
        low, high = min(x, source_x), max(x, source_x)
        if high >= self._columns:
            return 1
        return min(count or self._columns, low + 1 if self.tx < 0 else self._columns - high)

    def do(self, units: int) -> None:
        while units:
            count = min(units, self.counters.count)
            if not self.arg & MXD:
                self._draw(count)
            self._move(count)
            units -= count

    def _move(self, count: int) -> None:
        counters = self.counters
        if count < counters.count:
            counters.x += count * self.tx
            counters.source_x += count * self.tx
            counters.count -= count
            return
        counters.x, counters.source_x, counters.count = self._x, self._source_x, self._width
        self.lines_left -= 1
        self.ny = self.ny - 1 & 1023
        self._store(NY, self.ny)
        if self.code != LMCM:
            self._y = self._y + self.ty & 1023
            self._store(DY, self._y)
        if self._copies or self.code == LMCM:
            self._source_y = self._source_y + self.ty & 1023
            self._store(SY, self._source_y)

    def _first_byte(self, x: int, y: int, count: int) -> int:
        return self.canvas.address(x if self.tx > 0 else x - count + 1, y)

    def _draw(self, count: int) -> None:
        y, source_y = self._y, self._source_y
        canvas, x, source_x, tx = self.canvas, self.counters.x, self.counters.source_x, self.tx
        if self.code >= HMMV:
            start = self._first_byte(x, y, count)
            source = self._first_byte(source_x, source_y, count)
            if self._fills:
                canvas.put_bytes(start, count, self._filler, 0)
            elif 0 < (start - source) * tx < count:  # each byte is the source of a later one
                for done in range(count):
                    at = done if tx > 0 else count - 1 - done
                    canvas.put_bytes(start + at, 1, canvas.vram, source + at)
            else:
                canvas.put_bytes(start, count, canvas.vram, source)
        elif self._fills:
            canvas.fill(canvas.place(x, y), count, tx, self.operation, self.color)
        else:
            place, source = canvas.place(x, y), canvas.place(source_x, source_y)
            canvas.blend(place, count, tx, self.operation, canvas.vram, source, tx * canvas.bits)

    def receive(self, data: bytearray) -> int:
        """LMMC and HMMC: take bytes from the CPU, and say how many were wanted."""
        canvas, used = self.canvas, 0
        while used < len(data) and self.lines_left:
            x, count = self.counters.x, min(len(data) - used, self.counters.count)
            if self.arg & MXD:
                pass
            elif self.code == HMMC:
                part: bytearray = data[used : used + count][:: self.tx]
                canvas.put_bytes(self._first_byte(x, self._y, count), count, part, 0)
            else:
                place, source = canvas.place(x, self._y), 8 * used + 8 - canvas.bits
                canvas.blend(place, count, self.tx, self.operation, data, source, 8)
            self._move(count)
            used += count
        return used

    def send(self) -> None:
        """LMCM: have the next pixel ready for the CPU."""
        self.registers[CLR] = self._read(self.counters.x, self._source_y)
        self._move(1)


KINDS: dict[int, type[Command]] = {
    POINT: PointCommand,
    PSET: PsetCommand,
    SRCH: SearchCommand,
    LINE: LineCommand,
}
KINDS.update(dict.fromkeys(range(LMMV, HMMC + 1), BlockCommand))
