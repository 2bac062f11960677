"""Finding a password that is compared only once it is complete, so that no single key leads on.

Each key in turn fills the unknown part of a word. The right one makes some comparison in the
program come out equal more often than the other keys do, and becomes the word's next letter.
"""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from msxbench.analysis.checks.memory.rations import Site, site_at
from msxbench.analysis.explore.holds import NO_KEYS, Hold, Holds, length
from msxbench.analysis.explore.novelty import NewCode
from msxbench.hardware.device import State
from msxbench.isa import Form
from msxbench.machine import Machine

MOST_ALIKE = 3  # keys that may give one letter, such as on the keypad and the joystick
LONGEST_JOB = 2.0  # seconds of CPU time
BUSY = 2  # times a frame; a comparison that runs more often for no key is too dear to watch
_COMPARISONS = ("cp", "cpi", "cpd", "sub", "sbc", "xor")


class Spell(NamedTuple):
    """Try each of `keys` after the `known` letters, or before them."""

    keys: tuple[str, ...]
    letters: int  # in the longest password that it can find
    tap_frames: int
    known: tuple[str, ...] = ()
    backwards: bool = False
    best: Mapping[Site, int] = {}  # how often those that gave these letters have been equal

    @property
    def latest(self) -> str:
        return "".join(self.known[:1] if self.backwards else self.known[-1:])

    def word(self, key: str, times: int) -> tuple[str, ...]:
        return (key,) * times + self.known if self.backwards else self.known + (key,) * times

    def holds(self, key: str) -> Holds:
        """The word and Return. With no key, the known letters and as long a wait."""
        word = *self.word(key, self.letters - len(self.known)), "return" if key else ""
        taps = ((frozenset(letter.split()), NO_KEYS) for letter in word)
        return tuple(Hold(keys, self.tap_frames) for tap in taps for keys in tap)


class Spelt(NamedTuple):
    sequels: list[Spell]  # each with one more letter
    code: dict[str, list[Site]]  # what each key's word was the first to reach
    suspects: list[str]


class Speller:
    """`run` plays one hold on a machine, and says whether all is still well."""

    def __init__(self, machine: Machine, run: Callable[[Machine, Hold], bool]) -> None:
        self._machine, self._run = machine, run
        self._code = NewCode(machine, self._on_new_code)
        self._after_comparisons: set[Site] = set()
        self._equal: Counter[Site] = Counter()
        self._runs: Counter[Site] = Counter()
        self._watch = machine.board.watch.execute(self._after_comparison)

    def _on_new_code(self, place: Site, form: Form) -> None:
        if form.mnemonic in _COMPARISONS:
            chip, offset = place
            after = chip, offset + form.size
            self._after_comparisons.add(after)
            self._watch.add(*after)

    def _after_comparison(self, address: int) -> None:
        place = site_at(self._machine.board.slots.windows, address)
        self._runs[place] += 1
        if self._machine.registers.flags.zero:
            self._equal[place] += 1

    def spell(self, start: State, task: Spell) -> Spelt:
        until = time.process_time() + LONGEST_JOB
        self._choose_comparisons(start, task)
        scores, code, suspects = {}, {}, []
        for key in task.keys:
            scores[key], is_sound = self._type(start, task.holds(key))
            if new := self._code.take():
                code[key] = new
            if not is_sound:
                suspects.append(key)
            if time.process_time() > until:
                break
        return Spelt(_sequels(task, scores), code, suspects)

    def _choose_comparisons(self, start: State, task: Spell) -> None:
        """One that is equal without a further key says nothing about the next letter."""
        for place in self._after_comparisons:
            self._watch.add(*place)
        self._runs.clear()
        holds = task.holds("")
        equal = self._type(start, holds)[0]
        for place, runs in self._runs.items():
            if place not in task.best and (equal[place] or runs > BUSY * length(holds)):
                self._watch.discard(*place)
        self._code.take()

    def _type(self, start: State, holds: Holds) -> tuple[Counter[Site], bool]:
        """How often each comparison is equal during one hold, at most; and whether all is well."""
        self._machine.system.load(start)
        most: Counter[Site] = Counter()
        for hold in holds:
            self._equal.clear()
            if not self._run(self._machine, hold):
                return most, False
            most |= self._equal
        return most, True


def _sequels(task: Spell, scores: dict[str, Counter[Site]]) -> list[Spell]:
    best, letters = dict(task.best), dict[str, None]()
    for place in sorted(set[Site]().union(*scores.values())):
        top, before = max(score[place] for score in scores.values()), task.best.get(place, 0)
        keys = [key for key, score in scores.items() if score[place] == top]
        # Of a double letter, the second has scored already with the first.
        is_better = top > before or (top == before and task.latest in keys)
        if is_better and len(keys) <= MOST_ALIKE < len(scores):
            letters[keys[0]], best[place] = None, top
    # A password may be compared from either end, and the first letter does not tell which.
    ways = [task.backwards] if task.known else [True, False]
    return [
        task._replace(known=task.word(key, 1), backwards=backwards, best=best)
        for key in letters
        for backwards in ways
        if len(task.known) + 1 < task.letters
    ]
