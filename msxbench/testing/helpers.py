"""Small things that tests of games and routines keep needing."""

import warnings
import weakref
from collections.abc import Iterable, Iterator

from msxbench.machine import Machine
from msxbench.msx.keys import key_set
from msxbench.runtime.memory import fitted

_NOT_PLAYED = "play() ran no frame: write 'for _ in play(machine, keys)'"


def play(machine: Machine, frames: Iterable[Iterable[str] | str]) -> Iterator[frozenset[str]]:
    """Run a frame for each set of keys, such as "left space", and yield the set after it.

        for held in play(machine, ["left", "left space", ""]):
            assert machine.memory["lives"] > 0

    All keys are let go at the end. Nothing runs unless the result is looped over, so forgetting
    that gives a warning.
    """

    def each_frame() -> Iterator[frozenset[str]]:
        unused.detach()
        for keys in frames:
            machine.held = key_set(keys)
            machine.run_frames(1)
            yield machine.held
        machine.release()

    playing = each_frame()
    unused = weakref.finalize(playing, warnings.warn, _NOT_PLAYED, stacklevel=2)
    return playing


def as_word(*values: int) -> bytes:
    """Numbers as the Z80 stores words, for `memory={"score": as_word(1000)}`.

    They may be signed. One that does not fit in 16 bits raises `UsageError`.
    """
    return b"".join(fitted(value, 16, "a word").to_bytes(2, "little") for value in values)


def parts_of_fixture(value: object) -> list[object]:
    """A fixture may give several machines or routines at once."""
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, tuple | list) else [value]
