"""The commands of a makefile, with its variables and pattern rules worked out."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msxbench.errors import BuildError, Diagnostic, Span
from msxbench.project.discovery.assemblers import is_link, tool_name
from msxbench.project.discovery.make_variables import ASSIGNMENT, TooIntricate, Variables, stem_of
from msxbench.project.discovery.shell import Invocation, Script, joined_lines, matches
from msxbench.project.discovery.tree import Tree

_CONDITIONS = ("ifeq", "ifneq", "ifdef", "ifndef")
_LONGEST_CHAIN = 4  # of pattern rules
_DEEPEST = 50
_BUILT_IN = {"MAKE": "make", "CURDIR": ".", "PWD": ".", "RM": "rm -f"}


class _Rule(NamedTuple):
    prerequisites: list[str]
    recipe: list[tuple[Path, int, str]]  # each line with its file and number
    stem: str = ""


class _Makefile:
    """`assumes` is the answer to each condition that cannot be worked out."""

    def __init__(self, tree: Tree, file: Path, assumes: bool) -> None:
        self.commands: list[Invocation] = []
        self.has_assumed = False
        self._tree, self._file, self._assumes = tree, file, assumes
        self._variables = Variables(lambda pattern: matches(pattern, file.parent))
        self._variables.update(_BUILT_IN, MAKEFILE_LIST=file.name)
        self._rules: dict[str, list[_Rule]] = {}
        self._patterns: list[tuple[str, _Rule]] = []
        self._own_variables: dict[str, list[tuple[str, ...]]] = {}  # by target
        self._files_read = {file}
        self._made: set[tuple[str, str]] = set()

    def _holds(self, line: str) -> bool:
        word = next(word for word in _CONDITIONS if line.startswith(word))
        held = self._variables.holds(word, line.removeprefix(word))
        if held is None:
            self.has_assumed = True
            return self._assumes
        return held

    def _active_lines(self, file: Path) -> Iterator[tuple[int, str]]:
        branches: list[list[bool]] = []  # of each open condition, which have held so far
        for number, whole in joined_lines(self._tree.text(file), "\\"):
            line = whole.partition("#")[0].strip()
            if line.startswith(_CONDITIONS):
                branches.append([self._holds(line)])
            elif re.match(r"else(?:$|\s+if[nde])", line) and branches:
                rest = line.removeprefix("else").strip()
                holds = not rest.startswith(_CONDITIONS) or self._holds(rest)
                branches[-1].append(holds and not any(branches[-1]))
            elif line == "endif" and branches:
                branches.pop()
            elif line and all(branch[-1] for branch in branches[-_DEEPEST:]):
                yield number, whole if whole.startswith("\t") else line

    def read(self, file: Path) -> None:
        recipe: list[tuple[Path, int, str]] | None = None
        lines = self._active_lines(file)
        for number, line in lines:
            word, *rest = line.split(None, 1)
            if line.startswith("\t") and recipe is not None:
                recipe.append((file, number, line))
            elif word == "define" and rest:
                body = []
                while (inner := next(lines, (0, "endef"))[1].strip()) != "endef":
                    body.append(inner)
                self._variables[rest[0].strip(" :=")] = "\n".join(body)
            elif match := ASSIGNMENT.match(line.partition("#")[0]):
                self._variables.assign(*match.groups())
                recipe = None
            elif word in ("include", "-include", "sinclude") and rest:
                for name in self._variables.expand(rest[0]).split():
                    found = self._tree.find(name, self._file.parent)
                    if found and found not in self._files_read and len(self._files_read) < _DEEPEST:
                        self._files_read.add(found)
                        self.read(found)
            elif ":" in line:
                line, _, command = line.partition(";")
                recipe = [(file, number, command)] if command else []
                self._add_rule(line, recipe)

    def _add_rule(self, line: str, recipe: list[tuple[Path, int, str]]) -> None:
        head, _, tail = line.partition(":")
        if match := ASSIGNMENT.match(tail):
            for target in self._variables.expand(head).split():
                self._own_variables.setdefault(target, []).append(match.groups())
            return
        parts = re.split(r"::?", self._variables.expand(line))
        needed = parts[-1].partition("|")[0].split() if len(parts) > 1 else []
        for target in parts[0].split():
            if suffixes := re.fullmatch(r"(\.[a-z]\w*)(\.\w+)", target):
                self._patterns.append((f"%{suffixes[2]}", _Rule([f"%{suffixes[1]}"], recipe)))
            elif "%" in target:
                self._patterns.append((target, _Rule(needed, recipe)))
            elif not re.fullmatch(r"\.[A-Z_]+", target):
                stem = (stem_of(parts[1].strip(), target) or "") if len(parts) > 2 else ""
                names = [name.replace("%", stem) for name in needed]
                self._rules.setdefault(posixpath.normpath(target), []).append(
                    _Rule(names, recipe, stem)
                )

    def _existing(self, name: str) -> str | None:
        folders = ["", *self._variables.expand("$(VPATH)").replace(":", " ").split()]
        names = (posixpath.join(folder, name) for folder in folders)
        return next((name for name in names if self._tree.find(name, self._file.parent)), None)

    def _pattern_rule(self, target: str, chain: int = 0) -> _Rule | None:
        if chain == _LONGEST_CHAIN:
            return None
        for pattern, rule in self._patterns:
            self._variables.spend(10)
            stem = stem_of(pattern, target)
            if not stem or not rule.recipe:
                continue
            needed = [name.replace("%", stem) for name in rule.prerequisites]
            if all(
                name in self._rules or self._existing(name) or self._pattern_rule(name, chain + 1)
                for name in needed[:1]
            ):
                return _Rule(needed, rule.recipe, stem)
        return None

    def make_all(self) -> None:
        goal = self._variables.expand("$(.DEFAULT_GOAL)") or next(iter(self._rules), "")
        self._make(goal, True)
        for target in self._rules:
            self._make(target, False)
        if self.commands:
            return
        # A rule such as `%.rom: %.asm` may be all that there is: the user names the target.
        for pattern, rule in self._patterns:
            for needed in rule.prerequisites[:1]:
                for name in matches(needed.replace("%", "*"), self._file.parent):
                    self._make(pattern.replace("%", stem_of(needed, name) or ""), False)

    def _make(self, target: str, is_default: bool, depth: int = 0) -> None:
        key = posixpath.normpath(target), repr(self._variables.get(".OWN"))
        if key in self._made or depth > _DEEPEST:
            return
        self._made.add(key)
        rules = self._rules.get(key[0], [])
        main = next((rule for rule in reversed(rules) if rule.recipe), None)
        main = main or self._pattern_rule(target) or _Rule([], [])
        needed = [name for rule in (main, *rules) for name in rule.prerequisites]
        before = dict(self._variables) if target in self._own_variables else None
        for assignment in self._own_variables.get(target, ()):
            self._variables.assign(*assignment)
            self._variables[".OWN"] = target  # its prerequisites are made anew with these values
        for name in needed:
            self._make(name, is_default, depth + 1)
        for command in self._recipe(target, main, needed):
            self.commands.append(command._replace(is_default=is_default))
            is_here = command.folder == self._file.parent and "-C" not in command.words
            if command.words[0] == "make" and is_here:
                for goal in command.words[1:]:
                    self._make(goal, is_default, depth + 1)
        if before is not None:
            self._variables.clear()
            self._variables.update(before)

    def _recipe(self, target: str, rule: _Rule, needed: list[str]) -> list[Invocation]:
        if not rule.recipe:
            return []
        names = [self._existing(name) or name for name in dict.fromkeys(needed)]
        every = " ".join(names)
        stem = rule.stem or posixpath.splitext(target)[0]
        self._variables.update({"@": target, "<": "".join(names[:1]), "*": stem})
        self._variables.update({"^": every, "+": every, "?": every})
        commands = []
        for file, number, text in rule.recipe:
            for line in self._variables.expand(text).split("\n"):
                script = Script(self._tree, file, self._file.parent)
                script.read_shell(number, line.lstrip(" \t@-+"))
                commands += script.commands
        return [each._replace(target=target, prerequisites=tuple(names)) for each in commands]


def make_commands(tree: Tree, file: Path) -> Iterator[Invocation]:
    """Those of every rule. A condition that hangs on a command is read both ways."""
    for assumes in (False, True):
        makefile = _Makefile(tree, file, assumes)
        with suppress(TooIntricate):
            makefile.read(file)
            makefile.make_all()
        yield from makefile.commands
        if not makefile.has_assumed:
            break


def link_command(makefile: Path) -> tuple[int, str]:
    """The index of the line that links, and what a link file would say in its place."""

    def refusal(reason: str) -> BuildError:
        advice = "write the link file by hand, as docs/existing-projects.md shows"
        return BuildError([Diagnostic(f"{reason}; {advice}", Span(str(makefile), 1))])

    commands = make_commands(Tree(makefile.parent), makefile)
    links = {" ".join(each.words[1:]): each for each in commands if is_link(each.words)}
    if len(links) != 1 or "$" in "".join(links):
        raise refusal("this makefile has no single, plain call of sdcc or sdld that links")
    arguments, link = links.popitem()
    index = link.line - 1 if link.file == makefile else 0
    if tool_name(link.words[0]).startswith("sdld"):
        return index, arguments
    if "--no-std-crt0" not in arguments:
        raise refusal("SDCC adds a start-up module of its own to this program")
    bases = {"code": "0x200", "data": "0x8000"}
    bases.update(re.findall(r"--(code|data)-loc[ =]+(\S+)", arguments))
    options = [f"-b _{area.upper()}={address}" for area, address in bases.items()]
    options += re.findall(r"-Wl,?(-[bg]\S+)", arguments)
    modules = [word for word in link.words if word.endswith((".rel", ".o", ".c"))]
    return index, " ".join([*options, "-i", "output", *modules])
