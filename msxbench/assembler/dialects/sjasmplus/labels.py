"""Modules, local and numbered labels, and what can be asked about a label."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from msxbench.assembler.dialects.sjasmplus import device
from msxbench.assembler.directives import control
from msxbench.assembler.directives.data import operands
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Segment
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax.expressions import Evaluator
from msxbench.assembler.syntax.statements import Frame, Statement, Where, frame_of, statement_of
from msxbench.assembler.syntax.symbols import HIDDEN, Later, Symbols, Value

NAME = r"[@.]?[A-Za-z_][A-Za-z0-9_.?!#@]*(?<!!(?==))|\.[0-9][A-Za-z0-9_.?!#@]*"


class Labels:
    def __init__(self) -> None:
        self.asked: set[str] = set()  # the kinds of fact that the source asks for
        self.modules: list[Where] = []
        self.facts: dict[tuple[str, str], Value] = {}  # those that a directive has given
        self.constants: dict[str, Segment] = {}  # where each was defined, if in a device
        self.keeps_constants = False  # of the pass before, for a source that can tell passes apart


def _module(symbols: Symbols) -> str:
    return symbols.prefixes[0] if symbols.prefixes else ""


def _parent(symbols: Symbols) -> str:
    return symbols.parent or _module(symbols) + "_"


def qualify(symbols: Symbols, label: str) -> str:
    first = label[0]
    if label.startswith("!."):
        return qualify(symbols, label[1:])
    if first == ".":
        return (symbols.expansions[0] if symbols.expansions else _parent(symbols)) + label
    if first.isdigit():
        if not label.isdecimal() or len(label) > 9:
            raise Problem(f"the label {quoted(label)} starts with a digit", label)
        count = symbols.counts[str(int(label))] = symbols.counts.get(str(int(label)), 0) + 1
        return f"{HIDDEN}{int(label)} {count}"
    if label.startswith("@."):
        return _parent(symbols) + label[1:]
    bare = label.removeprefix("!")
    name = bare[1:] if bare[:1] == "@" else _module(symbols) + bare
    if first != "!":
        symbols.parent = name
    return name


def candidates(symbols: Symbols, name: str) -> Sequence[str]:
    if name[0] == ".":
        return [scope + name for scope in (*symbols.expansions, _parent(symbols))]
    if name[0] == "@":
        return (name[1:],)
    return (symbols.prefixes[0] + name, name) if symbols.prefixes else (name,)


def temporary(token: str) -> Evaluator:
    """`1_B` is the last label 1, and `1_F` the next."""
    number, ahead = token[:-2].lstrip("0") or "0", token[-1] in "fF"
    written = token.replace("`", "")

    def value(asm: Assembly) -> Value:
        count = asm.symbols.counts.get(number, 0) + ahead
        return asm.symbols.look_up((f"{HIDDEN}{number} {count}",), written, asm.where)

    return value


def module(asm: Assembly, statement: Statement) -> None:
    if not re.fullmatch(r"[A-Za-z_][\w?!#@]*", statement.rest):
        raise Problem("'module' needs a name, without dots", statement.rest or statement.word)
    symbols = asm.symbols
    if len(symbols.prefixes) >= 100:
        raise Problem("modules are nested more than 100 deep", statement.rest)
    symbols.prefixes = (f"{_module(symbols)}{statement.rest}.", *symbols.prefixes)
    symbols.parent = ""
    asm.state(Labels).modules.append(asm.where)


def end_module(asm: Assembly, statement: Statement) -> None:
    if not asm.symbols.prefixes:
        return control.stray(asm, statement)
    asm.symbols.prefixes, asm.symbols.parent = asm.symbols.prefixes[1:], ""
    asm.state(Labels).modules.pop()


def _assign(asm: Assembly, statement: Statement, text: str, *, variable: bool) -> str:
    """In `size equ $-.start`, the local label is that of the label above, not yet of `size`."""
    label = control.label_of(statement)
    value: Value = 0
    try:
        value = asm.value(text)
        if variable and not asm.relocated:
            value = asm.waiting.settle(value)
    finally:  # even without a value, so that its users are not reported too
        name = asm.dialect.qualify(asm.symbols, label)
        asm.define(name, value, variable=variable)
    note_constant(asm, name)
    return name


def note_constant(asm: Assembly, name: str) -> None:
    if asm.emitter.segments[-1].pages:
        asm.state(Labels).constants[name] = asm.emitter.cursor


def constant(asm: Assembly, statement: Statement) -> None:
    value, page = operands(asm, statement, 1, 2)
    name = _assign(asm, statement, value, variable=False)
    if page:
        asm.state(Labels).facts["page", name] = asm.value(page)


def variable(asm: Assembly, statement: Statement) -> None:
    _assign(asm, statement, statement.rest, variable=True)


def exists(name: str) -> Evaluator:
    def value(asm: Assembly) -> Value:
        asm.state(Labels).keeps_constants = True
        names = asm.candidates(name)
        return Later(lambda: -1 if asm.symbols.find(names) else 0)

    return value


def is_used(asm: Assembly, statement: Statement) -> bool:
    symbols = asm.symbols
    if statement.rest:
        name = asm.dialect.candidates(symbols, statement.rest)[0]
    elif asm.emitter.labels:
        name = asm.emitter.labels[-1][0]
    else:
        raise Problem(f"'{statement.word}' needs a label", statement.word)
    used = Later(lambda: name in symbols.used or name in symbols.earlier_used)
    return bool(asm.waiting.settle(used))


def fact(kind: str, name: str) -> Evaluator:
    """A label's size, page or the like. These are hidden symbols, defined when the pass ends."""

    def value(asm: Assembly) -> Value:
        asm.state(Labels).asked.add(kind)
        names = asm.candidates(name)
        asm.symbols.used.update(names)
        return asm.symbols.look_up([f"{HIDDEN}{kind} {n}" for n in names], name, asm.where)

    return value


def finish(asm: Assembly) -> None:
    labels = asm.state(Labels)
    for where in labels.modules:
        message = "this 'module' has no 'endmodule'"
        asm.reports.warn("unclosed-block", message, statement_of(where).word, where)
    if labels.keeps_constants:
        _keep_constants(asm)
    if not labels.asked:
        return
    here = device.cursor(asm)
    facts: dict[tuple[str, str], Value] = {}
    placed = {name: (at, n, start) for name, at, n, (start, *_) in asm.emitter.labels}
    for name, value in asm.symbols.values.items():
        # The page is that of the value, but what is stored is the line that defines it.
        if name in placed:
            position, number, start = placed[name]
            segment = asm.emitter.segments[number]
            at, line = (segment.moved(p - segment.start) for p in (position, start))
        else:
            line = labels.constants.get(name, here._replace(region=None))
            at = line._replace(address=int(asm.waiting.settle(value))) if line.device else line
        known = device.facts(asm, line) | {"page": device.facts(asm, at)["page"]}
        facts |= {(kind, name): known.get(kind, 0) for kind in labels.asked}
    if "size" in labels.asked:
        facts |= {("size", name): size for name, size in _sizes(asm).items()}
    for (kind, name), found in (facts | labels.facts).items():
        asm.define(f"{HIDDEN}{kind} {name}", found)


def _keep_constants(asm: Assembly) -> None:
    """In sjasmplus a symbol outlives its pass, which `ifn exist x : x equ 1 : endif` relies on."""
    symbols = asm.symbols
    earlier = asm.waiting.foresee("constants", set[str]()) & symbols.earlier_values.keys()
    for name in earlier - symbols.values.keys():
        asm.define(name, symbols.earlier_values[name])
    labels = {name for name, *_ in asm.emitter.labels}
    asm.waiting.facts["constants"] = symbols.values.keys() - labels


def _sizes(asm: Assembly) -> dict[str, int]:
    """A label reaches to the next that is no more local, in its own file or macro."""
    defined = {id(where): name for name, _, _, where in reversed(asm.emitter.labels)}
    in_phase = {id(s.where) for s in asm.emitter.segments if s.stored_at is not None}
    wraps = asm.state(device.Devices).wraps
    sizes: dict[str, int] = {}
    stack: list[tuple[Frame, list[tuple[str, int, bool]]]] = []

    def close(counting: list[tuple[str, int, bool]], position: int, only_local: bool) -> None:
        while counting and (counting[-1][2] or not only_local):
            name, start, _ = counting.pop()
            wrap = bisect_right(wraps, start)
            sizes[name] = min([position, *wraps[wrap : wrap + 1]]) - start

    for where in asm.trail:
        position, frame, index, statement = where
        if all(frame is not outer for outer, _ in stack):
            while stack and frame.used_at and stack[-1][0] is not frame_of(frame.used_at):
                close(stack.pop()[1], position, False)
            stack.append((frame, []))
        while stack[-1][0] is not frame:
            close(stack.pop()[1], position, False)
        counting, label, word = stack[-1][1], statement.label, statement.word.lower()
        if label and not label[0].isdigit():
            close(counting, position, label[0] == ".")
            if id(where) in defined and "+" not in label:
                counting.append((defined[id(where)], position, label[0] == "."))
        numbers = frame.body.numbers
        is_inner = 0 < index < len(numbers) - 1
        is_between_colons = is_inner and numbers[index - 1] == numbers[index + 1]
        ends_all = word.lstrip(".") in ("org", "module", "endmodule", "endmod")
        if ends_all and id(where) not in in_phase:
            for _, each in stack:
                close(each, position, False)
        elif is_between_colons and statement.text.strip() in ("", "."):
            close(counting, position, word == ".")
    for _, counting in stack:
        close(counting, len(asm.emitter.stream), False)
    return sizes
