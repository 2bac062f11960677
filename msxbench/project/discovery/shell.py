"""The commands in a shell script, a batch file or a line of a makefile."""

import glob
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msxbench.project.discovery.make_variables import UNKNOWN
from msxbench.project.discovery.tree import Tree

LONGEST_LINE = 20_000
_MOST_COMMANDS = 5_000
_TOKEN = re.compile(
    r"""(?P<redirection>\d?[<>]+&?\s*(?:"[^"]*"|[^\s;|&)]*))|(?P<end>[;|&()]+)"""
    r"""|(?P<word>(?:"[^"]*"|'[^']*'|[^\s;|&()<>"'])+)"""
)
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|(?<![^\s;])#.*""")
_SHELL_VARIABLE = re.compile(
    r"\$\{(\w+)(?:(:?[-=]|%%?)([^}]*))?\}|\$([A-Za-z]\w*|[\d@*])|\$\([^()]*\)|`[^`]*`|\$\{[^}]*\}"
)
_BATCH_VARIABLE = re.compile(r"%~[dp]+0|%%~?[a-z]*|%(?:~\w*)?[\d*]|%([^%\s]+)%|!(\w+)!", re.I)
_OWN_FOLDER = re.compile(r"""(?:\$\(|`)dirname\s+"?\$\{?(?:0|BASH_SOURCE[^"\s)]*)\}?"?[)`]""")
_BATCH_CONDITION = re.compile(
    r"if\s+(?:/i\s+)?(?:not\s+)?(?:(?:exist|errorlevel|defined)\s+\S+"
    r"|\S+?\s*(?:==|\s(?:equ|neq|lss|leq|gtr|geq)\s)\s*\S+)\s*",
    re.IGNORECASE,
)
# Words that only lead up to the real command.
_PREFIX = re.compile(
    r"call|start|cmd(?:\.exe)?|wine(?:64)?|mono|exec|time|env|then|else|do|if|[!{]"
    r"|/(?:c|k|b|w|wait|min)|",
    re.IGNORECASE,
)
_ASSEMBLER = re.compile("sjasm|sjasmplus|pasmo|tniasm|asmsx|glass|zma", re.IGNORECASE)
ARGUMENTS = "$*"  # stands for what the user would type after the script's name


class Invocation(NamedTuple):
    """A `$` in a word marks what cannot be known without running the script."""

    words: list[str]
    folder: Path  # where it runs
    file: Path
    line: int
    is_default: bool = True  # false for a makefile's rule that plain `make` does not reach
    target: str = ""  # of that rule
    prerequisites: tuple[str, ...] = ()


def matches(pattern: str, folder: Path) -> list[str]:
    """The files that a pattern such as src/*.asm stands for."""
    if "\0" in pattern or pattern.count("*") > 3:
        return []
    return sorted(islice(glob.iglob(pattern.replace("\\", "/"), root_dir=folder), 2_000))  # noqa: PTH207


def _unset(name: str) -> str:
    """A variable of the environment that is named after an assembler holds its path."""
    return name.lower() if _ASSEMBLER.fullmatch(name) else UNKNOWN


def split(line: str) -> Iterator[list[str]]:
    """The words of each command in a line."""
    words: list[str] = []
    for token in _TOKEN.finditer(line[:LONGEST_LINE]):
        if token[0].startswith("#"):
            break
        if token["word"]:
            word = token["word"].replace('\\"', "\0")
            words.append(_QUOTED.sub(r"\1\2", word).replace("\0", '"'))
        elif token["end"] and words:
            yield words
            words = []
    if words:
        yield words


def joined_lines(text: str, sign: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, and with the lines that a `sign` at its end adds to it."""
    pieces: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line.rstrip().endswith(sign):
            pieces.append(line.rstrip()[:-1])
        else:
            yield number - len(pieces), " ".join([*pieces, line])
            pieces = []


class Script:
    """Reads lines in order, and keeps the variables and the current folder.

    No condition is worked out. `assumes` says whether the assignments under one count, so that
    two readings show whether it matters.
    """

    def __init__(self, tree: Tree, file: Path, folder: Path, assumes: bool = True) -> None:
        self.commands: list[Invocation] = []
        self._tree, self._file, self._folder, self._assumes = tree, file, folder, assumes
        self._variables: dict[str, str] = {}
        self._pushed: list[Path] = []
        self._files_read = {file}
        self._branches: list[bool] = []
        self._loop: tuple[str, list[str]] = ("", [""])

    def read_shell(self, number: int, line: str) -> None:
        line = _OWN_FOLDER.sub(lambda _: str(self._file.parent), line[:LONGEST_LINE])
        for part in re.split(r";|&&", _COMMENT.sub(r"\1", line)):
            first = "".join(part.split()[:1])
            if first in ("if", "case"):
                self._branches.append(self._assumes)
            elif first in ("else", "elif") and self._branches:
                self._branches[-1] = not self._assumes
            elif first in ("fi", "esac") and self._branches:
                self._branches.pop()
            elif first == "done":
                self._loop = ("", [""])
            counter, items = self._loop
            for item in items:
                self._variables[counter] = item
                self._run_shell(number, part, is_conditional=line.lstrip().startswith("["))

    def _run_shell(self, number: int, text: str, is_conditional: bool) -> None:
        counts = all(self._branches) and (self._assumes or not is_conditional)
        for words in split(_SHELL_VARIABLE.sub(self._shell_value, text)):
            while words and words[0] in ("export", "local", "readonly", "then", "else"):
                words.pop(0)
            while words and (match := re.fullmatch(r"(\w+)(\+?)=(.*)", words[0])):
                before = self._variables.get(match[1], "") if match[2] else ""
                if counts:
                    self._variables[match[1]] = (before + match[3])[:LONGEST_LINE]
                words.pop(0)
            if words[:1] == ["for"] and words[2:3] == ["in"]:
                items = [name for word in words[3:] for name in self._items(word)]
                self._loop = (words[1], items[:50] or [UNKNOWN])
            else:
                self.run(number, words)

    def _items(self, word: str) -> list[str]:
        return matches(word, self._folder) if "*" in word else [word]

    def _shell_value(self, match: re.Match[str]) -> str:
        name, operator, operand = match[1] or match[4], match[2], match[3]
        if name == "PWD" or match[0] in ("$(pwd)", "`pwd`"):
            return str(self._folder)
        value = self._variables.get(name) if name else None
        if operator and operator[-1] in "-=":
            return value or operand
        if value is None:
            return ARGUMENTS if name and not name[0].isalpha() else _unset(name or "")
        if operand == ".*":
            return value.removesuffix(PurePosixPath(value).suffix)
        return value.removesuffix(operand or "")

    def _read_batch(self, number: int, line: str) -> None:
        line = _BATCH_VARIABLE.sub(self._batch_value, line[:LONGEST_LINE]).strip(" \t@")
        if line.startswith(")") and self._branches:
            held = self._branches.pop()
            if line.endswith("("):
                self._branches.append(not held)
            return
        counts = all(self._branches)
        if condition := _BATCH_CONDITION.match(line):
            line, counts = line[condition.end() :], counts and self._assumes
            if line == "(":
                self._branches.append(self._assumes)
        if match := re.match(r'set\s+(/\w\s+)?(?:"(\w+)=(.*)"|(\w+)=(.*))', line, re.IGNORECASE):
            value = UNKNOWN if match[1] else match[3] or match[5] or ""
            if counts:
                self._variables[(match[2] or match[4]).lower()] = value.strip()[:LONGEST_LINE]
        elif not re.match(r"rem\b|:", line, re.IGNORECASE):
            for words in split(line.replace('\\"', '/"')):
                self.run(number, words)

    def _batch_value(self, match: re.Match[str]) -> str:
        name = (match[1] or match[2] or "").lower()
        if name == "cd":
            return str(self._folder)
        if name:
            return self._variables.get(name, _unset(name))
        if match[0].lower().endswith("p0"):
            return f"{self._file.parent}/"
        return UNKNOWN if match[0].startswith("%%") else ARGUMENTS

    def read(self, file: Path) -> None:
        is_batch = file.suffix.lower() in (".bat", ".cmd")
        lines = joined_lines(self._tree.text(file), "^" if is_batch else "\\")
        for number, line in islice(lines, 2_000):
            if is_batch:
                self._read_batch(number, line)
            else:
                self.read_shell(number, line)

    def _read_settings(self, name: str) -> None:
        """Take the variables that another script sets. Its commands are read in their own turn."""
        file = self._tree.find_any(name, ("", ".bat", ".cmd"), self._folder)
        if file and file not in self._files_read and len(self._files_read) < 10:
            self._files_read.add(file)
            count, folder = len(self.commands), self._folder
            self.read(file)
            del self.commands[count:]
            self._folder = folder

    def run(self, number: int, words: list[str]) -> None:
        if len(words) == 2 and words[0].lower() in ("call", "source", "."):
            self._read_settings(words[1])
        while words and _PREFIX.fullmatch(words[0]):
            words = words[1:]
        name = words[0].lower() if words else ""
        if name in ("cd", "chdir", "pushd", "cd..") and (len(words) > 1 or name == "cd.."):
            self._pushed.append(self._folder)
            if words[-1] == "-":
                self._folder = self._pushed[-2:][0]
            elif "$" not in words[-1]:
                self._folder = self._tree.place(".." if name == "cd.." else words[-1], self._folder)
        elif name == "popd" and self._pushed:
            self._folder = self._pushed.pop()
        elif words and len(self.commands) < _MOST_COMMANDS:
            self.commands.append(Invocation(words, self._folder, self._file, number))


def script_commands(tree: Tree, file: Path) -> Iterator[Invocation]:
    for assumes in (False, True):
        script = Script(tree, file, file.parent, assumes)
        script.read(file)
        yield from script.commands


def readme_commands(tree: Tree, file: Path) -> Iterator[Invocation]:
    """Whatever in a README could be a command: its lines, and what it has in backquotes."""
    script = Script(tree, file, file.parent)
    for number, line in enumerate(tree.text(file).split("\n")[:2_000], 1):
        for text in re.findall(r"`([^`]+)`", line) or [line]:
            for words in split(text.lstrip(" \t$>")):
                script.run(number, words)
    yield from script.commands
