"""How each function is called, worked out when first asked from debug files, source and code."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Literal

from msxbench.datatypes import CType, Declarations, Signature
from msxbench.errors import Span, UsageError
from msxbench.isa.effects import effects
from msxbench.project.c.images import Layout
from msxbench.project.c.prototypes import Prototype, Unit
from msxbench.project.c.sources import SourceFiles

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
_OWN_CONVENTION = re.compile(r"__sdcccall|fastcall|__smallc|__banked", re.IGNORECASE)
_MOST_HEADERS = 300
_VOTES = 15  # functions that are looked at, to tell the default convention
_LOOK_AHEAD, _LONGEST_FUNCTION = 40, 1000  # instructions


class SourceDeclarations(Declarations):
    def __init__(self, files: SourceFiles, layout: Layout, linked: Mapping[str, int]) -> None:
        super().__init__()
        self._files, self._layout, self._linked = files, layout, linked
        self.homes: dict[str, Span] = {}  # where each label is defined
        self.variables: dict[str, CType] = {}
        self.results: dict[str, CType] = {}
        # By function: parameters and outer locals, with their places on the stack.
        self.outermost: dict[str, dict[str, tuple[CType, int | None]]] = {}
        self.structures: Mapping[str, CType] = {}
        self.conventions: dict[str, int] = {}  # the compiler's default, where a listing tells it
        self.preprocessed: dict[str, str] = {}  # by source file, if we ran the compiler
        self.is_sccz80 = False  # z88dk's own compiler
        self.sizes: dict[str, int] = {}  # of variables and constants, as they were linked
        self._read_types: dict[str, CType | None] = {}
        self._default: int | None = None
        self._units: dict[str, Unit] = {}
        self._signatures: dict[str, Signature] = {}

    def signature(self, function: str) -> Signature:
        if function not in self._linked:
            function = function.removeprefix("_")
        if function not in self._signatures:
            self._signatures[function] = self._work_out(function)
        return self._signatures[function]

    def type_of(self, name: str) -> CType | None:
        if name not in self._linked or (name in self.variables and self.variables[name].size):
            return self.variables.get(name)
        if name not in self._read_types:
            self._read_types[name] = self._read_type(name)
        return self._read_types[name]

    def _read_type(self, name: str) -> CType | None:
        """What the source says counts only if it fits the size that the variable really has."""
        home, size = self.homes.get(name), self.sizes.get(name)
        if not home or not size or home.path not in self._files.lines:
            return None
        kind = self._unit(home.path).variables.get(name.partition("@")[0])
        if kind and kind.kind == "array" and not kind.size and kind.target:
            kind = kind._replace(size=size - size % kind.target.size)
        return kind if kind and kind.size == size else None

    def _unit(self, path: str) -> Unit:
        if path not in self._units:
            texts = [self.preprocessed[path]] if path in self.preprocessed else self._texts(path)
            self._units[path] = Unit(texts, self.structures, signed_char=self.is_sccz80)
        return self._units[path]

    def _texts(self, path: str) -> list[str]:
        """A file after the headers that it includes, as far as they can be found."""
        files, seen, texts = self._files, set[str](), []
        near = list(dict.fromkeys(Path(known).parent for known in files.lines))
        near += [folder / "include" for folder in (files.top, *files.top.parents[:3])]

        def add(path: str) -> None:
            seen.add(path)
            text = "\n".join(files.read(path))
            for name in _INCLUDE.findall(text):
                header = next(files.candidates(name, [Path(path).parent, *near]), None)
                if header and str(header) not in seen and len(seen) < _MOST_HEADERS:
                    add(str(header))
            texts.append(text)

        add(path)
        return texts

    def _prototypes(self, function: str) -> tuple[Unit, list[Prototype]]:
        """A function in assembly or in a library is declared by a file that uses it."""
        name, home = function.partition("@")[0], self.homes.get(function)
        paths = [*self.preprocessed] or [p for p in self._files.lines if p.lower().endswith(".c")]
        if home and home.path in paths:
            paths.insert(0, home.path)
        for path in paths:
            if name in self._unit(path).functions:
                found = self._unit(path).functions[name]
                return self._unit(path), sorted(found, key=lambda each: not each.is_definition)
        raise UsageError(
            f"no source file that was found declares a function '{name}', so its types are not "
            "known; give its arguments in registers, as in hl=5"
        )

    def _work_out(self, function: str) -> Signature:
        unit, prototypes = self._prototypes(function)
        first, recorded = prototypes[0], self.outermost.get(function, {})
        parameters: dict[str, CType] = {}
        for number, words in enumerate(first.parameters, 1):
            if words != ["..."]:
                name, kind = unit.parameter(words)
                if name in recorded and (
                    not kind or kind.kind == "pointer" or "char" in words or kind.size == 1
                ):
                    kind = recorded[name][0]
                parameters[name or f"#{number}"] = _known(kind, function, words)
        result = unit.parameter(first.result)[1]
        if not result or result.size != 8:  # a .cdb file has `int` for a result of `long long`
            result = self.results.get(function, result)
        attributes = " ".join(each.attributes for each in prototypes).lower()
        return Signature(
            parameters,
            _known(result, function, first.result),
            self._convention(function, attributes),
            "__banked" in attributes,
            ["..."] in first.parameters,
        )

    def _convention(self, function: str, attributes: str) -> Literal[0, 1, "fastcall", "smallc"]:
        if re.search(r"__z88dk_fastcall|__fastcall__", attributes):
            return "fastcall"
        if "__smallc" in attributes or (self.is_sccz80 and "sdcc" not in attributes):
            return "smallc"
        if stated := re.search(r"__sdcccall \( ([01])", attributes):
            return 1 if stated[1] == "1" else 0
        if self._default is None and function not in self.conventions:
            votes = list(islice(self._votes_of_parameters(), _VOTES))
            votes = votes or list(islice(self._votes_of_results(), _VOTES))
            self._default = 0 if votes.count(0) > votes.count(1) else 1
        return 0 if self.conventions.get(function, self._default) == 0 else 1

    def _plain_functions(self) -> Iterator[tuple[str, Prototype, Unit]]:
        """Those that are defined with the default convention."""
        for path in [path for path in self._files.lines if path.lower().endswith(".c")]:
            unit = self._unit(path)
            for name, prototypes in unit.functions.items():
                own = next((each for each in prototypes if each.is_definition), None)
                is_plain = not any(_OWN_CONVENTION.search(each.attributes) for each in prototypes)
                if own and is_plain and name in self._linked:
                    yield name, own, unit

    def _votes_of_results(self) -> Iterator[int]:
        """Where no function has a parameter: the registers that are last written before `ret`."""
        for name, own, unit in self._plain_functions():
            kind, offset = unit.parameter(own.result)[1], self._layout.offset(self._linked[name])
            if not kind or kind.size not in (1, 2) or offset < 0:
                continue
            new, vote = "a" if kind.size == 1 else "e", None
            for _ in range(_LONGEST_FUNCTION):
                form = self._layout.form_at(offset)
                if form.flow == "call":
                    vote = None
                elif form.flow == "return" and not form.falls_through:
                    if vote is not None:
                        yield vote
                    break
                elif written := effects(form).writes & {new, "l"}:
                    vote = 1 if new in written else 0
                offset += form.size

    def _votes_of_parameters(self) -> Iterator[int]:
        """SDCC 4.2 does not write down `--sdcccall`. It shows in where first parameters are."""
        for name, own, unit in self._plain_functions():
            if not own.parameters or ["..."] in own.parameters:
                continue
            first, kind = unit.parameter(own.parameters[0])
            if not kind or kind.size > 4:
                continue
            offset = self._layout.offset(self._linked[name])
            if first in self.outermost.get(name, {}):
                place = self.outermost[name][first][1]
                yield 0 if place is not None and place > 0 else 1
            elif offset >= 0 and (source := self._first_source(offset)):
                yield 0 if source == "stack" else 1

    def _first_source(self, offset: int) -> str:
        """Whether code starts by using A or HL as they come, or else by looking at the stack."""
        unwritten, source = {"a", "h", "l"}, ""
        for _ in range(_LOOK_AHEAD):
            form = self._layout.form_at(offset)
            does = effects(form)
            if (does.reads - does.cancelled) & unwritten and form.mnemonic != "push":
                return "registers"
            if form.mnemonic == "pop" or (form.mnemonic == "add" and "sp" in does.reads):
                source = "stack"
            if not form.falls_through or form.flow == "call":
                return source if form.flow != "call" or not unwritten else ""
            unwritten -= does.writes
            offset += form.size
        return source


def _known(kind: CType | None, function: str, words: list[str]) -> CType:
    if kind is None:
        raise UsageError(
            f"the type of '{' '.join(words)}' in {function}() is not known; compile with --debug"
        )
    return kind
