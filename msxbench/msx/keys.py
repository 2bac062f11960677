"""The names of keys and joystick lines, and their places in the international key matrix."""

from collections.abc import Iterable

from msxbench.errors import UnknownName

KEYBOARD_ROWS = 11

# Each row from bit 0 up. The last two are the joystick ports.
_ROWS = (
    "0 1 2 3 4 5 6 7",
    "8 9 minus equals backslash leftbracket rightbracket semicolon",
    "quote backquote comma period slash accent a b",
    "c d e f g h i j",
    "k l m n o p q r",
    "s t u v w x y z",
    "shift ctrl graph caps code f1 f2 f3",
    "f4 f5 escape tab stop backspace select return",
    "space home insert delete left up down right",
    "num-multiply num-plus num-divide num-0 num-1 num-2 num-3 num-4",
    "num-5 num-6 num-7 num-8 num-9 num-minus num-comma num-period",
    "joy1-up joy1-down joy1-left joy1-right joy1-a joy1-b",
    "joy2-up joy2-down joy2-left joy2-right joy2-a joy2-b",
)
PLACES = {
    name: (row, 1 << bit)
    for row, names in enumerate(_ROWS)
    for bit, name in enumerate(names.split())
}
KEY_NAMES = tuple(PLACES)
GAME_KEYS = ("left", "right", "up", "down", "space")  # what most games are played with

_ALIASES = {
    "enter": "return", "esc": "escape", "control": "ctrl", "bs": "backspace", "ins": "insert",
    "del": "delete", "kana": "code", " ": "space", "-": "minus", "=": "equals", "\\": "backslash",
    "[": "leftbracket", "]": "rightbracket", ";": "semicolon", "'": "quote", "`": "backquote",
    ",": "comma", ".": "period", "/": "slash",
}  # fmt: skip


def canonical(name: str) -> str:
    """The one spelling of a key's name; letter case and common other names are forgiven."""
    key = str(name).lower().replace("_", "-")
    key = _ALIASES.get(key, key)
    if key not in PLACES:
        raise UnknownName("key", str(name), KEY_NAMES)
    return key


def pressed_lines(keys: frozenset[str]) -> list[int]:
    """For each keyboard row and then each joystick, the bits of the keys that are down."""
    lines = [0] * len(_ROWS)
    for key in keys:
        row, bit = PLACES[key]
        lines[row] |= bit
    return lines


def key_set(keys: Iterable[str] | str) -> frozenset[str]:
    """From names, or from a text such as "left space"."""
    return frozenset(map(canonical, keys.split() if isinstance(keys, str) else keys))
