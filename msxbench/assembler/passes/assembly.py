"""One pass over a program: the loop that runs statements, and the dialect that it calls on."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from msxbench.assembler import limits
from msxbench.assembler.passes.emitter import Emitter
from msxbench.assembler.passes.reports import Reports
from msxbench.assembler.passes.waiting import Waiting
from msxbench.assembler.problems import Fatal, Problem, quoted
from msxbench.assembler.source.reading import Sources
from msxbench.assembler.syntax.arithmetic import whole
from msxbench.assembler.syntax.expressions import Expression
from msxbench.assembler.syntax.language import Language
from msxbench.assembler.syntax.parsing import parse_file
from msxbench.assembler.syntax.statements import (
    Action,
    Block,
    Body,
    Frame,
    Statement,
    Where,
    frame_of,
    line_number,
    position_of,
    span_of,
    statement_of,
)
from msxbench.assembler.syntax.symbols import HIDDEN, Number, Symbols, Value
from msxbench.errors import did_you_mean, is_library

T = TypeVar("T")


class Settings(NamedTuple):
    """What the user asks of a build."""

    source: Path
    folders: Sequence[Path] = ()
    named_folders: int = 0  # how many of them, from the first, the user has named
    defines: Mapping[str, str] = {}
    severities: Mapping[str, str] = {}  # "error", "warning" or "off", by a warning's name
    patience: int = 4 * limits.ERRORS  # the errors after which a pass gives up
    run_folders: Sequence[Path] = ()  # from which the dialect's own assembler may have been run
    link_command: tuple[int, str] | None = None  # a makefile's line index, and linker arguments


class SourceEnds(Exception):
    """The source says that it ends here."""


class Assembly:
    """Runs statements. What they make is kept by `symbols`, `emitter`, `waiting` and `reports`."""

    def __init__(
        self,
        dialect: "Dialect",
        settings: Settings,
        sources: Sources,
        previous: "Assembly | None",
        symbols_class: type[Symbols] = Symbols,
    ) -> None:
        self.dialect = self.first_dialect = dialect
        self.settings = settings
        self.sources = sources
        self.folders = list(settings.folders)
        self.bodies: dict[tuple[Path, Dialect], Body] = previous.bodies if previous else {}

        severities = dict.fromkeys([*dialect.lenient, "user"], "warning")
        self.symbols: Symbols = symbols_class(
            previous.symbols if previous else None, dialect.constants
        )
        self.reports = Reports({**severities, **settings.severities}, self._here, self._patience)
        self.emitter = Emitter(self.reports, self._here, self.spend)
        self.waiting: Waiting = Waiting(
            self.symbols, self._here, previous.waiting if previous else None
        )
        self.mapper: str | None = None
        self.entry: int | None = None  # the start address that the source gives

        self.frame = Frame(Block(Body(settings.source, (), (), ()), 0, 0, {}))
        self.where: Where = (0, self.frame, -1, dialect.statements[""])
        self.trail: list[Where] = []  # every statement that has run
        self.files: list[Path] = []  # being read, the innermost last
        self.conditions: list[Where] = []  # each `if` whose branch we are in
        self.macros: dict[str, Action] = {}
        self.defines: dict[str, str] = {}  # text that the dialect substitutes everywhere
        self.unaffected: set[str] = set()  # texts in which it is known to substitute nothing
        self.before_statement: Callable[[], None] | None = None
        self.relocated: Callable[[int], Value] | None = None  # makes an address here movable
        self.steps = 0
        self._depth = 0
        self._included: set[Path] = set()
        self._states: dict[type, Any] = {}

    def _here(self) -> Where:
        return self.where

    def _patience(self) -> int:
        """While something is only guessed, errors may yet go away with this pass."""
        if self.waiting.guesses or self.waiting.foreseen:
            return self.settings.patience + limits.ERRORS_WHILE_GUESSING
        return self.settings.patience

    def state(self, kind: type[T]) -> T:
        """This pass's instance of a class, in which directives keep what they share."""
        state: T | None = self._states.get(kind)
        if state is None:
            state = self._states[kind] = kind()
        return state

    # Running statements

    def body(self, path: Path) -> Body:
        """A file's statements in the present dialect."""
        key = path, self.dialect
        if key not in self.bodies:
            self.bodies[key] = parse_file(path, self.sources.text(path), self.dialect)
        return self.bodies[key]

    def include(self, path: Path) -> None:
        body = self.body(path)
        if path not in self._included:
            self._included.add(path)
            self.dialect.preview(self, self.sources.data(path))
        block = Block(body, 0, len(body.statements), self.frame.arguments)
        self.files.append(path)
        self.run(Frame(block, "", self.where))
        self.files.pop()

    def run(self, frame: Frame) -> None:
        """Run a frame from its start. Afterwards `where` is the statement that called this."""
        if self._depth >= limits.NESTING:
            message = f"includes, macros and repeats are nested more than {limits.NESTING} deep"
            raise Fatal(f"{message}; does one use itself without end?", self.statement.word)
        self.spend(limits.STEPS_TO_ENTER + frame.end - frame.start)
        outer = self.frame, self.where
        self.frame, frame.index = frame, frame.start
        self._depth += 1
        while frame.index < frame.end:
            try:
                self._run_statements(frame)
            except Problem as problem:
                self.reports.failed(problem)
            except RecursionError:
                raise Fatal("this statement is too long or nested too deeply") from None
        self._depth -= 1
        self.frame, self.where = outer

    def _run_statements(self, frame: Frame) -> None:
        # Most of a build's time is spent here, so it is flat and keeps what it needs in locals.
        statements, end = frame.body.statements, frame.end
        stream, macros, remember = self.emitter.stream, self.macros, self.trail.append
        rewriting, unaffected = self._is_rewriting(), self.unaffected
        index = frame.index
        while index < end:
            statement = statements[index]
            self.where = where = (len(stream), frame, index, statement)
            frame.index = index = index + 1
            if rewriting and statement.text and statement.text not in unaffected:
                written, statement = statement, self._rewritten(statement)
                if statement is not written:
                    self.where = where = (*where[:3], statement)
            remember(where)
            if macros and statement.word in macros:
                if statement.label:
                    self.label(statement.label)
                macros[statement.word](self, statement)
                rewriting = self._is_rewriting()
            else:
                if statement.place:
                    self.label(statement.place)
                if statement.code is not None:
                    stream += statement.code
                    continue
                statement.action(self, statement)
            index = frame.index
            if rewriting or statement.kind != "code":
                rewriting = self._is_rewriting()

    def _is_rewriting(self) -> bool:
        if self._sees_every_line():
            self.unaffected.clear()
            return True
        return bool(self.defines or self.frame.arguments)

    def _sees_every_line(self) -> bool:
        return bool(self.before_statement) or self.dialect is not self.first_dialect

    def pass_over(self, text: str) -> None:
        """Ask for no substitution in this text again, until `unaffected` is cleared."""
        if not self._sees_every_line():
            self.unaffected.add(text)

    def next_statement(self) -> Statement | None:
        """Take the next statement from the frame, for a directive that reads on by itself."""
        frame = self.frame
        if frame.index >= frame.end:
            return None
        self.where = (
            len(self.emitter.stream),
            frame,
            frame.index,
            frame.body.statements[frame.index],
        )
        frame.index += 1
        return self._rewritten(self.statement) if self._is_rewriting() else self.statement

    def _rewritten(self, statement: Statement) -> Statement:
        if self.before_statement:
            self.before_statement()
        text = self.dialect.substitute(self, statement.text)
        if text == statement.text and self.dialect is self.first_dialect:
            return statement
        if len(text) > limits.LINE:
            raise Fatal(f"this line grows to more than {limits.LINE:,} characters")
        self.spend(limits.STEPS_TO_READ + len(text) // 4)
        statement = self.dialect.statements[text]
        if not statement.more:
            return statement
        return Statement(text, "", "", "", lambda *_: self.run_text(text))

    def run_text(self, *lines: str) -> None:
        """Run lines that the current statement has made up, as if they stood in its place."""
        firsts = [self.dialect.statements[line] for line in lines]
        statements = [statement for first in firsts for statement in (first, *first.more)]
        numbers = [line_number(self.where)] * len(statements)
        body = frame_of(self.where).body._replace(statements=statements, numbers=numbers)
        self.run(Frame(Block(body, 0, len(statements), {}), "", self.where))

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Run statements only for the symbols that they define, whatever else goes wrong."""
        emitter = self.emitter
        logs: list[Any] = [emitter.stream, emitter.segments, emitter.labels, emitter.fixups]
        logs += [self.trail, self.reports, self.waiting.checks]
        lengths, base = [len(log) for log in logs], emitter.base
        was_closed = self.reports.is_closed
        with suppress(Problem):
            yield
        for log, length in zip(logs, lengths, strict=True):
            del log[length:]
        emitter.base, self.reports.is_closed = base, was_closed

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps + self.reports.made * limits.STEPS_TO_READ > limits.STEPS_PER_PASS:
            raise Fatal(
                f"the source expands to more than {limits.STEPS_PER_PASS:,} steps of work; "
                "does a macro or repeat run away?",
                self.statement.word,
            )
        if len(self.emitter.stream) > limits.EMITTED_BYTES:
            self.emitter.check_size(0)

    @property
    def statement(self) -> Statement:
        return statement_of(self.where)

    @property
    def statement_address(self) -> int:
        return self.emitter.base + position_of(self.where)

    @property
    def line(self) -> str:
        """The source line of the current statement, as it was written."""
        _, frame, index, _ = self.where
        return frame.body.lines[frame.body.numbers[index] - 1] if index >= 0 else ""

    # Values

    def value(self, expression: str | Expression) -> Value:
        if isinstance(expression, str):
            expression = self.dialect.expressions[expression]
        return expression(self) if callable(expression) else expression

    def now(self, expression: str | Expression) -> int:
        return whole(self.waiting.settle(self.value(expression)))

    # Symbols

    def candidates(self, name: str) -> Sequence[str]:
        """The full names that `name` may stand for here, best first."""
        return self.dialect.candidates(self.symbols, name)

    def label(self, label: str) -> str:
        """Define a label, as written, at the current address. Returns its full name."""
        return self.dialect.define_label(self, label)

    def place(self, name: str, offset: int = 0) -> None:
        """Define a label by its full name."""
        emitter = self.emitter
        position = len(emitter.stream) + offset
        address = emitter.base + position
        self.define(name, self.relocated(address) if self.relocated else address)
        emitter.labels.append((name, position, len(emitter.segments) - 1, self.where))

    def define(self, name: str, value: Value, *, variable: bool = False) -> None:
        symbols = self.symbols
        if name not in symbols.values:
            symbols.defined_at[name] = self.where
            if variable:
                symbols.variables.add(name)
        elif not (variable and name in symbols.variables):
            self._redefined(name, value)
            return
        symbols.values[name] = value

    def _redefined(self, name: str, value: Value) -> None:
        def check() -> None:
            symbols = self.symbols
            problem = self.clash(name.rpartition(HIDDEN)[2], symbols.defined_at[name])
            if symbols.force(value) != symbols.force(symbols.values[name]):
                raise problem
            self.reports.warn("redefined", problem.message, problem.token, problem.where)

        self.waiting.defer(check)

    def clash(self, name: str, first: Where, what: str = "") -> Problem:
        """For a name that was defined before. The library is never the one to blame."""
        earlier, here = span_of(first), span_of(self.where)
        if earlier.line and is_library(here.path) and not is_library(earlier.path):
            message = f"the library defines {quoted(name)} too, at {here}; give yours another name"
            return Problem(message, name, first)
        place = f"at {earlier}" if earlier.line else "by an option of the build"
        message = f"{what}{quoted(name)} is already defined {place}"
        return Problem(message, self.statement.label or name)


class Dialect(Language):
    """How a dialect behaves in a pass. With what it has from `Language`, that is all of it."""

    # Where an included file is looked for: beside the file that is being read ("reading") or that
    # the line stands in ("written", which differs in a macro), in the folders that the source has
    # "added" or the user has "named", beside the "main" source, and where the assembler is "run".
    include_order: Sequence[str] = ("reading", "written", "named", "main")
    has_long_addresses = False  # past FFFFh, as for the memory of a sound chip
    constants: Mapping[str, Number] = {}
    lenient: frozenset[str] = frozenset()  # the warnings that its own assembler lets through
    lazy_constants: ClassVar[bool] = False  # if so, a constant that nothing uses may be nonsense
    fixed_passes = 0  # how many its own assembler makes, if it stops whether or not values settle
    extra_passes = 0  # that it adds to those while a name is still unknown
    keeps_old_bytes = False  # so that the end of an earlier, longer pass stays in the output
    likely_option = ""  # one that is taken as given if the source assembles only with it

    def unknown(self, asm: Assembly, statement: Statement) -> None:
        """Run a statement whose word is no instruction, directive or macro, and its label."""
        word = statement.word
        if statement.label and not self._column_hint(statement.label):
            asm.label(statement.label)
        hint = (
            did_you_mean(word[:100], [*self.mnemonics, *self.directives, *asm.macros])
            if asm.reports.made < 10
            else ""
        )
        hint = self._column_hint(statement.label) or hint
        if not statement.label and f"{word}:" in asm.line:
            hint = "; a label must start in column 0"
        raise Problem(f"unknown instruction {quoted(word)}{hint}", word)

    def substitute(self, asm: Assembly, text: str) -> str:
        """A statement's text with the macro arguments in force put in."""
        arguments = asm.frame.arguments
        pattern = f"{self.string}|{self.word_pattern}"
        return re.sub(pattern, lambda match: arguments.get(match[0], match[0]), text)

    def define_label(self, asm: Assembly, label: str) -> str:
        name = self.qualify(asm.symbols, label)
        asm.place(name)
        if label.lower() in self._no_labels and f"{label}:" not in asm.statement.text:
            asm.waiting.defer(lambda: _check_is_meant(asm, label, name))
        return name

    def start(self, asm: Assembly) -> None:
        """Set a pass up, with what the user defined on the command line."""
        for name, text in asm.settings.defines.items():
            asm.define(self.qualify(asm.symbols, name), asm.value(text or "1"))

    def preview(self, asm: Assembly, source: bytes) -> None:
        """Called with each file's bytes before the pass first runs it."""

    def skip(self, asm: Assembly, start: int, end: int) -> None:
        """Called when a condition passes from one statement of the frame to a later one."""

    def assemble(self, asm: Assembly) -> None:
        """Run the main file."""
        asm.include(asm.settings.source)

    def finish(self, asm: Assembly) -> None:
        """Called once the source has been run, before forward references are worked out."""

    def link(self, asm: Assembly) -> None:
        """Called when the last pass has all its values, and the images have their pieces."""


def _check_is_meant(asm: Assembly, label: str, name: str) -> None:
    """`ret` in column 0 is a label and gives no byte, which is seldom what was meant."""
    if name not in asm.symbols.used:
        message = f"'{label}' in column 0 is taken for a label; indent it, or add a colon"
        asm.reports.warn("mnemonic-label", message, label)
