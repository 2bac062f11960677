"""Carrying a pointer's label through registers, the stack and memory, one instruction at a time.

The label rides on the pointer's high byte, so it survives every way of adding to the low one.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from msxbench.analysis.checks.memory.rations import Site, site_at, source_site
from msxbench.analysis.checks.pointers.origins import Target, origins_of
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.device import Pointer16
from msxbench.hardware.events import Subscription
from msxbench.hardware.memory.banks import TRAP, Bank
from msxbench.isa import Form, Instruction, decode, effects
from msxbench.isa.registers import HALVES
from msxbench.runtime.calls.caller import RETURN
from msxbench.runtime.system import System

LONGEST_IDLE = 100  # instructions in which no pointer is used, after which a chase ends
LONGEST_CHASE = 800  # instructions
LONGEST_FOLLOWED_BLOCK = 32  # bytes
LONGEST_TRAIL = 48
PAUSE_EFFORT = LONGEST_IDLE // 4  # idle instructions that an interrupt counts as
LDIRMV, LDIRVM = 0x0059, 0x005C
_HIGH = {pair: high for pair, (high, _) in HALVES.items()} | {"ix+d": "ixh", "iy+d": "iyh"}
_HIGH_OF_LOW = {low: high for high, low in HALVES.values() if low != "f"}
_SUMS = ("add", "adc", "sub", "sbc")
_UPWARDS = ("ldi", "ldir", "cpi", "cpir", "ini", "inir", "outi", "otir")
_DOWNWARDS = ("ldd", "lddr", "cpd", "cpdr", "ind", "indr", "outd", "otdr")


class Paused(NamedTuple):
    """A chase that an interrupt has broken into."""

    registers: list[object]
    tags: dict[str, Tag]
    pushed: dict[int, Tag]
    began_at: Site
    idle: int


class Tracker:
    """A chase begins with `start`, and ends when no register has a pointer that is in use."""

    def __init__(
        self,
        system: System,
        targets: dict[Site, Target],
        on_access: Callable[[Access], None],
        on_end: Callable[[bool], None],
    ) -> None:
        """`on_end` is told whether the chase was seen through, or cut short."""
        self._cpu: Cpu = system.board.cpu
        self._pc: Pointer16 = self._cpu.view("pc")
        self._places = system.places
        self._memory = self._cpu.memory
        self._windows: list[Bank] = system.board.slots.windows
        self._register: Callable[[str], int] = self._cpu.__getitem__
        self._marks = system.board.slots.marks
        self._origins, self._targets = origins_of(system.setup.program), targets
        self._on_access, self._on_end = on_access, on_end
        self._tags: dict[str, Tag] = {}  # by register
        self._numbers: set[str] = set()  # pairs that have just been loaded with a constant
        self._stored: dict[int, Tag] = {}  # in this chase, by the address of the high byte
        self._pushed: dict[int, Tag] = {}
        self.kept: dict[int, tuple[Tag, int]] = {}  # from earlier chases, with the pointer's value
        self._stepping: Subscription | None = None
        self.began_at: Site = ("", 0)
        self.steps = self._last_use = 0
        self.cut_off: set[Site] = set()  # made the pointers that the last chase left in use
        self.paused: Paused | None = None
        self._resumption: Subscription | None = None
        self._watch = system.board.watch

    @property
    def is_chasing(self) -> bool:
        return self._stepping is not None

    def start(self) -> None:
        if not self._stepping:
            self.steps = self._last_use = 0
            self.began_at = source_site(self._windows, self._cpu.pc)
            steps = self._cpu.tracing.before_step.subscribe(self._step)
            interrupts = self._cpu.on_interrupt.subscribe(self._pause)
            self._stepping = Subscription(steps.remove, interrupts.remove)

    def adopt(self, pair: str, tag: Tag) -> None:
        """Begin in the middle of a loop, with a pointer whose label is known."""
        self.start()
        self._tags[_HIGH[pair]] = tag

    def _registers(self) -> list[object]:
        """With the banks: what a handler leaves changed is its mistake, not the pointer's."""
        names = ("pc", "sp", "bc", "de", "hl", "ix", "iy")
        return [*(self._cpu[name] for name in names), *self._windows]

    def _pause(self) -> None:
        idle = self.steps - self._last_use
        if idle < PAUSE_EFFORT:
            self._drop_paused()
            held = dict(self._tags), dict(self._pushed)
            self.paused = Paused(self._registers(), *held, self.began_at, idle + PAUSE_EFFORT)
            place = site_at(self._windows, self._cpu.pc)
            self._resumption = self._watch.execute(self._resume).add(*place)
        self.stop(is_whole=True)

    def _resume(self, address: int) -> None:
        paused = self.paused
        self._drop_paused()
        if paused and paused.registers == self._registers():
            self.start()
            self._tags, self._pushed, self.began_at = paused.tags, paused.pushed, paused.began_at
            self._last_use = self.steps - paused.idle

    def _drop_paused(self) -> None:
        if self._resumption:
            self._resumption.remove()
        self.paused = self._resumption = None

    def forget(self) -> None:
        self._drop_paused()
        self.stop()

    def in_memory(self) -> dict[int, tuple[Tag, int]]:
        """`kept`, with what the chase under way has stored."""
        return self.kept | {at: (tag, self._word_below(at)) for at, tag in self._stored.items()}

    def still_about(self) -> set[Site]:
        """Where the pointers were made that may yet be used."""
        tags = [tag for tag, _ in self.kept.values()]
        tags += [*self._tags.values(), *self._pushed.values(), *self._stored.values()]
        if self.paused:
            tags += [*self.paused.tags.values(), *self.paused.pushed.values()]
        return {tag.made_at for tag in tags}

    def stop(self, is_whole: bool = False) -> None:
        if not self._stepping:
            return
        self._stepping.remove()
        self._stepping = None
        self.cut_off = set() if is_whole else self.still_about()
        for address, tag in self._stored.items():
            self.kept[address] = tag, self._word_below(address)
        for held in self._tags, self._numbers, self._stored, self._pushed:
            held.clear()
        self._on_end(is_whole)

    def _word_below(self, address: int) -> int:
        return self._memory[address] << 8 | self._memory[address - 1]

    def _step(self) -> None:
        if self._cpu.after_prefix:
            return
        pc = self._pc[0]
        if pc in (LDIRMV, LDIRVM) and self._windows[0].chip == "bios":
            self._bios_copy(pc)
        instruction, places, action = _read(bytes(self._memory[pc : pc + 4]), pc)
        for place, high, kind in places:
            if tag := self._tags.get(high):
                self._access(tag, instruction, place, kind)
        if action:
            action(self, instruction)
        self.steps += 1
        if not (self._tags or self._pushed) or self.steps - self._last_use > LONGEST_IDLE:
            self.stop(is_whole=True)
        elif self.steps > LONGEST_CHASE:
            self.stop()

    def _bios_copy(self, pc: int) -> None:
        pair, kind = ("hl", "read") if pc == LDIRVM else ("de", "write")
        tag, length = self._tags.get(_HIGH[pair]), self._cpu["bc"]
        if tag and length:
            last = self._cpu[pair] + length - 1 & 0xFFFF
            self._on_access(Access(tag._replace(way=Way.LOOP, stride=1), pc, last, kind, length))
        self._tags.pop("h", None)
        self._tags.pop("d", None)

    def _access(self, tag: Tag, instruction: Instruction, place: str, kind: str) -> None:
        cpu, form, pc = self._cpu, instruction.form, instruction.address
        self._last_use, address, length = self.steps, cpu[place[:2]], 0
        if len(place) > 2:
            address += instruction.values[0]
        elif form.mnemonic in _UPWARDS or form.mnemonic in _DOWNWARDS:
            if form.mnemonic == "ldir" and kind == "read" and cpu["de"] == cpu["hl"] + 1:
                return  # a fill, of which the writes tell
            if form.flow == "repeat" and not form.mnemonic.startswith("cp"):
                is_copy = form.mnemonic.startswith("ld")
                length = (cpu["bc"] or 0x10000) if is_copy else (cpu["b"] or 0x100)
                address += length - 1 if form.mnemonic in _UPWARDS else 1 - length
                if is_copy and length > LONGEST_FOLLOWED_BLOCK:
                    del self._tags[_HIGH[place]]
            tag = tag.moved(Way.LOOP, tag.trail, 1) if tag.way != Way.INDEX or length else tag
        elif self._marks[pc] & TRAP and tag.way == Way.FIXED:  # a shortcut has run most of a loop
            tag = tag._replace(way=Way.LOOP)
        self._on_access(Access(tag, pc, address & 0xFFFF, kind, length, cpu[place[:2]]))

    def _set(self, register: str, tag: Tag | None) -> None:
        if tag:
            self._tags[register] = tag
        else:
            self._tags.pop(register, None)

    def _move_on(self, high: str, pc: int, distance: int) -> None:
        """By a distance that the source spells out."""
        if not (tag := self._tags.get(high)):
            return
        self._last_use = self.steps
        if pc in tag.trail:
            if tag.way != Way.LOOP or distance > tag.stride:
                stride = max(distance, tag.stride, len(tag.trail) - tag.trail.index(pc))
                self._tags[high] = tag._replace(way=Way.LOOP, stride=stride)
        elif len(tag.trail) < LONGEST_TRAIL:
            self._tags[high] = tag.moved(tag.way, (*tag.trail, pc), tag.stride)

    def _indexed(self, tag: Tag, pc: int, distance: int) -> Tag:
        """Adding in a loop is a walk by records."""
        self._last_use = self.steps
        if pc in tag.trail:
            return tag.moved(Way.LOOP, tag.trail, max(distance, tag.stride))
        way = Way.LOOP if tag.way == Way.LOOP else Way.INDEX
        return tag.moved(way, (*tag.trail[-LONGEST_TRAIL:], pc), tag.stride)

    def _made_here(self, instruction: Instruction) -> Tag | None:
        site = source_site(self._windows, instruction.address)
        target = self._targets.get(site)
        if target and self._places.file_to_load(target.name):
            return None  # this is the code of another file, at the same address
        if target and self.steps < LONGEST_IDLE:
            self._last_use = self.steps
        return Tag(target, site) if target else None

    def _fetch(self, address: int) -> Tag | None:
        """The tag of the high byte at an address."""
        address &= 0xFFFF
        if tag := self._stored.get(address) or self._pushed.get(address):
            return tag
        if address in self.kept:
            (tag, old), value = self.kept[address], self._word_below(address)
            if value == old or tag.target.start <= value < tag.target.end:  # or moved on unseen
                return tag._replace(fetched_at=self.began_at)
            del self.kept[address]
        elif self._windows[address >> 13].chip == "cartridge":
            value = self._word_below(address)
            if value in self._origins.by_address:
                placed = self._places.placed_at(self._places.locate(address))
                if placed and placed.kind == "data" and (address - placed.address) % 2:
                    target = self._origins.of_word(value, placed)
                    return Tag(target, source_site(self._windows, address - 1)) if target else None
        return None

    def _store(self, address: int, tag: Tag | None) -> None:
        address &= 0xFFFF
        self.kept.pop(address, None)
        self._pushed.pop(address, None)
        if tag and self._windows[address >> 13].is_ram:
            self._stored[address] = tag
        else:
            self._stored.pop(address, None)

    # What each kind of instruction does to the tags

    def move(self, instruction: Instruction) -> None:
        target, source = instruction.form.operands[:2]
        to_high_byte = 1 if target in HALVES or source in HALVES else 0
        if source in ("n", "nn"):
            tag = self._made_here(instruction)
        elif source[0] == "(":
            tag = None
            if target not in _HIGH_OF_LOW:
                tag = self._fetch((instruction.load_address(self._register) or 0) + to_high_byte)
        else:
            tag = self._tags.get(_HIGH.get(source, source))
        if target[0] == "(":
            address = instruction.store_address(self._register) or 0
            self._store(address, None)
            self._store(address + to_high_byte, tag)
            return
        self._set(_HIGH.get(target, target), tag)
        if source == "nn" and not tag:
            self._numbers.add(target)
        elif self._numbers:
            self._numbers = {pair for pair in self._numbers if target not in pair}
        if source == "a" and (pointer := self._tags.get(_HIGH_OF_LOW.get(target, ""))):
            distance = self._cpu["a"] - self._cpu[target] & 0xFF
            self._tags[_HIGH_OF_LOW[target]] = self._indexed(pointer, instruction.address, distance)

    def count(self, instruction: Instruction) -> None:
        """`inc` or `dec`. On the high byte alone, it is the carry of an addition."""
        operand = instruction.form.operands[0]
        if high := _HIGH.get(operand) or _HIGH_OF_LOW.get(operand):
            self._move_on(high, instruction.address, 1)

    def add_pairs(self, instruction: Instruction) -> None:
        target, source = instruction.form.operands
        high, pc = _HIGH[target], instruction.address
        ours, theirs = self._tags.get(high), self._tags.get(_HIGH.get(source, ""))
        if ours and not theirs:
            distance = min(self._cpu[source], 0x10000 - self._cpu[source])
            is_leap = 2 * distance > ours.target.extent.size and pc not in ours.trail
            if source in self._numbers and is_leap and ours.way != Way.FIXED:
                del self._tags[high]  # to the same place in another table
            elif source in self._numbers:
                self._move_on(high, pc, distance)
            else:
                self._tags[high] = self._indexed(ours, pc, distance)
        elif theirs and not ours and instruction.form.mnemonic != "sbc":
            self._tags[high] = theirs if target in self._numbers else self._indexed(theirs, pc, 1)
        else:
            self._tags.pop(high, None)
        self._numbers.discard(target)

    def add_bytes(self, instruction: Instruction) -> None:
        form, operand = instruction.form, instruction.form.operands[-1]
        ours = self._tags.get("a")
        theirs = self._made_here(instruction) if operand == "n" else self._tags.get(operand)
        if theirs and (ours or form.mnemonic in ("sub", "sbc")):
            self._tags.pop("a", None)
        elif tag := ours or theirs:
            self._tags["a"] = self._indexed(tag, instruction.address, 1)

    def push(self, instruction: Instruction) -> None:
        address = self._cpu.sp - 1 & 0xFFFF
        self._store(address, None)
        if tag := self._tags.get(_HIGH[instruction.form.operands[0]]):
            self._pushed[address] = tag

    def pop(self, instruction: Instruction) -> None:
        pair = instruction.form.operands[0]
        self._set(_HIGH[pair], self._pushed.pop(self._cpu.sp + 1, None))
        self._numbers.discard(pair)

    def exchange_with_stack(self, instruction: Instruction) -> None:
        high, address = _HIGH[instruction.form.operands[1]], self._cpu.sp + 1
        held = self._tags.get(high)
        self._set(high, self._pushed.pop(address, None))
        if held:
            self._pushed[address] = held

    def exchange(self, instruction: Instruction) -> None:
        goes_to = _destinations(instruction.form)
        self._tags = {goes_to.get(name, name): tag for name, tag in self._tags.items()}
        self._numbers.clear()

    def call(self, instruction: Instruction) -> None:
        self._pushed.pop(self._cpu.sp - 1, None)

    def leave(self, instruction: Instruction) -> None:
        flag, value = instruction.form.condition or (0, 0)
        if self._cpu["f"] & flag != value:
            return
        top = self._cpu.sp + 1 & 0xFFFF
        address = self._word_below(top)
        if tag := self._pushed.pop(top, None):
            self._on_access(Access(tag, instruction.address, address, "jump"))
        elif address == RETURN:  # to Python
            self.stop(is_whole=True)

    def block(self, instruction: Instruction) -> None:
        does = effects(instruction.form)
        if does.store:
            self._store(self._cpu[does.store], None)
        self._tags.pop("b", None)
        for place in filter(None, (does.load, does.store)):
            self._move_on(_HIGH[place], instruction.address, 1)

    def other(self, instruction: Instruction) -> None:
        for register in effects(instruction.form).writes:
            self._tags.pop(register, None)


Action = Callable[[Tracker, Instruction], None] | None
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("inc", "dec"), Tracker.count),
    **dict.fromkeys(("call", "rst"), Tracker.call),
    **dict.fromkeys(("ex", "exx"), Tracker.exchange),
    **dict.fromkeys(_SUMS, Tracker.add_bytes),
    **dict.fromkeys(_UPWARDS + _DOWNWARDS, Tracker.block),
    "ld": Tracker.move,
    "push": Tracker.push,
    "pop": Tracker.pop,
    "ret": Tracker.leave,
}


@cache
def _destinations(form: Form) -> dict[str, str]:
    return {source: target for target, source in effects(form).moves}


@lru_cache(16384)
def _read(code: bytes, address: int) -> tuple[Instruction, list[tuple[str, str, str]], Action]:
    instruction = decode(code, address)
    return instruction, *_plan(instruction.form)


@cache
def _plan(form: Form) -> tuple[list[tuple[str, str, str]], Action]:
    """The pointers that a form uses, each with its high byte and what for; and its action."""
    does, action = effects(form), _ACTIONS.get(form.mnemonic)
    kinds = {does.load: "read", does.store: "write"}
    if form.jumps_by_register:
        kinds = {form.operands[0][1:-1]: "jump"}
    if form.mnemonic in _SUMS and form.operands[0] in HALVES:
        action = Tracker.add_pairs
    if not action and does.writes - {"f"}:  # as a jump or a test does not
        action = Tracker.other
    if form.operands[:1] == ("(sp)",):
        action = Tracker.exchange_with_stack
    return [(place, _HIGH[place], kind) for place, kind in kinds.items() if place in _HIGH], action
