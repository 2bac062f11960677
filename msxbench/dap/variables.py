"""What an editor shows in its view of variables. Each item is an expression with a name."""

import re
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msxbench.dap.breakpoints import ACCESSES
from msxbench.dap.memory import reference
from msxbench.dap.wire import Arguments, Json
from msxbench.debugger import Session
from msxbench.debugger.expressions import Variable, number_text
from msxbench.errors import MsxbenchError, UnknownName, UsageError

REGISTERS, FLAGS, VARIABLES, STACK, SPRITES, VDP, PSG = range(1, 8)
ARRAYS = 0x100  # from here on, a reference stands for the bytes of one of the program's variables
PARTS = 1 << 20  # and from here on for the parts of a structure or an array of C
STACK_WORDS = 16
_TITLES = "Registers", "Flags", "Variables", "Stack", "Sprites", "VDP", "PSG"
_REGISTERS = "a f b c d e h l af bc de hl ix iy sp pc af' bc' de' hl' i r"
_FLAGS = "sign zero half parity subtract carry"
_opened: WeakKeyDictionary[Session, list[str]] = WeakKeyDictionary()  # those, as expressions


class Item(NamedTuple):
    """One with no `expression` can only be looked at."""

    name: str
    expression: str = ""
    text: str = ""


def scopes() -> Json:
    found: list[Json] = [
        {"name": title, "variablesReference": number, "expensive": False}
        for number, title in enumerate(_TITLES, REGISTERS)
    ]
    found[0]["presentationHint"] = "registers"
    return {"scopes": found}


def _items(session: Session, container: int) -> list[Item]:
    machine, board = session.machine, session.machine.board
    cpu, vdp = board.cpu, board.vdp
    if container == REGISTERS:
        state = f"{'on' if cpu.interrupts_enabled else 'off'}, mode {cpu.interrupt_mode}"
        return [
            *(Item(name, name) for name in _REGISTERS.split()),
            Item("interrupts", text=state),
            Item("frame", text=str(machine.frame)),
            Item("cycles", text=str(machine.cycles)),
        ]
    if container == FLAGS:
        return [Item(name, name) for name in _FLAGS.split()]
    if container == VARIABLES:
        own = [Item(name.partition(".")[2], name) for name in session.names().locals()]
        variables = sorted(session.variables(), key=session.names().is_librarys)
        return own + [Item(variable.name, variable.name) for variable in variables]
    if container >= PARTS and container - PARTS < len(paths := _opened.get(session, [])):
        path = paths[container - PARTS]
        typed = session.names().typed(path)
        return [Item(step.lstrip(".->"), path + step) for step in typed.steps] if typed else []
    if container == STACK:
        addresses = range(cpu.sp, 0xFFFF, 2)[:STACK_WORDS]
        return [Item(f"sp+{at - cpu.sp}", f"word({at:#06x})") for at in addresses]
    if container == SPRITES:
        return [
            Item(str(n), text=f"x {s.x}, y {s.y}, pattern {s.pattern}, color {s.color}")
            for n, s in enumerate(machine.sprites)
            if s.visible
        ]
    if container in (VDP, PSG):
        values = vdp.registers[:47] if container == VDP else board.psg.registers
        found = [Item(f"R#{n}", text=number_text(value)) for n, value in enumerate(values)]
        if container == PSG:
            return found
        return [
            Item("screen", text=str(vdp.screen)),
            Item("address", text=f"{vdp.address:#06x}"),
            Item("line", text=str(vdp.line_at(cpu.time))),
            Item("S#0", text=number_text(vdp.peek_status())),
            *found,
        ]
    arrays = session.variables()
    if not 0 <= container - ARRAYS < len(arrays):
        raise UsageError(f"there is no variablesReference {container}")
    array = arrays[container - ARRAYS]
    return [Item(f"[{n}]", f"[{array.address + n:#06x}]") for n in range(array.size)]


class Values:
    """Answers for one moment of a session."""

    def __init__(self, session: Session) -> None:
        self._session, self._names = session, session.names()

    @cached_property
    def _arrays(self) -> dict[int, int]:
        return {v.address: ARRAYS + n for n, v in enumerate(self._session.variables())}

    def describe(self, expression: str) -> Json:
        """The fields that a variable and the result of an expression have in common."""
        session = self._session
        result: Json = {"value": session.show(expression), "variablesReference": 0}
        if typed := self._names.typed(expression.strip()):
            result |= {"memoryReference": reference(typed.address), "type": str(typed.type)}
            if typed.steps:
                paths = _opened.setdefault(session, [])
                if expression not in paths:
                    paths.append(expression)
                result["variablesReference"] = PARTS + paths.index(expression)
            return result
        if variable := self._names.variable(expression.strip()):
            result["memoryReference"] = reference(variable.address)
            if variable.size > 2 and variable.address in self._arrays:
                number = self._arrays[variable.address]
                result |= {"variablesReference": number, "indexedVariables": variable.size}
            return result
        cell, value = self._names.read(expression).cell, session.evaluate(expression)
        if 0 <= value <= 0xFFFF and (not cell or cell.size == 2):
            result["memoryReference"] = reference(value)
        return result

    def evaluate(self, expression: str) -> Json:
        result = self.describe(expression)
        variable = self._names.variable(expression.strip())
        place = f" at {reference(variable.address)}" if variable else ""
        return {"result": result.pop("value") + place, **result}

    def variables(self, arguments: Arguments) -> Json:
        container = arguments.get("variablesReference", int)
        items = _items(self._session, container)[arguments.page("start", "count")]
        other_kind = "named" if ARRAYS <= container < PARTS else "indexed"
        if arguments.optional("filter", str) == other_kind:
            items = []
        return {"variables": [self._variable(item) for item in items]}

    def _variable(self, item: Item) -> Json:
        if item.expression:
            named = {"name": item.name, "evaluateName": item.expression}
            return named | self.describe(item.expression)
        fixed = {"variablesReference": 0, "presentationHint": {"attributes": ["readOnly"]}}
        return {"name": item.name, "value": item.text, **fixed}

    def expression_of(self, arguments: Arguments) -> str:
        """For the item that a request names, or for its `name` alone."""
        name, container = arguments.get("name", str), arguments.optional("variablesReference", int)
        if not container:
            return name
        expressions = {item.name: item.expression for item in _items(self._session, container)}
        if name not in expressions:
            raise UnknownName("variable", name, expressions)
        if not expressions[name]:
            raise UsageError(f"'{name}' can only be looked at")
        return expressions[name]

    def data_of(self, expression: str) -> tuple[str, Variable]:
        """The space and the bytes that an expression stands for, or else points to."""
        if port := re.fullmatch(r"(?i)\s*port\b(.*)", expression):
            number = self._session.evaluate(f"0+{port[1].strip().strip('()')}")
            return "port", Variable(expression, number, 1)
        if variable := self._names.variable(expression.strip()):
            return "memory", variable
        if not (cell := self._names.read(expression).cell):
            return "memory", Variable(expression, self._session.evaluate(expression), 1)
        if cell.space not in ("memory", "vram"):
            raise UsageError(f"'{expression}' is a {cell.space}, not a place in memory")
        address = cell.address(self._session.machine.system)
        return cell.space, Variable(expression, address, cell.size)

    def data_breakpoint_info(self, arguments: Arguments) -> Json:
        arguments.get("name", str)
        size = arguments.count("bytes", 1 << 17, 0)
        try:
            space, data = self.data_of(self.expression_of(arguments))
        except MsxbenchError as error:
            return {"dataId": None, "description": str(error)}
        # A symbol is kept by its name, so that the watchpoint moves with it from build to build.
        is_named = data.name in self._session.machine.program.symbols
        place = data.name if is_named else hex(data.address)
        return {
            "dataId": f"{space}:{size or data.size}:{place}",
            "description": f"{data.name} ({size} bytes)" if size else data.name,
            "accessTypes": list(ACCESSES),
            "canPersist": True,
        }
