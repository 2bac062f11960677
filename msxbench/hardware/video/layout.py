"""What the control registers say about the screen: its mode, and where its tables lie in VRAM."""

from functools import lru_cache

# A mode is the bits M5 M4 M3 M2 M1.
GRAPHIC1 = 0x00
TEXT1 = 0x01
MULTICOLOR = 0x02
GRAPHIC2 = 0x04
TEXT1_BANKED = 0x05  # undocumented, TMS9918 only: a pattern table for each third of the screen
MULTICOLOR_BANKED = 0x06  # likewise
GRAPHIC3 = 0x08
TEXT2 = 0x09
GRAPHIC4 = 0x0C
GRAPHIC5 = 0x10
GRAPHIC6 = 0x14
GRAPHIC7 = 0x1C

SCREENS = {
    TEXT1: 0,
    TEXT2: 0,
    GRAPHIC1: 1,
    GRAPHIC2: 2,
    MULTICOLOR: 3,
    GRAPHIC3: 4,
    GRAPHIC4: 5,
    GRAPHIC5: 6,
    GRAPHIC6: 7,
    GRAPHIC7: 8,
}
LAYOUT_REGISTERS = 12  # R#0 to R#11
SPRITE_PATTERNS = 0x800  # bytes


class ScreenLayout:
    """What R#0 to R#11 give. It never changes, and `layout_of` gives the same one each time.

    The VDP makes an address by ANDing an index, padded with ones, with a table's `_mask`. So the
    low bits of a base register, which the manuals say to set, fold the table when they are clear.
    """

    def __init__(self, r: bytearray, v9938: bool, yjk: bool) -> None:
        self.mode = mode = (r[0] & 0x0E) << 1 | (r[1] & 0x08) >> 2 | (r[1] & 0x10) >> 4
        self.screen: int | None = SCREENS.get(mode)  # BASIC's number, if the mode is documented
        self.enabled: bool = r[1] & 0x40 != 0
        self.text: bool = mode in (TEXT1, TEXT2, TEXT1_BANKED)
        self.bitmap: bool = mode >= GRAPHIC4
        self.planar: bool = mode & 0x14 == 0x14  # the halves of VRAM take turns, byte by byte
        self.yjk: bool = yjk and self.planar  # four bytes are four pixels in the V9958's colours
        self.direct_colors: bool = mode == GRAPHIC7 and not self.yjk  # a byte is a colour
        self.width = 512 if mode in (TEXT2, GRAPHIC5, GRAPHIC6) and not self.yjk else 256
        # How many bytes can be addressed. VR=0 is for 16-kilobit memory chips.
        self.reach = 0x20000 if r[8] & 0x08 or self.planar else 0x8000
        self.transparent: bool = not r[8] & 0x20  # colour 0 shows the backdrop
        self.color0_collides: bool = not (v9938 and self.transparent)
        self._place_tables(r, v9938)
        self._place_sprites(r, v9938)

    def _place_tables(self, r: bytearray, v9938: bool) -> None:
        mode, last = self.mode, self.reach - 1
        self.name_mask = (r[2] << 10 | 0x3FF) & last
        self.color_mask = (r[10] << 14 | r[3] << 6 | 0x3F) & last
        self.pattern_mask = (r[4] << 11 | 0x7FF) & last
        if mode == GRAPHIC2 and not v9938:
            self.pattern_mask &= self.color_mask | ~0x7FF  # the TMS9918's R#3 folds these as well
        name_size, color_size, pattern_size = 0x400, 0x40, 0x800
        if self.planar:
            name_size, self.name_mask = 0x10000, self.name_mask << 1 & last | 1
        elif self.bitmap:
            name_size = 0x8000
        elif mode == TEXT2:
            name_size, color_size = 0x1000, 0x200
        elif mode in (GRAPHIC2, GRAPHIC3, TEXT1_BANKED, MULTICOLOR_BANKED):
            color_size = pattern_size = 0x2000
        self.name_table = self.name_mask & -name_size  # in screens 5 to 8, the page on show
        self.color_table = self.color_mask & -color_size
        self.pattern_table = self.pattern_mask & -pattern_size

    def _place_sprites(self, r: bytearray, v9938: bool) -> None:
        mode, base = self.mode, (r[11] << 15 | r[5] << 7) & self.reach - 1
        self.sprite_mode = 0  # in a screen without sprites
        self.sprites_per_line = 4
        self.sprite_terminator = 208  # the Y that hides a sprite and all after it
        self.sprite_attribute_table = base
        if mode in (GRAPHIC1, GRAPHIC2, MULTICOLOR) or (mode == MULTICOLOR_BANKED and not v9938):
            self.sprite_mode = 1
        elif mode in (GRAPHIC3, GRAPHIC4, GRAPHIC5, GRAPHIC6, GRAPHIC7):
            self.sprite_mode, self.sprites_per_line, self.sprite_terminator = 2, 8, 216
            self.sprite_attribute_table = base & ~0x180
        self.sprites_enabled: bool = self.enabled and self.sprite_mode != 0 and not r[8] & 0x02
        self.sprite_color_mask = (base | 0x7F) & ~0x200
        self.sprite_color_table = base & ~0x3FF  # in sprite mode 2, where the attributes follow it
        self.sprite_pattern_table = r[6] << 11 & self.reach - 1
        self.sprite_size = 16 if r[1] & 0x02 else 8  # before magnification
        self.sprite_scale = 2 if r[1] & 0x01 else 1
        self.sprite_height = self.sprite_size * self.sprite_scale
        # The addresses of the attributes and colours together.
        self.sprite_data_start = self.sprite_color_table if self.sprite_mode == 2 else base
        self.sprite_data_stop = self.sprite_data_start + (0x280 if self.sprite_mode == 2 else 0x80)

    def sprite_colors(self, number: int) -> int:
        """Where the 16 colour bytes of a sprite start, in sprite mode 2."""
        return (self.sprite_color_table | number << 4) & self.sprite_color_mask

    def has_sprites_in(self, start: int, stop: int) -> bool:
        """Whether any of these addresses is in a sprite table that is in use."""
        if not self.sprites_enabled:
            return False
        if start < self.sprite_data_stop and self.sprite_data_start < stop:
            return True
        return (
            start < self.sprite_pattern_table + SPRITE_PATTERNS and self.sprite_pattern_table < stop
        )


@lru_cache(maxsize=256)
def layout_of(registers: bytes, v9938: bool, yjk: bool = False) -> ScreenLayout:
    """`yjk` is that bit of R#25, which only drawing needs."""
    return ScreenLayout(bytearray(registers.ljust(LAYOUT_REGISTERS, b"\0")), v9938, yjk)
