"""What one call of a routine leaves in memory and sends to the chips."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from msxbench.analysis.compare.names import Moves
from msxbench.hardware.events import Subscription
from msxbench.hardware.sound.psg import Write
from msxbench.msx import ports
from msxbench.msx.memory import BANK_SIZE
from msxbench.runtime.calls.rerun import Call, Rerun
from msxbench.runtime.calls.routine import Routine

Sent = dict[str, list[int]]  # such as {"PSG register 8": [15, 0]}
STACK_DEPTH = 512  # bytes below SP that are taken for stack, unless they are a variable's
_POINTER_REGISTERS = range(14, 18)  # they only choose what is read or written next
_UNDERSTOOD = {
    *range(ports.VDP_DATA, ports.VDP_INDIRECT + 1),
    *(ports.PSG_ADDRESS, ports.PSG_WRITE, ports.PPI_PORT_C, ports.PPI_CONTROL),
}


class ChipLog:
    """Runs a call again on a twin. The order of writes counts within one register or port."""

    def __init__(self, routine: Routine) -> None:
        self._rerun = Rerun(routine.system)
        self._sent: Sent = {}
        board = self._rerun.system.board
        board.vdp.on_write.subscribe(self._write_vram)
        board.vdp.on_read.subscribe(lambda *_: self._sent.pop("the VRAM address", None))
        board.vdp.on_address.subscribe(self._set_address)
        board.vdp.on_register.subscribe(self._set_register)
        board.vdp.on_palette.subscribe(lambda color, byte: self._add(f"colour {color}", byte))
        board.psg.on_write.subscribe(partial(self._sound, "PSG register"))
        board.ppi.on_click.subscribe(lambda write: self._add("the key click", write[2] >> 7))
        if board.scc:
            board.scc.on_write.subscribe(partial(self._sound, "SCC register"))
        for port in set(range(256)) - _UNDERSTOOD:
            board.watch.port_write(port, partial(self._add, f"port {port:02X}h"))

    def _add(self, what: str, value: int) -> None:
        self._sent.setdefault(what, []).append(value)

    def _sound(self, what: str, write: Write) -> None:
        self._add(f"{what} {write[1]}", write[2])

    def _write_vram(self, address: int, value: int) -> None:
        self._sent[f"VRAM {address:04X}h"] = [value]
        self._sent.pop("the VRAM address", None)

    def _set_address(self, address: int, is_for_writing: bool) -> None:
        """An address that the routine does not use itself is set for its caller."""
        self._sent["the VRAM address"] = [address, int(is_for_writing)]

    def _set_register(self, number: int, value: int) -> None:
        if number not in _POINTER_REGISTERS:
            self._add(f"VDP register {number}", value)

    def of(self, call: Call) -> Sent:
        self._rerun.begin(call)
        self._sent = {}
        self._rerun.finish(call)
        return self._sent


class RoutineEffects:
    """Of one routine. `variables` are its program's."""

    def __init__(self, routine: Routine, variables: dict[str, range]) -> None:
        self.routine = routine
        self._watches: dict[Routine, Subscription] = {}
        self._has_sent = False
        program, board = routine.view.program, routine.system.board
        self._before = np.frombuffer(bytes(routine.view), np.uint8)
        self.named = {address for addresses in variables.values() for address in addresses}
        self._counts = np.repeat([bank.is_ram for bank in board.slots.windows], BANK_SIZE)
        self._counts[max(0, board.cpu.sp - STACK_DEPTH) : board.cpu.sp + 2] = False
        for extent in program.extents.values():
            if extent.kind == "routine":  # code that modifies itself
                self._counts[extent.address : extent.address + extent.size] = False
        for address in self.named:
            self._counts[address] = board.slots.windows[address // BANK_SIZE].is_ram

    def changed(self, memory: bytes) -> set[int]:
        found = np.flatnonzero(np.frombuffer(memory, np.uint8) != self._before)
        return set(found[self._counts[found]].tolist())

    def _may_have_sent(self) -> bool:
        """A routine knows when it has used a chip, but not a port that has none."""
        routine = self.routine
        while isinstance(routine.last, Routine):
            routine = routine.last
        has_sent, self._has_sent = self._has_sent, False
        if routine not in self._watches:
            board, has_sent = routine.system.board, True
            vacant = set(range(256)) - board.ports.owners.keys()
            removals = [board.watch.port_write(port, self._note).remove for port in vacant]
            self._watches[routine] = Subscription(*removals)
        return has_sent or routine.used_chips

    def _note(self, value: int) -> None:
        self._has_sent = True

    def close(self) -> None:
        for watch in self._watches.values():
            watch.remove()

    @cached_property
    def _log(self) -> ChipLog:
        return ChipLog(self.routine)

    def sent(self) -> Sent:
        """By the last call."""
        call = self.routine.last_call() if self._may_have_sent() else None
        return self._log.of(call) if call else {}


class MemoryMatcher:
    """Compares variables by name and other RAM by address. One side's own variables are scratch."""

    def __init__(self, old: RoutineEffects, new: RoutineEffects, moves: Moves) -> None:
        self._old, self._new, self._moves = old, new, moves
        self._back = {now: was for was, (_, now) in moves.pairs.items()}

    def differences(self, old: bytes, new: bytes) -> Iterator[tuple[str, int, int]]:
        in_old, in_new = self._old.changed(old), self._new.changed(new)
        pairs, back = self._moves.pairs, self._back
        named = (in_old & pairs.keys()) | {back[at] for at in in_new & back.keys()}
        for was in sorted(named):
            name, now = pairs[was]
            if not self._moves.is_same_byte(old, was, new, now):
                yield name, old[was], new[now]
        for at in sorted((in_old - self._old.named) | (in_new - self._new.named)):
            if not self._moves.is_same_byte(old, at, new, at):
                yield f"memory {at:04X}h", old[at], new[at]
