"""The VDP's registers, the PSG and the SCC, in words."""

import struct
from collections.abc import Iterator
from math import log2

from pygame import Rect

from msxbench.hardware.sound import psg, scc
from msxbench.hardware.video import Vdp
from msxbench.hardware.video.history import adjustment
from msxbench.msx.memory import word_at
from msxbench.msx.timing import CPU_HZ
from msxbench.viewer import paint
from msxbench.viewer.panels.page import Panel, PanelPage, Runs

_COMMANDS = "STOP ? ? ? POINT PSET SRCH LINE LMMV LMMM LMCM LMMC HMMV HMMM YMMM HMMC"
_NOTES = "C C# D D# E F F# G G# A A# B"
_PSG_TONE_HZ, _SCC_TONE_HZ = CPU_HZ / 32, CPU_HZ / scc.WAVE_LENGTH


def _on(value: int) -> str:
    return "on" if value else "off"


def _set_bits(value: int, names: dict[int, str]) -> str:
    return ", ".join(name for bit, name in names.items() if value & bit) or "-"


def screen_text(vdp: Vdp) -> str:
    return "an undocumented screen" if vdp.screen is None else f"screen {vdp.screen}"


def vdp_registers(vdp: Vdp, is_v9958: bool) -> dict[int, str]:
    layout, r, mode = vdp.layout, vdp.registers, screen_text(vdp)
    ink, backdrop = divmod(r[7], 16)
    size = f"{layout.sprite_size}x{layout.sprite_size}{' doubled' if r[1] & 1 else ''}"
    meanings = {
        0: f"{mode}, line interrupt {_on(r[0] & 0x10)}" if vdp.v9938 else mode,
        1: f"display {_on(r[1] & 0x40)}, interrupt {_on(r[1] & 0x20)}, sprites {size}",
        2: f"{'page' if layout.bitmap else 'names'} at {layout.name_table:04X}h",
        3: f"colours at {layout.color_table:04X}h" if layout.screen in (1, 2, 4) else "-",
        4: "-" if layout.bitmap else f"patterns at {layout.pattern_table:04X}h",
        5: f"sprite attributes at {layout.sprite_attribute_table:04X}h",
        6: f"sprite patterns at {layout.sprite_pattern_table:04X}h",
        7: f"backdrop {r[7]}" if layout.direct_colors else f"text {ink}, backdrop {backdrop}",
    }
    if not vdp.v9938:
        return meanings
    meanings |= {
        8: f"sprites {_on(~r[8] & 2)}, colour 0 {'solid' if r[8] & 0x20 else 'transparent'}",
        9: f"{212 if r[9] & 0x80 else 192} lines, {50 if r[9] & 2 else 60} Hz, "
        f"interlace {_on(r[9] & 8)}",
        10: "high bits of R3",
        11: "high bits of R5",
        12: f"blinking text {r[12] >> 4} on {r[12] & 15}",
        13: f"blink {10 * (r[13] >> 4)} frames on, {10 * (r[13] & 15)} off",
        14: f"VRAM access from {(r[14] & 7) << 14:05X}h",
        15: f"port 99h reads S{r[15] & 15}",
        16: f"port 9Ah sets colour {r[16] & 15}",
        17: f"port 9Bh sets R{r[17] & 63}{'' if r[17] & 0x80 else ' and on'}",
        18: f"picture moved by {adjustment(r[18])}, {adjustment(r[18] >> 4)}",
        19: f"line interrupt at {r[19]}",
        23: f"scrolled up by {r[23]}",
    }
    if is_v9958:
        modes = {1: "two pages", 2: "left edge masked", 8: "YJK", 16: "with palette"}
        meanings[25] = _set_bits(r[25], modes)
        meanings[26] = f"scrolled left by {8 * (r[26] & 63)}"
        meanings[27] = f"and back by {r[27] & 7}"
    from_x, from_y, to_x, to_y, width, height = struct.unpack_from("<6H", r, 32)
    return meanings | {
        32: f"command from {from_x}, {from_y}",
        36: f"command to {to_x}, {to_y}",
        40: f"command size {width}, {height}",
        44: "command colour",
        45: f"command goes {'left' if r[45] & 4 else 'right'}, {'up' if r[45] & 8 else 'down'}",
        46: f"command {_COMMANDS.split()[r[46] >> 4]}",
    }


def vdp_status(vdp: Vdp) -> Iterator[tuple[int, int, str]]:
    value = vdp.peek_status()
    too_many = f"too many sprites at {value & 31}"
    yield 0, value, _set_bits(value, {0x80: "frame ended", 0x40: too_many, 0x20: "collision"})
    if vdp.v9938:
        value = vdp.peek_status(1)
        yield 1, value, _set_bits(value, {1: "line reached"})
        value = vdp.peek_status(2)
        names = {0x80: "ready", 0x40: "vertical blank", 0x20: "horizontal blank", 1: "busy"}
        yield 2, value, _set_bits(value, names)


class VdpPanel(Panel):
    title = "VDP"

    def draw(self, page: PanelPage) -> None:
        vdp = self.machine.board.vdp
        rows = [(f"S{number}", value, text) for number, value, text in vdp_status(vdp)]
        meanings = vdp_registers(vdp, self.machine.specification.vdp == "v9958")
        rows += [(f"R{number}", vdp.registers[number], text) for number, text in meanings.items()]
        page.caption = "" if vdp.latch is None else f"half written: {vdp.latch:02X}"
        for index in self.visible(page, len(rows)):
            name, value, text = rows[index]
            page.row([(f"{name:4}", paint.DIM), (f"{value:02X}  ", paint.BLUE), (text, paint.TEXT)])


def pitch_text(hz: float) -> str:
    """Such as "440 Hz A4"."""
    octave, note = divmod(round(12 * log2(hz / 440)) + 57, 12)
    return f"{hz:5.0f} Hz {_NOTES.split()[note]}{octave}" if 16 < hz < 20_000 else "inaudible"


def psg_rows(r: bytes) -> list[Runs]:
    rows: list[Runs] = []
    for channel, name in enumerate("ABC"):
        period, volume = word_at(r, 2 * channel) & 0xFFF, r[8 + channel] & 31
        sounds = _set_bits(~r[psg.MIXER] >> channel, {1: "tone", 8: "noise"})
        level = "envelope" if volume & 16 else f"volume {volume}"
        text = f"{period:03X} {pitch_text(_PSG_TONE_HZ / max(period, 1)):12}  {level:9}  {sounds}"
        rows.append([(f"PSG {name} ", paint.BLUE), (text, paint.TEXT if volume else paint.DIM)])
    envelope = f"envelope period {word_at(r, 11)}, shape {r[psg.ENVELOPE_SHAPE] & 15}"
    rows.append([(f"noise period {r[6] & 31}; {envelope}", paint.TEXT)])
    return [*rows, [(r.hex(" ").upper(), paint.DIM)]]


def scc_rows(r: bytes) -> list[Runs]:
    rows: list[Runs] = []
    for channel in range(5):
        period = word_at(r, scc.PERIODS + 2 * channel) & 0xFFF
        volume, is_on = r[scc.VOLUMES + channel] & 15, r[scc.ENABLE] >> channel & 1
        pitch = pitch_text(_SCC_TONE_HZ / (scc.counted_period(period, r[scc.DEFORMATION]) + 1))
        text = f"{period:03X} {pitch:12}  volume {volume:<2}  {_on(is_on)}"
        color = paint.TEXT if volume and is_on else paint.DIM
        rows.append([(f"SCC {channel + 1} ", paint.VIOLET), (text, color)])
    return rows


class SoundPanel(Panel):
    title = "Sound"
    _COLUMNS, _WAVE_COLUMN = 52, 40

    def draw(self, page: PanelPage) -> None:
        board = self.machine.board
        rows = psg_rows(bytes(board.psg.registers))
        registers = bytes(board.scc.registers) if board.scc else b""
        first_of_scc = len(rows)
        rows += scc_rows(registers) if registers else []
        across = 2 if registers and page.columns >= 2 * self._COLUMNS else 1
        for index in self.visible(page, len(rows) // across):
            row, channel = page.row(rows[index]), index - first_of_scc
            column = self._COLUMNS * (across - 1)
            if column:
                channel = index
                page.write(rows[first_of_scc + index], *page.cells(row, column, 0).topleft)
            if channel >= 0:  # the fifth channel shares the fourth's wave
                wave = registers[min(channel, 3) * scc.WAVE_LENGTH :][: scc.WAVE_LENGTH]
                _draw_wave(page, page.cells(row, column + self._WAVE_COLUMN, 12), wave)


def _draw_wave(page: PanelPage, place: Rect, wave: bytes) -> None:
    width = max(place.width // len(wave), 1)
    for index, sample in enumerate(memoryview(wave).cast("b")):
        height = round(sample * (place.height - 2) / 256)
        bar = place.x + index * width, place.centery - max(height, 0), width, max(abs(height), 1)
        page.surface.fill(paint.GREEN, bar)
