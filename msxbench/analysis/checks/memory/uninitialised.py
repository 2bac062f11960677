"""uninitialised-read: following a value from unwritten RAM until it is used or dropped.

Moving it, masking it and shifting it are no use: programs copy records with gaps, load a word to
get one byte, and set single bits. Deciding by it, computing with it, addressing memory by it and
sending it to a port are. So is fetching a whole unwritten byte by its name, for nothing else.
"""

import re
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.analysis.checks.memory.garbage import Garbage, Use
from msxbench.analysis.checks.memory.ram import UnwrittenRam
from msxbench.analysis.checks.pointers.banks import WRONG_BANK, WrongBanks
from msxbench.analysis.checks.pointers.origins import name_as_written, origins_of
from msxbench.errors import is_library
from msxbench.hardware.events import Subscription
from msxbench.isa import Instruction, effects
from msxbench.msx.memory import WORK_AREA
from msxbench.msx.ports import VDP_DATA
from msxbench.program import Location
from msxbench.runtime.backtrace import StackSnapshot
from msxbench.runtime.places import is_program

UNINITIALISED_READ = FindingKind(
    "uninitialised-read",
    "a value from RAM that nothing has written is used",
    follows_damage=True,
    mend="give the variable a value, or clear all variables as the program starts",
)
LONGEST_CHASE = 400  # instructions after the read
# An instruction whose reads have led to nothing for this many instructions is believed.
MOST_EFFORT = 20_000
LOOK_AHEAD = 8  # instructions
NEXT_IN_UPLOAD = 8  # bytes from one unwritten byte that goes to a port to the next
_SEED = re.compile(r"rand|seed|rnd|(?<![a-z])p?rng", re.IGNORECASE)
_REGISTERS = ("af", "bc", "de", "hl", "pc", "sp")


class Origin(NamedTuple):
    snapshot: StackSnapshot
    address: int


class UninitialisedReads(Check):
    """While a register holds garbage, this sees every step of the CPU."""

    KINDS = (UNINITIALISED_READ,)

    def attach(self) -> None:
        self._cpu, self._vdp = self.board.cpu, self.board.vdp
        self._views = [self._cpu.view(name) for name in _REGISTERS]
        self.ram = self.need(UnwrittenRam)
        self.ram.on_read.subscribe(self._read)
        self._garbage: Garbage[Origin] = Garbage(self._cpu, self.ram)
        self._chase: list[Subscription] = []
        self._left = 0
        self._expected: list[int] | None = None
        self._chased = 0  # the PC of the read that began the chase
        self._effort: Counter[int] = Counter()
        self._guilty: dict[tuple[int, int], Finding | None] = {}
        self._copied_from: dict[int, Origin] = {}
        self._last_sent: tuple[int, int, Hashable] = (-1, 0, None)  # frame, address and group

    def forget(self) -> None:
        self._stop()
        self._guilty.clear()
        self._effort.clear()

    def _read(self, address: int) -> None:
        pc = self._cpu.pc
        if address == pc:
            self._stop()
            message = f"the program runs into RAM at {address:04X}h, which nothing has written"
            self.need(Runaways).report(message)
        elif self._chase or UNINITIALISED_READ.name in self.findings.ignored:
            pass
        elif (key := self._known_key(pc)) in self._guilty:
            self.findings.again(self._guilty[key])
        elif self._effort[pc] > MOST_EFFORT or pc >= WORK_AREA:  # RDSLT is for searching slots
            self.ram.set_bits(address, 0)
        elif self.findings.is_open and (instruction := self.inspector.accessing(address)):
            self._chased = pc
            self._apply(instruction)
            if self._garbage:
                self._expected = None
                self._chase = [
                    self._cpu.tracing.before_step.subscribe(self._before_step),
                    self._cpu.tracing.after_step.subscribe(self._after_step),
                    self._cpu.on_interrupt.subscribe(self._interrupt),
                ]

    def _key(self, pc: int) -> tuple[int, int]:
        """A read in the BIOS or the library is another one for each caller."""
        is_users = self.places.is_users(self.places.locate(pc))
        return pc, 0 if is_users else self.inspector.word(self._cpu.sp)

    def _known_key(self, pc: int) -> tuple[int, int]:
        """The same if it is guilty, and quicker."""
        return (pc, 0) if (pc, 0) in self._guilty else (pc, self.inspector.word(self._cpu.sp))

    def _apply(self, instruction: Instruction) -> None:
        inspector, ram, origin = self.inspector, self.ram, None
        self._effort[self._chased] += 1
        ram.storing.clear()
        start = instruction.load_address(self._cpu.__getitem__)
        if start is not None:
            addresses = range(start, start + effects(instruction.form).width)
            if unwritten := [address for address in addresses if ram.bits(address)]:
                if inspector.is_probe(instruction):
                    ram.set_bits(start, 0)
                else:
                    origin = self._origin(instruction, unwritten[0])
                    self._left = LONGEST_CHASE
        use, source = self._garbage.apply(instruction, origin)
        if origin and not use and self._is_plain_load(instruction):
            use = Use.LOAD
        if source:
            self._copied_from.update(dict.fromkeys(ram.storing, source))
        if use and source and not (use == Use.OUTPUT and self._is_unseen(instruction)):
            finding = self._blame(use, source, instruction)
            if self._is_pointer(use, source):
                self.findings.gives_bad_pointer(finding)
            if use == Use.ADDRESS and instruction.form.flow in ("jump", "return"):
                self.findings.does_damage(finding)  # it may run through anything before it crashes
            if source is origin and (finding or not self.findings.damage):
                self._guilty[self._key(instruction.next_address)] = finding
            self._garbage.clear()

    def _origin(self, instruction: Instruction, address: int) -> Origin:
        """A `pop` only brings back what an earlier line has read."""
        first = self._copied_from.get(address)
        if first and instruction.form.mnemonic == "pop":
            return first
        return Origin(self.inspector.at(instruction.address), first.address if first else address)

    def _is_pointer(self, use: Use, origin: Origin) -> bool:
        """Whether it is used as an address, or was fetched whole into a pair that holds them."""
        operands = self.inspector.decode(origin.snapshot.pc).form.operands
        return use == Use.ADDRESS or operands in (("hl", "(nn)"), ("de", "(nn)"))

    def _is_plain_load(self, instruction: Instruction) -> bool:
        """`ld a,(variable)`, unless A is next masked, tested or put aside in a register, or is
        one of a record's fields that are copied in a row.
        """
        if instruction.form.operands != ("a", "(nn)"):
            return False
        address = instruction.values[0]
        is_ours = is_program(self.places.locate(instruction.address))
        if not is_ours or self.ram.bits(address) != 0xFF or address in self._copied_from:
            return False
        for following in self.inspector.onwards(instruction.next_address, LOOK_AHEAD):
            does = effects(following.form)
            if "a" in does.reads:
                after = self.inspector.decode(following.next_address)
                return does.store not in ("", "sp") and effects(after.form).load != "nn"
            if following.form.flow == "call" or following.form.conditional:
                return False
            if "a" in does.writes or following.form.flow != "next":
                break
        return True

    def _is_unseen(self, output: Instruction) -> bool:
        """Whether the byte goes to a sprite that is hidden, as most of a sprite buffer is."""
        vdp, port = self._vdp, output.port(self._cpu["c"])
        table = vdp.layout.sprite_attribute_table
        offset = vdp.address - table
        if port != VDP_DATA or not 0 <= offset < 128:
            return False
        ys = vdp.vram[table : vdp.address : 4]
        if vdp.layout.sprite_terminator in ys:
            return True
        return offset % 4 != 0 and vdp.lines - 1 <= ys[-1] < 224

    def _blame(self, use: Use, origin: Origin, user: Instruction) -> Finding | None:
        places, address = self.places, origin.address
        banks = self.need(WrongBanks)
        if WRONG_BANK.name not in self.findings.ignored and (table := banks.missing_table(address)):
            return banks.report(table, address, "read", origin.snapshot)
        where = places.locate(address)
        reader = origin.snapshot.locate(origin.snapshot.pc)
        name = name_as_written(places, address, reader) or places.name_at(where)
        is_named = name and (places.placed_at(where) or "+" not in name)
        what = f"{name} ({address:04X}h)" if is_named else f"{address:04X}h"
        notes: tuple[str, ...] = ()
        at = places.locate(user.address)
        if user.address != origin.snapshot.pc and at.chip != "bios":
            notes = (f"the value is used at {places.describe(at)}",)
        message = f"nothing has written {what}, and its value {use.value}; real RAM starts as noise"
        is_seed = use == Use.ARITHMETIC and bool(
            _SEED.search(f"{name} {places.routine_at(reader)}")
        )
        if is_seed:
            message += ", which is right only as a seed of random numbers"
        group = self._variable_at(where)
        if use == Use.OUTPUT:
            group = self._upload(address, group)
        return self.findings.add(
            UNINITIALISED_READ,
            origin.snapshot,
            message,
            notes=notes,
            group=group,
            may_be_meant=is_seed,
        )

    def _upload(self, address: int, group: Hashable) -> Hashable:
        """Unwritten variables in a row that are sent in one go are one buffer."""
        frame, last, last_group = self._last_sent
        if frame == self._vdp.frame and 0 <= address - last <= NEXT_IN_UPLOAD:
            group = last_group
        self._last_sent = self._vdp.frame, address, group
        return group

    def _variable_at(self, where: Location) -> Hashable:
        """What one missing initialisation leaves unwritten: a variable, or all of the library's."""
        placed = self.places.placed_at(where)
        if not placed:
            equated = origins_of(self.machine.program).equated.values()
            starts = (one.address for one in equated if 0 <= where.address - one.address < one.size)
            return next(starts, where.address)
        return "library" if is_library(placed.span.path) else placed.address

    def _stop(self) -> None:
        self._garbage.clear()
        while self._chase:
            self._chase.pop().remove()

    def _before_step(self) -> None:
        cpu = self._cpu
        if self._expected is not None and self._expected != [view[0] for view in self._views]:
            self._garbage.clear()  # something other than the program has changed the registers
        if self._garbage and not cpu.after_prefix and not cpu.halted:
            self._left -= 1
            self._apply(self.inspector.decode(cpu.pc))

    def _after_step(self) -> None:
        self._expected = [view[0] for view in self._views]
        if not self._cpu.after_prefix and (not self._garbage or self._left <= 0):
            self._stop()

    def _interrupt(self) -> None:
        self._expected = None
