"""stack-overflow. Only the few bytes below the deepest that each stack has been are watched."""

import re
from collections import Counter

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import Finding
from msxbench.analysis.checks.memory.ram import UnwrittenRam
from msxbench.analysis.checks.memory.work_area import STACK_OVERFLOW, uses_bios
from msxbench.hardware.device import State, checked
from msxbench.hardware.watches import MemoryWatch
from msxbench.isa import effects
from msxbench.msx.memory import WORK_AREA
from msxbench.program import Placed
from msxbench.runtime.backtrace import StackSnapshot

GUARD = 8  # bytes
LARGEST_FRAME = 1024  # an SP further below a stack than this is another stack
SMALLEST_STACK = 8
MOST_STACKS, MOST_SUSPECTS = 64, 256
MOST_ALIBIS = 500  # uses as stack, after which a byte is believed to be stack
_LOADS_SP = bytes(byte in (0x31, 0xF9) for byte in range(256))
_LOADS_SP_FROM_MEMORY = re.compile(b"\xed\x7b")
_SAVES_SP = re.compile(rb"\xed\x73|\x21..\x39", re.DOTALL)
_STACK_NAME = re.compile("stack|stk|pila|pilha", re.IGNORECASE)


class StackGrowth(Check):
    KINDS = (STACK_OVERFLOW,)
    STATE_KEY = "stack"

    def attach(self) -> None:
        board = self.board
        self._cpu, self._ram = board.cpu, self.need(UnwrittenRam)
        self._lowest: dict[int, int] = {}  # by each stack's top
        self._overflows: dict[int, Finding | None] = {}  # of the stacks that have overflowed
        self._last_load: StackSnapshot | None = None  # of SP, if it was set to where no RAM is
        # Without a declaration, a byte is a variable only if it is read after the stack took it.
        self._suspects: dict[int, StackSnapshot] = {}
        self._alibis: Counter[int] = Counter()
        self._guard = self.keep(board.watch.write(self._write))
        self._suspect_reads = self.keep(board.watch.read(self._suspect_read))
        self._suspect_writes = self.keep(board.watch.write(self._suspect_written))
        self._loads = loads = self.keep(board.watch.execute(self._load_sp))
        chip, medium = board.cartridge.chip, self.machine.system.setup.medium
        for number in range(chip.count):
            loads.set_bank(chip[number], _candidates(chip[number].data))
        for address, data in medium.loads:
            for found in re.finditer(b"\1", _candidates(data)):
                loads.add("ram", address + found.start())

        def file_loaded(name: str, offset: int, address: int, size: int) -> None:
            data = board.slots.peek_block(address, address + size)
            for found in re.finditer(b"\1", _candidates(data)):
                self._add(loads, address + found.start())

        if drive := self.machine.system.drive:
            self.keep(drive.on_load.subscribe(file_loaded))

    def _add(self, watch: MemoryWatch, address: int, on: bool = True) -> None:
        where = self.places.locate(address & 0xFFFF)
        if where.chip == "ram":
            change = watch.add if on else watch.discard
            change("ram", where.offset)

    def program_starts(self, sp: int) -> None:
        self._begin(sp)

    def _begin(self, top: int) -> None:
        if top not in self._lowest and len(self._lowest) < MOST_STACKS:
            self._lowest[top] = top
            for address in range(top - GUARD, top):
                self._add(self._guard, address)

    def _stack_at(self, sp: int, reach: int) -> int | None:
        tops = [top for top, low in self._lowest.items() if low - reach <= sp <= top]
        return min(tops) if tops else None

    def _load_sp(self, address: int) -> None:
        instruction = self.inspector.decode(address)
        before = self._cpu.memory[max(0, address - 24) : address]
        if instruction.form.operands[:1] != ("sp",) or _SAVES_SP.search(before):
            where = self.places.locate(address)  # SP is only borrowed
            if where.chip == "cartridge":
                self._loads.discard(where.chip, where.offset)
            return
        if instruction.form.operands[1] == "nn":
            top = instruction.values[0] or 0x10000
            self.inspector.stack_tops.add(top)
            self._begin(top)
        else:
            top = (
                self.inspector.word(*instruction.values) if instruction.values else self._cpu["hl"]
            )
            if self._stack_at(top or 0x10000, 0) is None:
                self._begin(top or 0x10000)
        is_in_ram = self.places.locate(top - 1 & 0xFFFF).chip == "ram"
        self._last_load = None if is_in_ram else self.inspector.here()

    def left_ram(self, address: int) -> None:
        """A push is lost. All that are, and what comes of it, have one cause."""
        if cause := self.findings.damage:
            self.findings.again(cause)
            self.findings.does_damage(cause)
            return
        inspector, load = self.inspector, self._last_load
        snapshot = inspector.at_access(address)
        notes: tuple[str, ...] = ()
        message = f"the stack has left RAM: SP is {self._cpu['sp']:04X}h"
        if load and not inspector.accessing(address):
            snapshot = load  # where an interrupt comes is chance
        elif load:
            notes = (f"SP was set at {self.places.describe(self.places.locate(load.pc))}",)
        group = "no RAM", load.pc if load else None
        finding = self.findings.add(STACK_OVERFLOW, snapshot, message, notes=notes, group=group)
        self.findings.does_damage(finding)

    def end_of_frame(self) -> None:
        """SP may have leapt over the guard, as it does for a C function's locals."""
        if self._cpu.interrupts_enabled and self._lowest:  # so SP is not borrowed
            sp = self._cpu.sp or 0x10000
            if (top := self._stack_at(sp, LARGEST_FRAME)) is None:
                self._begin(sp)
            elif sp < self._lowest[top]:
                self._grow(top, sp, self.inspector.here(), pushed=False)

    def _write(self, address: int, value: int) -> None:
        sp = self._cpu.sp or 0x10000
        if 0 < sp - address <= 2:
            top = self._stack_at(address + 1, GUARD)
            if top is not None and address < self._lowest[top]:
                self._grow(top, address, self.inspector.at_access(address), pushed=True)
            else:
                self._add(self._guard, address, on=False)

    def _grow(self, top: int, low: int, snapshot: StackSnapshot, pushed: bool) -> None:
        before, self._lowest[top] = self._lowest[top], low
        for address in range(low - GUARD, before - GUARD):
            self._add(self._guard, address)
        if top in self._overflows:
            self.findings.does_damage(self._overflows[top])
            return
        for address in range(before - 1, low - 1, -1):
            if message := self._judge(top, address, snapshot, pushed):
                self._overflows[top] = self.findings.add(STACK_OVERFLOW, snapshot, message)
                self.findings.does_damage(self._overflows[top])
                return

    def _variable_at(self, address: int) -> Placed | None:
        placed = self.places.placed_at(self.places.locate(address))
        return placed if placed and placed.kind != "padding" else None

    def _judge(self, top: int, address: int, snapshot: StackSnapshot, pushed: bool) -> str:
        if address >= WORK_AREA:
            # Boot sectors put the stack in BASIC's line buffer, as that of MSX-DOS itself does.
            is_free = self.machine.system.drive is not None and 0xF41F <= address < 0xF55E
            is_harmful = uses_bios(self.machine) and not is_free
            return f"the stack is at {address:04X}h, in the BIOS work area" if is_harmful else ""
        where = self.places.locate(address)
        if where.chip != "ram":
            return ""
        if variable := self._variable_at(address):
            # The area that SP was set to the end of is the stack's own.
            own = self._variable_at(top - 1)
            if own and (own.size < SMALLEST_STACK or own.address + own.size - top > 2):
                own = None
            if variable is own or (own and self._only_fills(own, snapshot)):
                return ""
            name = self.places.name_at(where) or "a variable"
            return f"the stack has grown from {top:04X}h into {name} ({address:04X}h)"
        if pushed and self._was_assigned(address, top) and len(self._suspects) < MOST_SUSPECTS:
            self._suspects[address] = snapshot
            self._add(self._suspect_reads, address)
            self._add(self._suspect_writes, address)
        return ""

    def _only_fills(self, area: Placed, snapshot: StackSnapshot) -> bool:
        """Pushing is the quickest way to fill memory. It is done with no call and no interrupt."""
        name = self.places.name_at(self.places.locate(area.address))
        is_push = self.inspector.decode(snapshot.pc).form.mnemonic == "push"
        callers = self.inspector.backtrace(snapshot).frames[1:]
        is_alone = not self._cpu.interrupts_enabled and not callers
        return is_push and is_alone and not _STACK_NAME.search(name)

    def _was_assigned(self, address: int, top: int) -> bool:
        """Written by the program, and not only cleared along with all that is around it."""
        if any(low <= address < other for other, low in self._lowest.items() if other != top):
            return False
        around = range(max(0, address - 7), address + 1)
        is_even = len({self._cpu.memory[at] for at in around}) == 1
        is_cleared = is_even and not any(map(self._ram.bits, around))
        return self._ram.was_written(address) and not is_cleared

    def _as_variable(self, address: int) -> bool:
        """Whether the access under way is by name or below SP, which no use of the stack is."""
        sp = self._cpu.sp
        self._alibis[address] += 1
        if self._alibis[address] > MOST_ALIBIS:
            self._acquit(address)
            return False
        if not (instruction := self.inspector.accessing(address)):
            return False
        does = effects(instruction.form)
        way = does.load or does.store
        return way == "nn" or (way != "sp" and address < sp)

    def _suspect_read(self, address: int, value: int) -> None:
        if address in self._suspects and self._as_variable(address):
            reader = self.places.locate(self.inspector.at_access(address).pc)
            self.findings.add(
                STACK_OVERFLOW,
                self._suspects[address],
                f"the stack has grown over the variable at {address:04X}h",
                notes=(f"what it left there is read at {self.places.describe(reader)}",),
            )
            self._acquit(*self._suspects)

    def _suspect_written(self, address: int, value: int) -> None:
        if address in self._suspects and self._as_variable(address):
            self._acquit(address)

    def _acquit(self, *addresses: int) -> None:
        for address in addresses:
            del self._suspects[address], self._alibis[address]
            self._add(self._suspect_reads, address, on=False)
            self._add(self._suspect_writes, address, on=False)

    def save(self) -> State:
        lowest = [list(pair) for pair in self._lowest.items()]
        return {"lowest": lowest, "over": sorted(self._overflows)}

    def load(self, state: State | None) -> None:
        """Guards that are no longer needed stay until they are next hit."""
        self._acquit(*self._suspects)
        pairs = state["lowest"] if state else []
        lowest = {checked(top, 0x10001): checked(low, 0x10001) for top, low in pairs}
        for _, low in lowest.items() - self._lowest.items():
            for address in range(low - GUARD, low):
                self._add(self._guard, address)
        self._lowest, self._last_load = lowest, None
        self._overflows = dict.fromkeys(state["over"] if state else ())
        if not state and self.machine.system.started:
            self._begin(self._cpu.sp)


def _candidates(code: bytes | bytearray) -> bytearray:
    """1 where an instruction that loads SP may start. Bytes that never run cost nothing."""
    mask = bytearray(code.replace(b"\x39\xf9", b"\0\0").translate(_LOADS_SP))
    for found in _LOADS_SP_FROM_MEMORY.finditer(code):
        mask[found.start()] = 1
    return mask
