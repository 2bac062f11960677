"""What the macros and repeats of all dialects have in common."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msxbench.assembler import limits
from msxbench.assembler.directives.control import stray
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Fatal, Problem
from msxbench.assembler.syntax.statements import Action, Block, Directive, Frame, Statement, Where
from msxbench.assembler.syntax.symbols import HIDDEN
from msxbench.errors import counted


class _Expansions:
    def __init__(self) -> None:
        self.defined_at: dict[str, Where] = {}  # of each macro
        self.count = 0
        self.open: list[tuple[Frame, int]] = []  # each with the number of conditions around it


def unique(asm: Assembly) -> int:
    """A number that no other call in this pass gives."""
    expansions = asm.state(_Expansions)
    expansions.count += 1
    return expansions.count


@contextmanager
def own_scope(
    asm: Assembly, name: str = "", outer: tuple[str, ...] | None = None
) -> Iterator[None]:
    """A scope, first in `Symbols.prefixes`, for all names. Without a `name` it hides them."""
    symbols = asm.symbols
    before = symbols.prefixes
    prefix = f"{name}." if name else f"{unique(asm)}{HIDDEN}"
    symbols.prefixes = (prefix, *(before if outer is None else outer))
    yield
    symbols.prefixes = before


@contextmanager
def own_labels(asm: Assembly) -> Iterator[None]:
    """A scope, first in `Symbols.expansions`, for the labels of one expansion."""
    symbols = asm.symbols
    outer = symbols.expansions
    symbols.expansions = (f"{unique(asm)}{HIDDEN}", *outer)
    try:
        yield
    finally:
        symbols.expansions = outer


def define_macro(asm: Assembly, name: str, call: Action) -> None:
    defined_at = asm.state(_Expansions).defined_at
    if name in asm.macros:
        raise asm.clash(name, defined_at.get(name, asm.where), "the macro ")
    defined_at[name] = asm.where
    asm.macros[name] = call


def expand(asm: Assembly, block: Block, arguments: Mapping[str, str], macro: str = "") -> bool:
    """Run a block, as a macro if one is named. Returns false if it was left early."""
    what = f"macro '{macro}'" if macro else ""
    frame = Frame(Block(block.body, block.start, block.end, arguments), what, asm.where)
    expansions = asm.state(_Expansions)
    if macro:
        asm.spend(limits.STEPS_TO_READ)
    expansions.open.append((frame, len(asm.conditions)))
    asm.run(frame)
    expansions.open.pop()
    is_complete, closer = frame.index <= frame.end, block.body.statements[block.end]
    if is_complete and closer.label:  # a label on the closing line is the block's last
        asm.label(closer.label)
    return is_complete


def leave(asm: Assembly, *, macro: bool) -> None:
    """End the innermost expansion early; if `macro`, that of a macro with all that is in it."""
    expansions = asm.state(_Expansions).open
    if not any(frame.what or not macro for frame, _ in expansions):
        raise Problem(f"'{asm.statement.word}' is outside any macro", asm.statement.word)
    for frame, conditions in reversed(expansions):
        frame.index = frame.end + 1
        del asm.conditions[conditions:]
        if frame.what or not macro:
            break


def rounds(asm: Assembly, count: int, block: Block) -> range:
    """The rounds of a repeat. A count that cannot be afforded is refused before the first."""
    if count < 0:
        raise Problem(f"cannot repeat {count} times", asm.statement.rest)
    if count * (limits.STEPS_TO_ENTER + block.end - block.start) > limits.STEPS_PER_PASS:
        message = f"{count:,} repeats are more than the limit of {limits.STEPS_PER_PASS:,} steps"
        raise Fatal(message, asm.statement.rest)
    return range(count)


def repeat(asm: Assembly, block: Block, each: Iterable[Mapping[str, str]]) -> None:
    """Run a block with each set of arguments in turn, until it is left early."""
    for arguments in each:
        if not expand(asm, block, {**block.arguments, **arguments}):
            break


def repeat_line(asm: Assembly, count: int, text: str, token: str) -> None:
    if count < 0:
        raise Problem(f"cannot repeat {count} times", token)
    asm.spend(count)
    asm.run_text(*[" " + text] * count)


def matched(
    name: str, parameters: Sequence[str], given: Sequence[str], advice: str = ""
) -> dict[str, str]:
    """The arguments of a macro that takes exactly one for each parameter."""
    if len(given) != len(parameters):
        wanted = counted(len(parameters), "argument")
        raise Problem(f"the macro '{name}' takes {wanted}, not {len(given)}{advice}", name)
    return dict(zip(parameters, given, strict=True))


def opener(
    run: Callable[[Assembly, Statement, Block], None], role: str, end: str, labelled: bool = False
) -> Directive:
    """The start of a block that a statement of the role `end` closes. `run` is given the block."""

    def open_block(asm: Assembly, statement: Statement) -> None:
        run(asm, statement, asm.frame.take_block((role,), (end,), statement.word))

    return Directive(open_block, role=role, takes_label=labelled)


def name_and_parameters(statement: Statement, words: Iterable[str]) -> tuple[str, list[str]]:
    """A macro's name is its label, or else the first of the words after `macro`."""
    name, *parameters = [word for word in (statement.label, *words) if word] or [""]
    if not name:
        raise Problem("'macro' needs a name", statement.word)
    return name, parameters


def closer(role: str) -> Directive:
    """The end of a block. It runs only if nothing opened it."""
    return Directive(stray, role=role)


def unexpanded(mnemonics: Mapping[str, str]) -> dict[str, str]:
    """Mnemonics, and each again after an @, which keeps a macro of its name from being meant."""
    return {mark + name: meaning for name, meaning in mnemonics.items() for mark in ("", "@")}
