"""Races for a chip's setting: the program chooses an address or a register, and then uses it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from msxbench.analysis.checks.chips.sieves import STATUS_REGISTER
from msxbench.analysis.checks.interrupts.sample import Mistake, Sample
from msxbench.analysis.checks.interrupts.trace import Indices, Trace
from msxbench.analysis.checks.interrupts.twin import VRAM_ADDRESS
from msxbench.hardware.board import Board
from msxbench.msx import ports

MOST_DELIVERIES = 16  # a handler may do its work only in every so many frames
_NONE: Indices = np.empty(0, np.intp)


class Setting(NamedTuple):
    name: str
    result: str  # of its being changed
    value: Callable[[Board], int]
    used_by: tuple[int, ...]  # ports
    port: int  # that chooses it
    vdp_key: int | None = None  # in `Trace.chosen`

    def choices(self, trace: Trace) -> Indices:
        if self.vdp_key is None:
            return np.flatnonzero(trace.port_out == self.port)
        return trace.chosen.get(self.vdp_key, _NONE)

    def uses(self, trace: Trace) -> Indices:
        is_use = np.zeros(trace.length, bool)
        for port in self.used_by:
            is_use |= trace.port_in == port
            if port != self.port:
                is_use |= trace.port_out == port
        return np.flatnonzero(is_use)


def _vdp_register(number: int, name: str, result: str, port: int) -> Setting:
    def value(board: Board) -> int:
        return board.vdp.registers[number] if board.vdp.v9938 else 0

    return Setting(f"{name} (R#{number})", result, value, (port,), ports.VDP_CONTROL, number)


SETTINGS = (
    Setting(
        "the VRAM address",
        "the bytes go to, or come from, the wrong place in VRAM",
        lambda board: board.vdp.address,
        (ports.VDP_DATA,),
        ports.VDP_CONTROL,
        VRAM_ADDRESS,
    ),
    Setting(
        "the PSG's chosen register",
        "another register is written or read",
        lambda board: board.psg.selected,
        (ports.PSG_WRITE, ports.PSG_READ),
        ports.PSG_ADDRESS,
    ),
    Setting(
        "the keyboard's chosen row",
        "the keys of another row are read",
        lambda board: board.ppi.port_c & 15,
        (ports.PPI_KEYBOARD,),
        ports.PPI_PORT_C,
    ),
    _vdp_register(15, "the chosen status register", "another one is read", ports.VDP_CONTROL),
    _vdp_register(16, "the chosen colour", "another colour is set", ports.VDP_PALETTE),
    _vdp_register(17, "the register of port 9Bh", "another one is written", ports.VDP_INDIRECT),
)


def learn_settings(sample: Sample) -> None:
    trace, choosers = sample.trace, sample.known.choosers
    for setting in SETTINGS:
        if setting.name not in choosers:
            at = setting.choices(trace)
            if setting.vdp_key == VRAM_ADDRESS:  # each access moves it on
                at = np.append(at, setting.uses(trace))
            if len(at := at[~trace.is_main[at]]):
                choosers[setting.name] = sample.users_line(int(at[0]))


def setting_races(sample: Sample) -> Iterator[Mistake]:
    for setting in SETTINGS:
        if setting.name in sample.known.choosers:
            yield from _races_for(sample, setting)


def _races_for(sample: Sample, setting: Setting) -> Iterator[Mistake]:
    trace = sample.trace
    choices, uses = setting.choices(trace), setting.uses(trace)
    choices, uses = np.append(-1, choices[trace.is_main[choices]]), uses[trace.is_main[uses]]
    chosen_at = choices[choices.searchsorted(uses) - 1]
    is_open = trace.open.searchsorted(uses, "right") > trace.open.searchsorted(chosen_at, "right")
    if setting.vdp_key != VRAM_ADDRESS or (is_open & (chosen_at >= 0)).any():
        is_open &= chosen_at >= 0
    elif is_open.any():
        # A long upload. Its first byte may follow a real interrupt, which has moved it already.
        is_open[: is_open.argmax() + 1] = False
    last_choice = None
    for use in trace.first_at_each_site(uses[is_open]):
        choice = int(choices[choices.searchsorted(use) - 1])
        point = trace.last_open(choice, use)
        if point is None or choice == last_choice:
            continue
        last_choice = choice
        if sample.is_new(setting.name, use, point) and _is_moved(sample, setting, point):
            message = f"an interrupt here changes {setting.name}, so {setting.result}"
            mend = "keep interrupts off from choosing it to its last use, or leave it to one side"
            handler = sample.handler_at(sample.known.choosers[setting.name])
            yield sample.race(use, point, message, mend, f"{handler} changes it", setting.name)


def _is_moved(sample: Sample, setting: Setting, point: int) -> bool:
    twin = sample.twin
    sample.go_to(point)
    before = setting.value(twin.board)
    for _ in range(MOST_DELIVERIES):
        if not twin.deliver():
            return False
        if setting.value(twin.board) != before:
            return True
    return False


def status_races(sample: Sample) -> Iterator[Mistake]:
    """The other way round: the handler relies on status register 0 being chosen."""
    trace, twin = sample.trace, sample.twin
    if not twin.vdp.v9938:
        return
    choices = trace.chosen.get(STATUS_REGISTER, _NONE)
    choices = choices[trace.is_main[choices]]
    # One that is never chosen again is a freeze.
    for choice in trace.first_at_each_site(choices[:-1]):
        point = trace.last_open(choice, int(choices[choices.searchsorted(choice) + 1]))
        if point is None or not sample.is_new("status", choice, point):
            continue
        sample.go_to(point)
        number = twin.vdp.registers[STATUS_REGISTER]
        if number and all(twin.deliver() and twin.vdp.irq for _ in range(3)):
            message = (
                f"status register {number} is chosen with interrupts on; an interrupt now is "
                "never acknowledged, and the machine hangs"
            )
            mend = "keep interrupts off until R#15 is 0 again"
            other_side = "the handler reads port 99h and expects status register 0"
            yield sample.race(choice, point, message, mend, other_side, "status")
