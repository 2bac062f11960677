"""One line of the picture, pixel by pixel, by the rules of the TMS9918, V9938 and V9958 manuals.

Where they are silent, as on the levels of the colours, the rule is what openMSX shows.
`r` is the 64 registers followed by the palette. The low bits of the tables' registers are set.
"""

import random
from types import SimpleNamespace

from msxbench.hardware.video.history import VideoFrame
from msxbench.hardware.video.layout import layout_of

TMS, V9938, V9958 = "tms9918", "v9938", "v9958"
TMS_COLORS = (
    "000500 000500 3cc548 73d97c 5b60df 8282ee bd6950 62e4eb "
    "dd7059 fe927c cccc5c ddd886 37af40 b970b5 cad3c9 f9fff8"
)
# R#0 to R#6 and R#11, with the display on.
MODES = {
    "text 1": [0x00, 0x50, 0x02, 0x00, 0x03, 0x00, 0x00, 0],
    "text 2": [0x04, 0x50, 0x07, 0x27, 0x04, 0x00, 0x00, 0],
    "graphic 1": [0x00, 0x40, 0x06, 0x80, 0x01, 0x36, 0x07, 0],
    "graphic 2": [0x02, 0x40, 0x06, 0xFF, 0x03, 0x36, 0x07, 0],
    "multicolor": [0x00, 0x48, 0x02, 0x00, 0x02, 0x36, 0x07, 0],
    "graphic 3": [0x04, 0x40, 0x06, 0xFF, 0x03, 0x3F, 0x07, 0],
    "graphic 4": [0x06, 0x40, 0x3F, 0x00, 0x00, 0xEF, 0x0F, 0],
    "graphic 5": [0x08, 0x40, 0x7F, 0x00, 0x00, 0xEF, 0x0F, 0],
    "graphic 6": [0x0A, 0x40, 0x3F, 0x00, 0x00, 0xF7, 0x1E, 1],
    "graphic 7": [0x0E, 0x40, 0x3F, 0x00, 0x00, 0xF7, 0x1E, 1],
}
BITMAPS = {"graphic 4": 4, "graphic 5": 2, "graphic 6": 4, "graphic 7": 8}  # bits to a pixel
SPRITE_MODE_1 = ("graphic 1", "graphic 2", "multicolor")
# Green, red and blue of the sprites in graphic 7.
FIXED_SPRITES = "000 002 030 032 300 302 330 332 472 007 070 077 700 707 770 777"
NOISE = random.Random(1).randbytes(0x20000)


def registers(mode, chip=V9938, **others):
    r = bytearray(64) + bytes(n for c in range(16) for n in (c % 8 << 4 | c // 2, 7 - c * 3 % 8))
    *r[:7], r[11] = MODES[mode]
    r[7], r[8] = 0xE6, 0 if chip == TMS else 0x08
    for name, value in others.items():
        r[int(name[1:])] = value
    return r


def vdp_with(chip, r, vram, lines=192, **fields):
    """Stands in for a chip that has just shown this frame."""
    frame = VideoFrame(chip != TMS, lines, vram, bytes(r), v9958=chip == V9958, **fields)
    vdp = SimpleNamespace(v9938=chip != TMS, lines=lines, vram=vram, registers=r[:47])
    vdp.layout, vdp.palette = layout_of(bytes(r[:12]), vdp.v9938), r[64:]
    vdp.present_frame = vdp.last_frame = lambda: frame
    return vdp


def mode_of(r):
    return next(name for name, m in MODES.items() if (m[0], m[1] & 0x18) == (r[0], r[1] & 0x18))


def attribute_table(r):
    table = r[11] << 15 | r[5] << 7
    return table if mode_of(r) in SPRITE_MODE_1 else table & ~0x180


def level(fraction):
    return int(255 * fraction ** (1 / 1.1))


def rgb(chip, *three_bits):
    if chip == V9958:  # it has five bits, and repeats the top two
        return bytes(level((n << 2 | n >> 1) / 31) for n in three_bits)
    return bytes(level(n / 7) for n in three_bits)


def palette(chip, r):
    if chip == TMS:
        return [bytes.fromhex(color) for color in TMS_COLORS.split()]
    return [rgb(chip, r[at] >> 4, r[at + 1], r[at] & 7) for at in range(64, 96, 2)]


def direct(chip, byte):
    return rgb(chip, byte >> 2 & 7, byte >> 5, (0, 2, 4, 7)[byte & 3])


def is_yjk(r):
    return mode_of(r) in ("graphic 6", "graphic 7") and r[25] & 0x08


def width_of(r):
    return 512 if mode_of(r) in ("text 2", "graphic 5", "graphic 6") and not is_yjk(r) else 256


def border(chip, r):
    """Of a whole line."""
    colors, mode = palette(chip, r), mode_of(r)
    if mode == "graphic 7" and not is_yjk(r):
        return [direct(chip, r[7])] * 256
    if mode == "graphic 5":
        return [colors[r[7] >> 2 & 3], colors[r[7] & 3]] * 256
    return [colors[r[7] & 15]] * width_of(r)


def bits(byte, count=8):
    return [byte >> 7 - n & 1 for n in range(count)]


def text_line(r, vram, y, blink):
    """Colour numbers. R#23 only turns the rows within each character."""
    columns = 80 if mode_of(r) == "text 2" else 40
    names = (r[2] & 0xFC if columns == 80 else r[2]) << 10
    numbers = []
    for cell in range(y // 8 * columns, (y // 8 + 1) * columns):
        paper, ink = r[7] & 15, r[7] >> 4
        if blink and columns == 80 and bits(vram[(r[3] >> 3 << 9) + cell // 8])[cell % 8]:
            paper, ink = r[12] & 15, r[12] >> 4 or r[12] & 15
        pattern = vram[(r[4] << 11) + vram[names + cell] * 8 + (y + r[23]) % 8]
        numbers += [ink if bit else paper for bit in bits(pattern, 6)]
    return numbers


def tile_line(r, vram, y):
    mode, numbers = mode_of(r), []
    for name in vram[(r[2] << 10) + y // 8 * 32 :][:32]:
        if mode == "multicolor":
            pattern, color = 0xF0, vram[(r[4] << 11) + name * 8 + y // 8 % 4 * 2 + y // 4 % 2]
        elif mode == "graphic 1":
            pattern, color = vram[(r[4] << 11) + name * 8 + y % 8], vram[(r[3] << 6) + name // 8]
        else:
            row = y // 64 * 0x800 + name * 8 + y % 8
            pattern, color = vram[(r[4] >> 2 << 13) + row], vram[(r[3] >> 7 << 13) + row]
        numbers += [color >> 4 if bit else color & 15 for bit in bits(pattern)]
    return numbers


def yjk_line(data, colors, with_palette):
    pixels = []
    for at, byte in enumerate(data):
        low = [part & 7 for part in data[at & ~3 :][:4]]
        k, j = (n - 64 if n > 31 else n for n in (low[0] + 8 * low[1], low[2] + 8 * low[3]))
        y = byte >> 3
        parts = y + j, y + k, (5 * y - 2 * j - k + 2) // 4
        color = bytes(level(min(max(part, 0), 31) / 31) for part in parts)
        pixels.append(colors[byte >> 4] if with_palette and byte & 8 else color)
    return pixels


def page_line(chip, r, vram, y, page, blink):
    """`page` stands for R#2."""
    mode, colors, behind = mode_of(r), palette(chip, r), border(chip, r)
    scrolled = (y + r[23]) % 256
    if mode.startswith("text"):
        numbers, scale = text_line(r, vram, y, blink), width_of(r) // 256
        numbers = [r[7] & 15] * 9 * scale + numbers + [r[7] & 15] * 7 * scale
    elif mode in BITMAPS:
        size = 256 if mode in ("graphic 6", "graphic 7") else 128
        data, depth = vram[((page >> 5) * 256 + scrolled) * size :][:size], BITMAPS[mode]
        if is_yjk(r):
            return yjk_line(
                data, [colors[0] if r[8] & 0x20 else behind[0], *colors[1:]], r[25] & 16
            )
        if depth == 8:
            return [direct(chip, byte) for byte in data]
        numbers = [
            b >> shift & 2**depth - 1 for b in data for shift in range(8 - depth, -1, -depth)
        ]
    else:
        numbers = tile_line(r[:2] + bytes([page]) + r[3:], vram, scrolled)
    return [colors[n] if n or r[8] & 0x20 else behind[x] for x, n in enumerate(numbers)]


def background(chip, r, vram, y, blink, odd_field):
    page, mode, scale = r[2], mode_of(r), width_of(r) // 256
    if mode in BITMAPS and (blink or (r[9] & 0x04 and not odd_field)):
        page &= ~0x20
    pixels = page_line(chip, r, vram, y, page, blink)
    if mode.startswith("text"):
        moved = pixels[-r[27] * scale :] + pixels[: -r[27] * scale] if r[27] else pixels
        return moved[: 249 * scale] + border(chip, r)[249 * scale :]
    if r[25] & 0x01 and r[2] & 0x20:
        pixels = page_line(chip, r, vram, y, page & ~0x20, blink) + pixels
    return [pixels[(x + (8 * r[26] - r[27]) * scale) % len(pixels)] for x in range(256 * scale)]


def sprites(r, vram, y):
    """The colour number at each x that has a sprite."""
    mode = mode_of(r)
    if mode.startswith("text") or r[8] & 0x02 or not r[1] & 0x40:
        return {}
    is_first_mode, table = mode in SPRITE_MODE_1, attribute_table(r)
    size, scale = 16 if r[1] & 2 else 8, 2 if r[1] & 1 else 1
    found, count, group = {}, 0, None
    for number in range(32):
        top, left, name, color = vram[table + 4 * number :][:4]
        if top == (208 if is_first_mode else 216) or count == (4 if is_first_mode else 8):
            break
        row = (y + r[23] - top - 1) % 256 // scale
        if row >= size:
            continue
        count += 1
        if not is_first_mode:
            color = vram[table - 0x200 + 16 * number + row]
        if is_first_mode or not color & 0x40:
            group = number
        if group is None or not (color & 15 or r[8] & 0x20):
            continue
        start = (r[6] << 11) + (name & 0xFC if size == 16 else name) * 8 + row
        pattern = bits(vram[start]) + bits(vram[start + 16])
        for across in range(size * scale):
            if pattern[across // scale]:
                x = left + across - (32 if color & 0x80 else 0)
                front, mixed = found.setdefault(x, (group, 0))
                if front == group:
                    found[x] = group, mixed | color & 15
    return {x: color for x, (_, color) in found.items() if 0 <= x < 256}


def adjustment(nibble):
    return [0, -1, -2, -3, -4, -5, -6, -7, 8, 7, 6, 5, 4, 3, 2, 1][nibble]


def line(chip, r, vram, y, dots=None, blink=False, odd_field=True):
    """The RGB of each pixel. `dots` are the sprites, if they were looked up at another time."""
    edge, colors, mode, scale = border(chip, r), palette(chip, r), mode_of(r), width_of(r) // 256
    if not r[1] & 0x40:
        return edge
    pixels = background(chip, r, vram, y, blink, odd_field)
    if mode == "graphic 7" and not is_yjk(r):
        colors = [rgb(chip, *map(int, (c[1], c[0], c[2]))) for c in FIXED_SPRITES.split()]
    if not r[8] & 0x02 and not mode.startswith("text"):
        for x, color in (sprites(r, vram, y) if dots is None else dots).items():
            halves = divmod(color, 4) if mode == "graphic 5" else [color] * scale
            pixels[x * scale : (x + 1) * scale] = [colors[half] for half in halves]
    if hidden := 8 if r[25] & 0x02 else r[27]:
        hidden = (hidden + (9 if mode.startswith("text") else 0)) * scale
        pixels[:hidden] = edge[:hidden]
    shift = (adjustment(r[18] & 15) + (4 if r[25] & 0x08 else 0)) * scale
    return [pixels[x - shift] if 0 <= x - shift < len(edge) else edge[x] for x in range(len(edge))]


def crowded_vram(r, y, seed=0):
    """Random bytes, with a dozen sprites near line `y`: some overlap, and some cross an edge."""
    vram, choose = bytearray(NOISE), random.Random(seed).choice
    if not mode_of(r).startswith("text"):
        table = attribute_table(r)
        for number in range(32):
            is_near = number % 2 or number > 20
            top = (y + r[23] - choose(range(-4, 14))) % 256 if is_near else (y + r[23] + 99) % 256
            left = choose([0, 20, 28, 31, 100, 104, 109, 241, 249, 255])
            vram[table + 4 * number : table + 4 * number + 2] = top, left
    return vram
