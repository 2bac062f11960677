"""From a pass to the index of its names.

The pass tells where each symbol was defined and what each look-up found. A word that it has not
looked up, such as one in a branch that was skipped, is given to the dialect with its line's scope.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from msxbench.assembler.problems import Fatal, Problem
from msxbench.assembler.syntax.statements import Block, Body, Frame, Statement, Where, line_number
from msxbench.assembler.syntax.symbols import HIDDEN
from msxbench.lsp.names.index import Index, Kind, Name, Occurrence, Place
from msxbench.lsp.names.noting import NotingAssembly, Scope
from msxbench.lsp.names.words import bare, ends_with_name, without_name, words_of

_MACROS = ("macro", "xmacro", "imacro")
_DEFINES = ("define", "xdefine", "idefine", "xidefine", "define+", "defarray", "assign")
_STRUCTURES = ("struct", "structure")
_TAKE_FILES = ("include", "incbin", "binary", "insert", "output", "fname", "incdir")
_FACT = re.compile(rf"{HIDDEN}[a-z]+ ")  # the key of a label's size or page


def _word(statement: Statement) -> str:
    return statement.word.lower().lstrip(".#%")


def _label_of(statement: Statement) -> str:
    """To sdas the colons are a part of it."""
    return bare(statement.label.rstrip(": \t"))


class NameReader:
    def __init__(self, asm: NotingAssembly) -> None:
        self.asm = asm
        self.index = Index(asm)
        self._defined: dict[Place, Name] = {}
        self._taken: set[tuple[Path, int, int]] = set()  # words whose meaning is settled
        self._seen: set[tuple[Place, Name]] = set()
        self._run: dict[tuple[Path, int], Scope] = {}  # by line, before its first run
        self._bodies: list[Body] = []
        self._macros_in_any_case: dict[str, Name] = {}

    def read(self) -> Index:
        asm = self.asm
        for (_, frame, index, _), scope in reversed(asm.scopes):
            self._run[frame.body.path, frame.body.numbers[index] - 1] = Scope(*scope)
        self._symbols()
        self._modules()
        for body in list(asm.bodies.values()):
            self._walk(body, self.index.outermost)
        self._macros_in_any_case = {text.lower(): name for text, name in self.index.macros.items()}
        self._look_ups()
        for body in self._bodies:
            self._other_words(body)
        return self.index

    # Definitions

    def _define(self, place: Place, word: str, kind: Kind, name: Name | None = None) -> Name:
        """With `name`, it is one more definition of that."""
        text = bare(word)
        marks = word[: len(word) - len(text)]
        self._taken.add(place[:3])
        if place.length:
            place = _without_marks(place, word)
        if place.length and place in self._defined:
            return self._defined[place]
        if name is None:
            name = Name(text, kind, [], marks=marks)
            self.index.names.append(name)
        name.definitions.append(place)
        self._defined[place] = name
        self._occurs(place, name, "")
        return name

    def _written(self, where: Where) -> Iterator[tuple[Place, str]]:
        """The words of a statement's line, then of the lines that have given it arguments."""
        outer: Where | None = where
        while outer and line_number(outer):
            frame = outer[1]
            yield from self._words(frame.body, line_number(outer) - 1, self.index.outermost)
            outer = frame.used_at if frame.arguments else None

    def _symbols(self) -> None:
        symbols, by_key = self.asm.symbols, self.index.by_key
        labels = {name for name, *_ in self.asm.emitter.labels}
        first_keys: dict[int, str] = {}  # of each statement
        members = []
        for key, where in symbols.defined_at.items():
            statement, shown = where[3], symbols.spellings.get(key, key)
            if not line_number(where) or _FACT.match(key):
                continue
            first = first_keys.setdefault(id(where), key)
            if key.startswith(first + ".") and first in by_key:
                members.append((key, first, where))
                continue
            label = _label_of(statement) if key == first else ""
            found = self._definition(where, label, shown)
            if not found and ends_with_name(first, _label_of(statement)) and key != first:
                by_key[key] = by_key[first]
                continue
            kind: Kind = "variable" if key in symbols.variables else "constant"
            if key in labels:
                kind = "label"
            elif _word(statement) in _STRUCTURES:
                kind = "structure"
            nowhere = Place(where[1].body.path, line_number(where) - 1, 0, 0)
            place, word = found or (nowhere, label or shown.rpartition(HIDDEN)[2])
            if found and kind == "label":
                place, word = self._own_part(place, word, key)
            by_key[key] = name = self._define(place, word, kind)
            name.keys.append(key)
        for key, owner, where in members:
            # They are not run one by one. That of an instance is the structure's own field.
            scope = self.index.scope_at(where[1].body.path, line_number(where) - 1, self._run)
            structure = self.index.key_of(where[3].word, scope) if where[3].word else None
            field = by_key.get(f"{structure}{key[len(owner) :]}")
            by_key[key] = field or by_key[owner]
        for key, name in by_key.items():
            owner_name = by_key.get(without_name(key, name.text))
            if owner_name and owner_name.kind == "structure" and name.kind == "constant":
                name.kind = "field"

    def _own_part(self, place: Place, word: str, key: str) -> tuple[Place, str]:
        """`draw.loop:` is the same as `.loop:` below the label `draw`."""
        head, dot, tail = word.rpartition(".")
        owner = without_name(key, tail)
        name = self.index.by_key.get(owner)
        if not (bare(head) and tail and name and name.kind == "label"):
            return place, word
        self._use_key(place, head, owner)
        self._taken.add(place[:3])
        return Place(place.path, place.line, place.column + len(head), 1 + len(tail)), dot + tail

    def _definition(self, where: Where, label: str, shown: str) -> tuple[Place, str] | None:
        words = list(self._written(where))
        for place, word in words:
            if bare(word) == label:
                return place, word
        # A label with no colon may have been read as the statement's word, so that comes last.
        for place, word in sorted(words, key=lambda each: each[1] == where[3].word):
            if not label and ends_with_name(shown, bare(word)):
                return place, word
        return None

    def _modules(self) -> None:
        for (where, before), (_, after) in pairwise(self.asm.scopes):
            statement, prefixes = where[3], after[1]
            if len(prefixes) <= len(before[1]) or statement.label or not statement.rest:
                continue
            key = prefixes[0].rstrip(".:")
            if not ends_with_name(key, statement.rest) or statement.word in self.asm.macros:
                continue
            if found := self._definition(where, statement.rest, key):
                modules = self.index.modules
                modules[key] = self._define(*found, "module", modules.get(key))

    def _walk(self, body: Body, scope: Scope) -> None:
        """Find the scope of each line, and what is defined besides the pass's symbols."""
        index, path = self.index, body.path
        if path in index.lines:
            return
        index.lines[path] = body.lines
        self._bodies.append(body)
        last_line = -1
        for number, statement in enumerate(body.statements):
            line = body.numbers[number] - 1
            if line != last_line:
                scope, last_line = self._run.get((path, line), scope), line
            word = _word(statement)
            if word in _MACROS or word in _DEFINES:
                self._macro(body, number, scope)
            elif statement.label:
                scope = self._label(body, line, statement, scope)
            index.scopes[path, line] = scope
            if word == "include" and (path, line) not in self._run:
                self._skipped_file(path, statement, scope)

    def _skipped_file(self, path: Path, statement: Statement, scope: Scope) -> None:
        name = re.sub(r"(?i)^once\s+", "", statement.rest).strip("\"'<>")
        with suppress(Fatal, Problem):
            if file := self.asm.sources.find(name, path.parent, *self.asm.folders):
                self._walk(self.asm.body(file), scope)

    def _words(self, body: Body, line: int, scope: Scope) -> list[tuple[Place, str]]:
        words = words_of(scope.dialect, body.lines[line])
        return [(Place(body.path, line, column, len(word)), word) for column, word in words]

    def _label(self, body: Body, line: int, statement: Statement, scope: Scope) -> Scope:
        """Returns the scope that follows it."""
        index, label = self.index, statement.label
        words = self._words(body, line, scope)
        found = next((each for each in words if bare(each[1]) == _label_of(statement)), None)
        if not found or self._parameter(*found):
            return scope
        symbols = index.entered(scope)
        symbols.counts, symbols.aliases = {}, dict(scope.aliases)
        try:
            key = scope.dialect.qualify(symbols, label)
        except Problem:
            return scope
        after = scope._replace(parent=symbols.parent, aliases=symbols.aliases)
        place, word = found
        if place[:3] in self._taken:
            name = self._defined.get(_without_marks(place, word))
            if name and name.kind in ("field", "structure"):
                return scope
            # The pass knows better what scope a label has opened.
            following = self._run.get((body.path, line + 1))
            is_alike = following and following.expansions == scope.expansions
            return following if following and is_alike and statement.place else after
        if label in self.asm.defines or key in self.asm.defines:  # a name for a register
            index.macros[label] = self._define(place, word, "define", index.macros.get(label))
            return after
        kind: Kind = "label" if statement.place or not statement.word else "constant"
        name = self._define(place, word, kind, index.by_key.get(key))
        if key not in index.by_key:
            index.by_key[key] = name
            name.keys.append(key)
        return after

    def _macro(self, body: Body, number: int, scope: Scope) -> None:
        statement, line = body.statements[number], body.numbers[number] - 1
        words = self._words(body, line, scope)
        plain = [bare(word).lower() for _, word in words]
        keyword = plain.index(_word(statement)) if _word(statement) in plain else 0
        is_macro = _word(statement) in _MACROS
        label = words[:keyword] if statement.label and is_macro else []
        words = label + words[keyword + 1 :]
        if not words or self._parameter(*words[0]):
            return
        (place, word), macros = words[0], self.index.macros
        kind: Kind = "macro" if is_macro else "define"
        name = macros[word] = self._define(place, word, kind, macros.get(word))
        if not is_macro:
            return
        frame = Frame(Block(body, number + 1, len(body.statements), {}))
        end = frame.find(("macro", "dup"), ("endm", ".endm", "endmacro", "edup")) or number
        text = body.lines[line]
        parameters = {
            word: self._define(place, word, "parameter")
            for place, word in words[1:]
            if not word[0].isdigit() and not text[: place.column].rstrip().endswith("=")
        }
        if len(name.definitions) == 1:
            name.last_line, name.parameters = body.numbers[end] - 1, parameters
        for inside in range(line + 1, body.numbers[end]):
            self.index.parameters.setdefault((body.path, inside), {}).update(parameters)

    def _parameter(self, place: Place, word: str) -> Name | None:
        return self.index.parameters.get(place[:2], {}).get(word)

    # Uses

    def _occurs(self, place: Place, name: Name, key: str) -> None:
        self._seen.add((place, name))
        on_line = self.index.occurrences.setdefault((place.path, place.line), [])
        on_line.append(Occurrence(place, name, key))

    def _use(self, place: Place, name: Name, key: str = "") -> None:
        if (place, name) not in self._seen:
            name.uses.append(place)
            self._occurs(place, name, key)

    def _use_key(self, place: Place, word: str, key: str) -> None:
        """Each part of a word such as `module.routine.local` is the use of another name."""
        index = self.index
        name: Name | None = index.by_key[key]
        while name and bare(word):
            if not ends_with_name(word, name.text):
                self._use(_without_marks(place, word), name, key)
                return
            column = place.column + len(word) - len(name.text)
            self._use(Place(*place[:2], column, len(name.text)), name, key)
            if not ends_with_name(key, name.text):
                return
            word, key = without_name(word, name.text), without_name(key, name.text)
            if name.marks.startswith(".") or name.kind == "field":
                name = index.by_key.get(key) or index.modules.get(key)
            else:
                name = index.modules.get(key) or index.by_key.get(key)

    def _look_ups(self) -> None:
        by_key, settled = self.index.by_key, set()
        for names, written, where in self.asm.symbols.look_ups:
            key = next((name for name in names if name in self.asm.symbols.values), None)
            if key not in by_key:
                continue
            line = None
            for place, word in self._written(where):
                if line and line != place[:2]:
                    break
                if _is_same(word, written) and place[:3] not in self._taken:
                    line = place[:2]
                    if not self._parameter(place, word):
                        self._use_key(place, word, key)
                        settled.add(place[:3])
        self._taken |= settled

    def _other_words(self, body: Body) -> None:
        by_line: dict[int, list[Statement]] = {}
        for statement, number in zip(body.statements, body.numbers, strict=True):
            if statement.word or statement.rest or statement.label:
                by_line.setdefault(number - 1, []).append(statement)
        for line, statements in by_line.items():
            scope = self.index.scopes[body.path, line]
            dialect, verbs = scope.dialect, [statement.word for statement in statements]
            if _word(statements[0]) in _TAKE_FILES:
                continue
            for column, word in words_of(dialect, body.lines[line]):
                is_number = word[0].isdigit() and word[-1] != "$"
                if is_number or (body.path, line, column) in self._taken:
                    continue
                place = Place(body.path, line, column, len(word))
                is_verb = word in verbs
                if is_verb:
                    verbs.remove(word)
                self._other_word(place, word, scope, is_verb)

    def _other_word(self, place: Place, word: str, scope: Scope, is_verb: bool) -> None:
        index, dialect, lower = self.index, scope.dialect, word.lower()
        name = self._parameter(place, word) or index.macros.get(word)
        if name and (is_verb or name.kind != "macro" or not index.key_of(word, scope)):
            self._use(_without_marks(place, word), name)
            return
        if is_verb and (lower in dialect.mnemonics or lower in dialect.directives):
            return
        if not is_verb and lower in dialect.registers:
            return
        if is_verb and (name := self._macros_in_any_case.get(lower)):
            self._use(_without_marks(place, word), name)
        elif key := index.key_of(word, scope):
            self._use_key(place, word, key)
        elif name := index.modules.get(word):
            self._use(place, name)
        elif place[:2] not in self._run:
            index.unresolved.append((place, word))


def _is_same(word: str, looked_up: str) -> bool:
    """The `1b` of a jump is looked up as `1_b`."""
    return word == looked_up or (word[0].isdigit() and word == looked_up.replace("_", ""))


def _without_marks(place: Place, word: str) -> Place:
    """The place of the name in a word that starts there."""
    length = len(bare(word))
    return Place(place.path, place.line, place.column + len(word) - length, length)
