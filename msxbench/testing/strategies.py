"""Hypothesis strategies for what Z80 routines and games take."""

import math
from collections.abc import Iterable
from itertools import groupby

from hypothesis import strategies as st

from msxbench.errors import UsageError
from msxbench.msx.keys import GAME_KEYS, canonical


def _with_edges(low: int, high: int, edges: Iterable[int]) -> st.SearchStrategy[int]:
    """Any number in a range, but often one beside an edge. It shrinks as `integers` does."""
    near = {edge + step for edge in edges for step in (-1, 0, 1)}
    likely = sorted((number for number in near if low <= number <= high), key=abs)
    anywhere = st.integers(low, high)
    # `one_of` drops a strategy that it is given twice, and we want two in three from anywhere.
    return st.one_of(anywhere, st.sampled_from(likely), st.integers(low, high).map(int))


def byte() -> st.SearchStrategy[int]:
    """0 to 255, often where a carry or the sign changes."""
    return _with_edges(0, 0xFF, (0, 0x10, 0x80, 0xFF))


def signed_byte() -> st.SearchStrategy[int]:
    """-128 to 127, often at the ends or around 0."""
    return _with_edges(-0x80, 0x7F, (-0x80, 0, 0x7F))


def word() -> st.SearchStrategy[int]:
    """0 to 65535, often where a carry or the sign changes."""
    return _with_edges(0, 0xFFFF, (0, 0x80, 0x100, 0x1000, 0x8000, 0xFF00, 0xFFFF))


def signed_word() -> st.SearchStrategy[int]:
    """-32768 to 32767, often where a carry or the sign changes."""
    return _with_edges(-0x8000, 0x7FFF, (-0x8000, -0x100, -0x80, 0, 0x80, 0x100, 0x7FFF))


def angle(turn: int = 512) -> st.SearchStrategy[int]:
    """0 to just below a full turn, often on or beside an axis or a diagonal."""
    # In two parts, so that shrinking can move to another eighth, or to the start of this one.
    eighth = math.ceil(turn / 8)
    parts = st.tuples(st.integers(0, 7), _with_edges(0, eighth - 1, (0, eighth - 1)))
    return parts.map(lambda pair: (pair[0] * eighth + pair[1]) % turn)


def key_sequences(
    keys: Iterable[str] | str = GAME_KEYS, *, max_frames: int = 300, max_hold: int = 40
) -> st.SearchStrategy[list[frozenset[str]]]:
    """A list with the keys that are down in each frame, for `play`.

    As a player would, it holds up to three keys for up to `max_hold` frames at a time. It shrinks
    to fewer keys, held for fewer frames.

        @given(keys=key_sequences("left right space", max_frames=100))
    """
    names = list(dict.fromkeys(map(canonical, keys.split() if isinstance(keys, str) else keys)))
    if not names or max_frames < 1 or max_hold < 1:
        raise UsageError("key_sequences needs at least one key and one frame")
    holds = st.tuples(st.frozensets(st.sampled_from(names), max_size=3), st.integers(1, max_hold))
    # Left to itself, `lists` makes about five items, which no game gets far with.
    most = max(1, 3 * max_frames // (max_hold + 1))

    def frames_of(pairs: list[tuple[frozenset[str], int]]) -> KeySequence:
        return KeySequence([held for held, count in pairs for _ in range(count)][:max_frames])

    sizes = st.integers(0, most)
    return sizes.flatmap(lambda size: st.lists(holds, min_size=size, max_size=size)).map(frames_of)


class KeySequence(list[frozenset[str]]):
    """Shown as Python that makes it, with each hold written once."""

    def __repr__(self) -> str:
        holds = (f"[{' '.join(sorted(held))!r}] * {len(list(run))}" for held, run in groupby(self))
        return " + ".join(holds) or "[]"

    def _repr_pretty_(self, printer: object, cycle: bool) -> None:
        printer.text(repr(self))  # type: ignore[attr-defined]
