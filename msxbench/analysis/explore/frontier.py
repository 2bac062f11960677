"""The positions that are worth going on from, and which of them is next."""

from __future__ import annotations

import heapq
import random
from collections import Counter, deque
from dataclasses import dataclass, field
from itertools import count, cycle
from math import inf

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.checks.memory.rations import Site
from msxbench.analysis.explore.holds import NO_KEYS, Hold, Holds, length
from msxbench.analysis.explore.jobs import (
    TAPS,
    JobReport,
    Play,
    Played,
    Probe,
    Probed,
    SearchJob,
    Task,
)
from msxbench.analysis.explore.novelty import CELLS, Bytes, SeenValues
from msxbench.analysis.explore.player import Position
from msxbench.analysis.explore.spelling import Spell, Spelt
from msxbench.msx.keys import GAME_KEYS, KEY_NAMES
from msxbench.msx.memory import WORK_AREA

# Frames down and up for a tap, in each epoch. The BIOS reads the keyboard every third frame.
TEMPOS = ((3, 3), (8, 8), (3, 3), (1, 1), (20, 20), (3, 15), (45, 8))
WORDS = ((6, 3), (10, 3), (6, 10))  # letters, and frames down and up for each
PROBES_AN_EPOCH = 400
PROMISING, HOPELESS = 3, 12  # costs of a new value
FEW_INSTRUCTIONS = 30  # more new code than this is a new scene, not a step within one
FEW_VALUES = 8  # a cell that has had more says little about progress
MOST_POSITIONS = 400  # that are kept whole; the others are played up to again
MOST_SCENES, MOST_ENDS = 2000, 50
LONGEST_WAY = 5 * 60 * 60  # frames
_RELEASE = (Hold(NO_KEYS, 3),)


@dataclass(eq=False)
class Node:
    """A position, as the keys that lead to it from another."""

    parent: Node | None
    holds: Holds
    key: str = ""  # if a probe found it: by which key, and the cells that this gave new values
    marks: dict[int, float] = field(default_factory=dict)
    held: frozenset[str] = NO_KEYS
    size: int = 0  # how much new code it came with
    position: Position | None = None
    plays: int = 0
    probed_in: int = -1
    spells: int = 0

    def route(self, to_power_on: bool = False) -> tuple[Position | None, Holds]:
        """The nearest position that is kept, and the keys from there to here."""
        node: Node | None = self
        parts = []
        while node and (to_power_on or not node.position):
            parts.append(node.holds)
            node = node.parent
        return node.position if node else None, tuple(h for part in parts[::-1] for h in part)


class Frontier:
    """Probes take turns among three queues, so that none of them can starve the others."""

    def __init__(self, root: Node, seed: int) -> None:
        self.code: set[Site] = set()
        self._dice = random.Random(seed)
        self._suspects: deque[Node] = deque()
        self._scenes = [Node(root, (Hold(NO_KEYS, n),), size=10**6 - n) for n in (0, 120, 600)]
        self._ends: list[Node] = []
        self._kept: deque[Node] = deque()
        self._played_values = SeenValues()
        self._weights = dict.fromkeys(GAME_KEYS, 3.0)
        # Passwords that are under way. A game's controls change much, so they prove little.
        self._words: list[tuple[Node, Spell]] = []
        self._unlikely_words: list[tuple[Node, Spell]] = []
        self._words_tried: set[tuple[object, ...]] = set()
        self._turns = cycle((self._next_step, self._next_value, self._next_scene, self._next_value))
        self._order = count(0, -1)  # among equals, the latest is first
        self._probing = 0
        self._epoch = -1
        self._start_epoch()

    def _start_epoch(self) -> None:
        """Forget what probes have seen: a value may first have come up in a hopeless position."""
        self._epoch += 1
        self._probes = 0
        self._steps: list[Node] = []
        self._values: list[tuple[float, int, Node]] = []
        self._probed_values = SeenValues()
        self._probed_code: set[Site] = set()
        self._spent: Counter[int] = Counter()

    # Choosing

    @property
    def has_promising_word(self) -> bool:
        return bool(self._words)

    def next_job(self, kind: type[Task]) -> tuple[Node, SearchJob]:
        """A job of that kind if there is one; a suspect comes first, and a play is always there."""
        task: Task | None = None
        if self._suspects:
            node = self._suspects.popleft()
        elif kind is Spell:
            node, task = self._next_word()
        elif kind is Probe and (found := self._next_to_probe()):
            node, task = found, Probe(found.held, *TEMPOS[self._epoch % len(TEMPOS)], self._epoch)
            node.probed_in = self._epoch
            self._probes += 1
            self._probing += 1
            self._spent.update(node.marks.keys())
        else:
            nodes = self._ends if self._ends and self._dice.random() < 0.5 else self._scenes
            node = self._dice.choices(nodes, [(1 + node.plays) ** -2 for node in nodes])[0]
            node.plays += 1
            task = Play(self._dice.getrandbits(32), dict(self._weights))
        return node, SearchJob(*node.route(), task)

    def _next_word(self) -> tuple[Node, Spell]:
        if self._words:
            return self._words.pop()
        if self._unlikely_words and self._dice.random() < 0.4:
            return self._unlikely_words.pop()
        node = max(self._scenes, key=lambda node: (-node.spells, node.size))
        style, node.spells = WORDS[node.spells % len(WORDS)], node.spells + 1
        keys = tuple(dict.fromkeys([*self._weights, *KEY_NAMES]))  # time may run out for the last
        return node, Spell(keys, *style)

    def _next_to_probe(self) -> Node | None:
        if self._probes < PROBES_AN_EPOCH:
            for _ in range(4):
                if node := next(self._turns)():
                    return node
            if self._probing:
                return None
        self._start_epoch()
        return self._next_scene()

    def _next_step(self) -> Node | None:
        while self._steps:
            node = self._steps.pop()
            if node.probed_in != self._epoch:
                return node
        return None

    def _next_scene(self) -> Node | None:
        fresh = (node for node in self._scenes if node.probed_in != self._epoch)
        return max(fresh, key=lambda node: node.size, default=None)

    def _next_value(self) -> Node | None:
        patience = HOPELESS * (1 + self._epoch // len(TEMPOS))
        while self._values and self._values[0][0] <= patience:
            cost, order, node = heapq.heappop(self._values)
            if self._cost(node) > cost:
                heapq.heappush(self._values, (self._cost(node), order, node))
            elif node.probed_in != self._epoch:
                return node
        return None

    def _cost(self, node: Node) -> float:
        """A cell gets dearer with each probe that is spent on its new values."""
        return min(weight * (1 + self._spent[cell]) for cell, weight in node.marks.items())

    # Learning

    def learn(self, node: Node, job: SearchJob, report: JobReport) -> None:
        if isinstance(job.task, Probe):
            self._probing -= 1
        self.code.update(report.code)
        if report.position:
            self._keep(node, report.position)
        elif node in self._scenes[1:]:
            self._scenes.remove(node)
        if isinstance(job.task, Probe) and isinstance(report.result, Probed):
            self._learn_probe(node, job.task, report.result)
        elif isinstance(job.task, Spell) and isinstance(report.result, Spelt):
            self._learn_spelling(node, job.task, report.result)
        elif isinstance(report.result, Played):
            is_alive = not any(fault.is_fatal for fault in report.faults)
            self._learn_play(node, report.result, is_alive)

    def _keep(self, node: Node, position: Position) -> None:
        if not node.position:
            node.position = position
            self._kept.append(node)
            if len(self._kept) > MOST_POSITIONS:
                self._kept.popleft().position = None

    def _add_scene(self, node: Node) -> None:
        self._scenes.append(node)
        if len(self._scenes) > MOST_SCENES:
            self._scenes.remove(min(self._scenes, key=lambda node: node.size))

    def _learn_play(self, node: Node, played: Played, is_alive: bool) -> None:
        for number, code in played.code.items():
            if new := set(code) - self.code:
                self.code |= new
                self._add_scene(Node(node, played.holds[:number] + _RELEASE, size=len(new)))
        everywhere = np.arange(CELLS)
        where = np.flatnonzero(self._played_values.are_new(everywhere, played.cells))
        self._played_values.add(where, played.cells[where])
        is_progress = (self._played_values.count(where) <= FEW_VALUES).any()
        end = Node(node, played.holds)
        is_wanted = is_progress or self._dice.random() < 0.3
        if is_alive and is_wanted and length(end.route(to_power_on=True)[1]) < LONGEST_WAY:
            self._keep(end, played.end)
            self._ends = [*self._ends[-MOST_ENDS:], end]

    def _learn_spelling(self, node: Node, task: Spell, spelt: Spelt) -> None:
        for sequel in spelt.sequels:
            is_control = sequel.latest in GAME_KEYS or sequel.latest.startswith("joy")
            word = sequel.known, sequel.backwards, sequel.letters, sequel.tap_frames
            if word not in self._words_tried:  # from another position
                self._words_tried.add(word)
                queue = self._unlikely_words if is_control else self._words
                queue.append((node, sequel))
        self._suspects += [Node(node, task.holds(key)) for key in spelt.suspects[:3]]
        for key, code in spelt.code.items():
            if new := set(code) - self.code:
                self._add_unchecked(Node(node, task.holds(key), size=len(new)), new)

    def _add_unchecked(self, node: Node, code: set[Site]) -> None:
        """A way to new code that the checks have yet to see."""
        self.code |= code
        self._suspects.append(node)
        self._add_scene(node)

    def _learn_probe(self, node: Node, task: Probe, probed: Probed) -> None:
        marks = self._new_values(node, probed)
        self._suspects += [Node(node, task.holds(key)) for key in probed.suspects[:3]]
        for key, key_marks in zip(TAPS, marks, strict=True):
            when_down = set(probed.code_when_down.get(key, ())) - self._probed_code
            code = when_down | set(probed.code_when_up.get(key, ())) - self._probed_code
            self._probed_code |= code
            if key in probed.suspects or not (code or key_marks):
                continue
            child = Node(node, task.holds(key), key, key_marks, task.held, len(code))
            if key_marks:
                heapq.heappush(self._values, (self._cost(child), next(self._order), child))
            if " " not in key and (code or min(key_marks.values()) <= PROMISING):
                self._weights[key] = min(self._weights.get(key, 0) + 0.5, 3.0)
            if 0 < len(when_down) <= FEW_INSTRUCTIONS:  # the next key may have to join this one
                down = task.holds(key)[0]
                self._steps.append(Node(node, (down,), key, held=down.keys))
            if 0 < len(code) <= FEW_INSTRUCTIONS:
                self._steps.append(child)
            if code - self.code:
                self._add_unchecked(child, code)

    def _new_values(self, node: Node, probed: Probed) -> list[dict[int, float]]:
        """For each key, the cells that it gave a new value, weighted: low is promising.

        A count of right keys goes up by a little, on one key only, and again on another key next.
        Positions, timers and copies of the last key seldom do all three.
        """
        where, values, seen = probed.cells, probed.values, self._probed_values
        seen.add(where, probed.idle)
        is_new = seen.are_new(where, values)
        seen.add(np.broadcast_to(where, values.shape)[is_new], values[is_new])
        single = slice(len(KEY_NAMES))  # a diagonal may only repeat one of its keys
        is_own = (where < WORK_AREA) | (where > 0xFFFF)  # the BIOS counts keys too
        is_new[single.stop :, ~is_own] = False
        makers = is_new[single].sum(axis=0)
        distance = np.abs((values - probed.idle).view(np.int8).astype(np.int64))
        weights = np.where(distance <= 2, 1.0, 3.0) * np.maximum(makers - 1, 1)
        goes_on = np.array([node.marks.get(cell, inf) for cell in where.tolist()]) <= PROMISING
        marks = []
        for key, row, new in zip(TAPS, weights, is_new, strict=True):
            row[goes_on] *= 0.3 if key == node.key else 0.1
            best = np.flatnonzero(new)[np.argsort(row[new], kind="stable")[:200]]
            marks.append(dict(zip(where[best].tolist(), row[best].tolist(), strict=True)))
        is_counted = (distance[single] > 0) & (distance[single] <= 2) & is_own
        for column in np.flatnonzero(is_counted.sum(axis=0) > len(KEY_NAMES) // 2)[:4]:
            cell = CELLS + int(where[column])  # with an account of its own
            for number in _odd_ones_out(values[single, is_own], is_counted[:, column]):
                marks[number][cell] = 0.2 if cell in node.marks else 2.0
        return marks


def _odd_ones_out(values: Bytes, among: NDArray[np.bool_]) -> list[int]:
    """A password may count every key, and note elsewhere that one was wrong. Then the right key is
    the one that leaves a cell otherwise than all the others that were counted.
    """
    counted = values[among]
    differs = counted != np.median(counted, axis=0)
    is_odd = differs[:, differs.sum(axis=0) == 1].any(axis=1)
    return [int(number) for number in np.flatnonzero(among)[is_odd]]
