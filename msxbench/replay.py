"""Replays: which keys are held in each frame, and the text file that keeps them."""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from msxbench.errors import (
    Diagnostic,
    DiagnosticError,
    Span,
    UnknownName,
    UsageError,
    did_you_mean,
)
from msxbench.files import read_file, write_file
from msxbench.msx.keys import key_set

__all__ = ["Replay"]

VERSION = 1
MAX_FRAMES = 24 * 60 * 60 * 60  # a day
MAX_BYTES = 16 << 20
_HEADER = "msxbench replay"
_NO_KEYS: frozenset[str] = frozenset()
_FIELDS = {
    "rom": (r".+", "a name"),
    "sha1": (r"(?i)[0-9a-f]{40}", "40 hexadecimal digits"),
    "model": (r"[\w+-]+", "the name of a model, such as msx1 or msx2"),
    "hz": (r"[56]0", "50 or 60"),
    "mapper": (r"[\w-]+", "the name of a mapper"),
    "stack": (r"(?i)drive", "drive"),
    "args": (r".+", "the arguments of a DOS program"),
    "sram": (
        r"(?i)([0-9a-f]{2}){1,65536}(\s*\*\s*[0-9]{1,7})?",
        "hexadecimal, such as 01ff or ff * 80",
    ),
    "length": (r"[0-9]+", "a number of frames"),
}
_IDENTITY = ("rom", "sha1", "model", "hz", "mapper", "stack")
# Most of an SRAM is blank, so a line is a long run of one byte, or else up to 32 bytes.
_SRAM_LINE = re.compile(rb"(.)\1{31,}|.{1,32}", re.DOTALL)
_MAX_SRAM = 1 << 22  # with a drive, it is all that was written to the disk


class Replay:
    """Keys by frame, counted from power-on. A set of keys is held until the next one.

    `length` is in frames, and no key is held from there on. The other fields say what the keys
    were played on and may be None; `sram` is the cartridge's memory at power-on.
    """

    def __init__(
        self,
        keys: Mapping[int, Iterable[str] | str] | None = None,
        length: int | None = None,
        *,
        rom: str | None = None,
        sha1: str | None = None,
        model: str | None = None,
        hz: int | None = None,
        mapper: str | None = None,
        sram: bytes | None = None,
    ) -> None:
        self.rom, self.sha1, self.model, self.hz = rom, sha1, model, hz
        self.mapper, self.sram = mapper, sram
        self.stack: str | None = None  # "drive" if a lone BLOAD file started as with one
        self.arguments: str | None = None  # of a DOS program, or a disk's command
        self._frames: list[int] = []
        self._keys: list[frozenset[str]] = []
        self.length = 0
        for frame, held in sorted((keys or {}).items()):
            self.record(frame, key_set(held))
        if length is not None:
            self.truncate(length)
            self.length = length

    @property
    def changes(self) -> dict[int, frozenset[str]]:
        """The keys held from each frame at which they change."""
        return dict(zip(self._frames, self._keys, strict=True))

    def keys_at(self, frame: int) -> frozenset[str]:
        """The keys that are held in that frame."""
        index = bisect_right(self._frames, frame)
        return self._keys[index - 1] if index and frame < self.length else _NO_KEYS

    def next_change(self, frame: int) -> int | None:
        """The first frame after `frame` with other keys, or None if there is none."""
        index = bisect_right(self._frames, frame)
        if index < len(self._frames):
            return self._frames[index]
        return self.length if self.keys_at(frame) else None

    def append(self, keys: Iterable[str] | str, frames: int = 1) -> None:
        """Add frames at the end, in which `keys` are held."""
        if frames > 0:
            start = self.length
            self.record(start, key_set(keys))
            self.length = start + frames

    def record(self, frame: int, keys: frozenset[str]) -> None:
        """Make `frame` the last frame, with `keys` (canonical names) held in it.

        Later frames are forgotten, and any gap before it keeps the keys that were last held.
        """
        if not 0 <= frame < MAX_FRAMES:
            raise UsageError(f"a replay has frames 0 to {MAX_FRAMES - 1:,}, not {frame:,}")
        self.truncate(frame)
        if keys != (self._keys[-1] if self._keys else _NO_KEYS):
            self._frames.append(frame)
            self._keys.append(keys)
        self.length = frame + 1

    def truncate(self, length: int) -> None:
        """Forget everything from frame `length` on."""
        if length < self.length:
            index = bisect_left(self._frames, length)
            del self._frames[index:], self._keys[index:]
            self.length = length

    def continue_with(self, other: Replay | None, start: int, stop: int) -> None:
        """End with the frames from `start` to before `stop` of another replay, or with no keys."""
        self.truncate(start)
        other = other or Replay()
        frame: int | None = start
        while frame is not None and frame < stop:
            self.record(frame, other.keys_at(frame))
            frame = other.next_change(frame)
        self.length = stop

    def identify(self, identity: Mapping[str, Any]) -> None:
        """Note what the keys were played on, from `Machine.identity`."""
        for field in _IDENTITY:
            setattr(self, field, identity.get(field))
        self.arguments = identity.get("args")

    def copy(self) -> Replay:
        """A replay with the same keys and settings, which can be changed by itself."""
        twin = Replay()
        vars(twin).update(vars(self), _frames=list(self._frames), _keys=list(self._keys))
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Replay) and vars(self) == vars(other)

    def __repr__(self) -> str:
        changes = {frame: sorted(keys) for frame, keys in self.changes.items()}
        return f"Replay({changes}, {self.length})"

    def __str__(self) -> str:
        """The text of its file."""
        lines = [f"{_HEADER} {VERSION}"]
        for field in _IDENTITY:
            # A file's name may hold a line break or a comment sign.
            if value := " ".join(re.sub("[#;]", " ", str(getattr(self, field) or "")).split()):
                lines.append(f"{field} {value}")
        if self.arguments:
            lines.append(f"args {quote(self.arguments, errors='replace')}")
        for part in _SRAM_LINE.finditer(self.sram or b""):
            lines.append(
                f"sram {part[1].hex()} * {len(part[0])}" if part[1] else f"sram {part[0].hex()}"
            )
        lines += [f"length {self.length}", ""]
        for frame, keys in self.changes.items():
            lines.append(" ".join([str(frame), *(sorted(keys) or ["none"])]))
        return "\n".join(lines) + "\n"

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save it as text. If that fails, an old file stays whole."""
        write_file(path, str(self).encode(errors="replace"))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Replay:
        text = read_file(path, MAX_BYTES).decode("utf-8-sig", errors="replace")
        return cls.parse(text, os.fspath(path))

    @classmethod
    def parse(cls, text: str, path: str = "<replay>") -> Replay:
        reader = _ReplayReader()
        number, line = 1, ""
        try:
            for number, line in enumerate(re.split(r"\r\n?|\n", text.rstrip("\x1a")), 1):  # noqa: B007
                if content := re.split("[#;]", line, maxsplit=1)[0].strip():
                    reader.take(content)
            return reader.finish()
        except UsageError as error:
            shown = line[:200] if line.expandtabs().isprintable() else ""
            raise DiagnosticError([Diagnostic(str(error), Span(path, number, shown))]) from None


def _frame_number(digits: str) -> int:
    if len(digits) > 12 or int(digits) > MAX_FRAMES:
        raise UsageError(f"a replay is at most {MAX_FRAMES:,} frames long")
    return int(digits)


class _ReplayReader:
    """Takes the lines of a file one by one, without their comments."""

    def __init__(self) -> None:
        self._started = False
        self._fields: dict[str, str] = {}
        self._sram = bytearray()
        self._replay = Replay()
        self._key_sets: dict[str, frozenset[str]] = {}

    def take(self, line: str) -> None:
        if not self._started:
            self._header(line)
        elif match := re.fullmatch(r"([0-9]+)(?:\s*[:,=]|\s|$)(.*)", line):
            self._keys(_frame_number(match[1]), match[2])
        elif match := re.fullmatch(r"([A-Za-z]\w*)\s*[:=]?\s*(.*)", line):
            self._field(match[1].lower(), match[2])
        else:
            raise UsageError("expected a frame number and keys, such as '60 left space'")

    def finish(self) -> Replay:
        if not self._started:
            self._header("")
        replay, fields = self._replay, self._fields
        replay.length = int(fields.get("length", replay.length))
        replay.rom, replay.sha1 = fields.get("rom"), fields.get("sha1")
        replay.model, replay.mapper = fields.get("model"), fields.get("mapper")
        replay.stack = fields.get("stack")
        replay.arguments = unquote(fields["args"]) if "args" in fields else None
        replay.hz = int(fields["hz"]) if "hz" in fields else None
        replay.sram = bytes(self._sram) or None
        return replay

    def _header(self, line: str) -> None:
        match = re.fullmatch(r"msxbench[\s-]+replay\s+v?([0-9]{1,9})", line.lower())
        if not match:
            raise UsageError(f"a replay is UTF-8 text that starts with '{_HEADER} {VERSION}'")
        if int(match[1]) != VERSION:
            raise UsageError(f"this replay is version {match[1]}; only {VERSION} can be read")
        self._started = True

    def _field(self, name: str, value: str) -> None:
        if name not in _FIELDS:
            hint = did_you_mean(name, _FIELDS) or "; a line of keys starts with its frame number"
            raise UsageError(f"unknown field '{name[:40]}'{hint}")
        pattern, expected = _FIELDS[name]
        if not re.fullmatch(pattern, value):
            raise UsageError(f"{name} must be {expected}")
        if name == "sram":
            digits, _, times = value.partition("*")
            data, count = bytes.fromhex(digits.strip()), int(times or 1)
            if len(self._sram) + len(data) * count > _MAX_SRAM:
                raise UsageError(f"SRAM is at most {_MAX_SRAM:,} bytes")
            self._sram += data * count
            return
        if name in self._fields:
            raise UsageError(f"{name} is given twice")
        self._fields[name] = value if name in ("rom", "args") else value.lower()
        if name == "length":
            self._check_length(_frame_number(value))

    def _keys(self, frame: int, words: str) -> None:
        replay = self._replay
        if frame < replay.length:
            raise UsageError(
                f"frame {frame} comes after frame {replay.length - 1}; "
                "give each frame once, in order, with all its keys"
            )
        if words not in self._key_sets:
            names = re.findall(r"[^\s,+]+", words.lower())
            if any(len(name) > 40 for name in names):
                raise UnknownName("key", max(names, key=len)[:40] + "...")
            self._key_sets[words] = _NO_KEYS if names in (["none"], ["-"]) else key_set(names)
        keys = self._key_sets[words]
        # Letting go just as the replay ends adds no frame.
        if keys or frame != int(self._fields.get("length", -1)):
            replay.record(frame, keys)
        if "length" in self._fields:
            self._check_length(int(self._fields["length"]))

    def _check_length(self, length: int) -> None:
        if self._replay.length > length:
            last = self._replay.length - 1
            raise UsageError(f"frame {last} is past the end: the length is {length}")
