"""The sprite tables, read as a list of sprites."""

from typing import NamedTuple

from msxbench.hardware.video.layout import ScreenLayout

EARLY_CLOCK = 0x80  # in a colour byte: 32 pixels further left
COMBINE = 0x40  # sprite mode 2 (CC): OR this colour into the sprite before
NO_COLLISION = 0x20  # sprite mode 2 (IC)


class Sprite(NamedTuple):
    x: int
    y: int
    pattern: int
    color: int
    visible: bool


def list_sprites(
    vram: bytes | bytearray, layout: ScreenLayout, scroll: int, lines: int
) -> list[Sprite]:
    """The 32 sprites where they show. In sprite mode 2, the colour is that of the top line."""
    sprites = []
    shown = layout.sprites_enabled
    height = layout.sprite_height
    table = layout.sprite_attribute_table
    for number in range(32):
        y, x, pattern, color = vram[table + 4 * number : table + 4 * number + 4]
        shown = shown and y != layout.sprite_terminator
        if layout.sprite_mode == 2:
            color = vram[layout.sprite_colors(number)]
        y = (y + 1 - scroll + 31 & 255) - 31
        x -= 32 if color & EARLY_CLOCK else 0
        visible = shown and -height < y < lines and -height < x
        sprites.append(Sprite(x, y, pattern, color & 15, visible))
    return sprites
