"""A routine's contract, and how much checking it takes, worked out once for each program."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from msxbench.contracts import Contract, contract_of
from msxbench.errors import Span
from msxbench.isa import Instruction, decode
from msxbench.msx.memory import BANK_SIZE, SUBSLOT_REGISTER
from msxbench.program import Program
from msxbench.runtime.calls.standins import stand_ins
from msxbench.runtime.contracts.proof import Outlook, PathSurvey, Proof, Verdict, VisibleCode
from msxbench.runtime.system import System

RET = b"\xc9"
MOST_JUMPS = 4  # that are followed to find a header


class Terms(NamedTuple):
    contract: Contract
    label: Span | None  # where the header is, if there is one
    verdict: Verdict


_known: WeakKeyDictionary[Program, dict[object, Terms]] = WeakKeyDictionary()


def terms_of(system: System, routine: str | int, address: int) -> Terms:
    """For a routine that is paged in. Without a header, only its stack must balance."""
    setup = system.setup
    replaced = frozenset(stand_in.address for stand_in in stand_ins(system))
    banks = tuple((bank.chip, bank.number) for bank in system.board.slots.windows)
    loads = tuple(system.places.loads)
    key = routine, replaced, banks, loads, setup.firmware.main.data, setup.medium.mapper
    is_bios = system.places.locate(address).chip == "bios"
    if is_bios and not setup.firmware.is_builtin:  # it is read anew for each machine
        return Terms(Contract(), None, Verdict.UNKNOWN)
    known = _known.setdefault(setup.firmware.main if is_bios else setup.program, {})
    if key not in known:
        contract, label = _find_header(system, routine, address)
        known[key] = Terms(contract, label, Proof(contract, _code(system)).run(address))
    return known[key]


def outlook_of(system: System, contract: Contract, address: int) -> Outlook:
    """For a routine that is paged in, held to any contract."""
    return PathSurvey(contract, _code(system)).look(address)


def _find_header(system: System, routine: str | int, address: int) -> tuple[Contract, Span | None]:
    """An entry in a table of jumps, as the BIOS has, takes the header of where it leads."""
    for _ in range(MOST_JUMPS):
        where = system.places.locate(address)
        if owner := system.places.owner(where):
            for label in owner.label_named.get(str(routine)), owner.label_before(where):
                if label and label.address == address and (contract := contract_of(owner, label)):
                    return contract, label.span
        first = decode(system.board.slots.peek_block(address, address + 3), address)
        if str(first.form) != "jp nn":
            break
        address = first.values[0]
    return Contract(), None


def _code(system: System) -> VisibleCode:
    replaced = {stand_in.address for stand_in in stand_ins(system)}
    slots, places, image = system.board.slots, system.places, system.setup.program.data

    def at(address: int) -> Instruction:
        code = RET if address in replaced else slots.peek_block(address, address + 4)
        return decode(code, address)

    def is_fixed(address: int) -> bool:
        if address in replaced:
            return False
        if isinstance(slots.windows[address // BANK_SIZE].data, bytes):  # ROM
            return True
        placed = places.placed_at(places.locate(address))
        if not placed or placed.kind != "code":
            return False
        now = slots.peek_block(placed.address, placed.address + placed.size)
        return now == image[placed.offset : placed.offset + placed.size]

    def is_ram(address: int) -> bool:
        return slots.windows[address // BANK_SIZE].is_ram

    def is_variable(address: int) -> bool:
        if address == SUBSLOT_REGISTER or not is_ram(address):
            return False
        placed = places.placed_at(places.locate(address))
        return not placed or placed.kind != "code"

    return VisibleCode(at, is_fixed, is_variable, is_ram, system.setup.medium.mapper != "plain")
