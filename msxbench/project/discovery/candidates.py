"""The programs that a folder has in assembly, each with its settings and the reason for them."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler.dialects import NAMES, OURS, dialect_named
from msxbench.errors import short_path
from msxbench.project.discovery.assemblers import AssemblerCall, call_of, is_link, tool_name
from msxbench.project.discovery.includes import Includes
from msxbench.project.discovery.make import make_commands
from msxbench.project.discovery.shell import Invocation, readme_commands, script_commands
from msxbench.project.discovery.tasks import task_commands
from msxbench.project.discovery.tree import Tree
from msxbench.project.project_file import SOURCE_SUFFIXES, Project

_MOST_SCRIPTS = 300
_MOST_PROGRAMS = 200
_MAKEFILE = re.compile(r"(?:gnu)?makefile(?:\.\w+)?|.*\.mak")
_SCRIPT = re.compile(
    r".*\.(?:bat|cmd|sh|bash|zsh|command|ps1)|(?:build|make|compile|assemble)[\w-]*"
)
_TASKS = re.compile(r"tasks\.json|.*\.sublime-(?:build|project)")
_README = re.compile(r"(?:readme|building|build)(?:\.md|\.txt)|readme")
_ASSEMBLER = rf"\b({'|'.join(set(NAMES) - {OURS, 'sdas'})})(?![a-z])"
_BLOAD = b"\xfe".decode("utf-8", "surrogateescape")
_READERS = (
    (_MAKEFILE, make_commands),
    (_SCRIPT, script_commands),
    (_TASKS, task_commands),
    (_README, readme_commands),
)


class Candidate(NamedTuple):
    """`files` are the source and its includes. `doubt` says why its bytes could be wrong."""

    project: Project
    files: list[Path]
    command: Invocation | None = None
    likeness: int = 2
    doubt: str = ""

    @property
    def source(self) -> Path:
        return self.files[0]


def is_makefile(file: Path) -> bool:
    return bool(_MAKEFILE.fullmatch(file.name.lower()))


def is_readme(file: Path) -> bool:
    return bool(_README.fullmatch(file.name.lower()))


def place_of(command: Invocation) -> str:
    return f"{short_path(command.file)}:{command.line}"


class Survey:
    """One look at a folder."""

    def __init__(self, folder: Path) -> None:
        self.tree = Tree(folder)
        self.includes = Includes(self.tree)

    @cached_property
    def scripts(self) -> list[Path]:
        """Those above the folder count too, for a user who stands in src/."""
        above = [file for at in self.tree.above for file in sorted(at.glob("*")) if file.is_file()]
        any_script = re.compile("|".join(pattern.pattern for pattern, _ in _READERS))
        files = [f for f in (*above, *self.tree.files) if any_script.fullmatch(f.name.lower())]
        return files[:_MOST_SCRIPTS]

    @cached_property
    def commands(self) -> list[Invocation]:
        commands: list[Invocation] = []
        for file in self.scripts:
            read = next(read for pattern, read in _READERS if pattern.fullmatch(file.name.lower()))
            commands += read(self.tree, file)
        return [each for each in commands if each.folder.is_relative_to(self.tree.top)]

    @cached_property
    def _calls(self) -> list[tuple[Invocation, AssemblerCall]]:
        calls = ((command, call_of(command.words)) for command in self.commands)
        # Each script is read twice, and most of its commands come out the same.
        distinct = {repr(pair): (pair[0], pair[1]) for pair in calls if pair[1] and pair[1].sources}
        return list(distinct.values())

    @cached_property
    def scripted(self) -> list[Candidate]:
        """The programs that a script assembles or links."""
        found = list(self._linked())
        for command, call in self._calls[: 5 * _MOST_PROGRAMS]:
            names = (name + end for name in call.sources for end in ("", ".asm"))
            sources = [file for name in names if (file := self.tree.find(name, command.folder))]
            if sources and (call.dialect or sources[0].suffix.lower() in SOURCE_SUFFIXES):
                if len(sources) > 1:
                    call.doubts.append("several sources")
                reason = f"{place_of(command)} assembles it"
                found.append(self._candidate(sources[0], command, call, reason))
        return [each for each in found if each.source.is_relative_to(self.tree.folder)]

    def _linked(self) -> Iterator[Candidate]:
        """Programs of sdas modules. Their source is the link file, or the makefile that links."""
        with_c = {command.file for command in self.compilations}
        for command in self.commands:
            words = command.words
            if not is_link(words) or command.file in with_c:
                continue
            source = command.file if command.file.name.lower() == "makefile" else None
            if "-f" in words[:-1] or "-nf" in words[:-1]:
                source = self.tree.find_any(words[-1], ("", ".lk", ".lnk"), command.folder)
            if source:
                project = Project(command.folder, source, run_folders=[command.folder])
                project = project._replace(reason=f"{place_of(command)} links its modules")
                yield Candidate(self._converted(project, command), [source], command)

    def _converted(self, project: Project, link: Invocation) -> Project:
        """A linker writes Intel HEX, of which a later command makes a ROM or a BLOAD file."""
        for command in self.commands:
            words, tool = command.words, tool_name(command.words[0])
            if command.file != link.file or not any(word.endswith(".ihx") for word in words):
                continue
            names = [word for word in words if word.lower().endswith((".rom", ".bin"))]
            old = self.tree.find(names[-1], command.folder) if names else None
            if "bload" in tool or (old and self.tree.text(old).startswith(_BLOAD)):
                project = project._replace(format="bload")
            elif names and names[-1].lower().endswith(".rom"):
                project = project._replace(format="rom")
            else:
                continue
            # General converters pad in ways of their own, so their file is not ours to replace.
            if names and tool.startswith("ihx2") and "$" not in names[-1]:
                project = project._replace(output=self.tree.place(names[-1], command.folder))
            break
        return project

    @cached_property
    def compilations(self) -> list[Invocation]:
        """The commands that compile C for a Z80."""
        return [
            command
            for command in self.commands
            if tool_name(command.words[0]) in ("sdcc", "zcc")
            and any(word.lower().endswith(".c") for word in command.words)
            and not is_readme(command.file)
        ]

    def _candidate(
        self, source: Path, command: Invocation, call: AssemblerCall, reason: str
    ) -> Candidate:
        tree, folder = self.tree, command.folder
        include = [tree.place(name, folder) for name in call.include if "$" not in name]
        files, further = self.includes.family(source, folder, *include)
        if len(include) == len(call.include):
            further = []  # the command has named them all
        dialect, doubts = call.dialect, [*call.doubts, *call.options]
        if dialect in NAMES:
            known = dialect_named(dialect).known_options
            options = [option for option in call.options if re.fullmatch(known, option)]
            doubts = [doubt for doubt in doubts if doubt not in options]
            dialect = " ".join([dialect, *options])
        doubts += self._overrides(command.file)
        own_name = self.includes.output_name(files)
        name = call.output if call.output and "$" not in call.output else None
        if own_name and call.dialect != "sjasmplus":
            name = None  # the source's own name counts, for these assemblers
        output = tree.place(name, folder) if name else None
        if output and not output.is_relative_to(tree.top):
            output = None
        leaves_folder = ".." in (name or own_name or "")
        project = Project(
            tree.top if output and leaves_folder else folder,
            source,
            output=output,
            dialect=dialect,
            format=call.format,
            include=[*include, *further],
            defines=call.defines,
            run_folders=[folder],
            reason=reason,
        )
        doubt = ""
        if doubts:
            words = ", ".join(doubts).replace("$_", "a variable")
            doubt = f"{place_of(command)} gives the assembler what msxbench cannot copy: {words}"
        return Candidate(project, files, command, self.includes.likeness(files), doubt)

    @cached_property
    def _make_arguments(self) -> list[str]:
        """Such as the LANGUAGE=2 in a makefile's own call of make."""
        calls = (each for each in self.commands if each.words[0] == "make" and each.is_default)
        words = (word for each in calls if is_makefile(each.file) for word in each.words)
        return list(dict.fromkeys(word for word in words if re.match(r"\w+=", word)))

    def _overrides(self, file: Path) -> list[str]:
        """The variables of a makefile that its caller replaces, and so we have misread."""
        text = self.tree.text(file) if is_makefile(file) else ""
        return [
            word
            for word in self._make_arguments
            if re.search(rf"(?:\$[({{]|def\s+){word.partition('=')[0]}\b", text)
        ]

    @cached_property
    def unscripted(self) -> list[Candidate]:
        """The sources that look like programs, and that nothing includes."""
        found = []
        for source in self.includes.roots():
            files, further = self.includes.family(source)
            likeness = self.includes.likeness(files)
            if likeness:
                found.append(self._root(files, further)._replace(likeness=likeness))
            if len(found) == _MOST_PROGRAMS:
                break
        return found

    def _root(self, files: list[Path], further: list[Path]) -> Candidate:
        source = files[0]
        reason = "it includes the others" if len(files) > 1 else "it is a whole program"
        # A script or a task may assemble whichever file the user names.
        general = [
            (command, call)
            for command, call in self._calls
            if call.dialect and "$" in call.sources[0] and source.is_relative_to(command.folder)
        ]
        if len({repr((call.dialect, call.options, call.defines)) for _, call in general}) == 1:
            command, call = general[0]
            reason += f", and {place_of(command)} names the assembler"
            candidate = self._candidate(source, command, call, reason)
            run_folders = list(dict.fromkeys([source.parent, command.folder]))
            project = candidate.project._replace(run_folders=run_folders)
            return candidate._replace(project=project, command=None)
        above = [at for at in source.parents if at.is_relative_to(self.tree.top)]
        project = Project(source.parent, source, include=further, run_folders=above, reason=reason)
        return Candidate(project._replace(likely_dialect=self._named_assembler), files)

    @cached_property
    def _named_assembler(self) -> str | None:
        """The one assembler that the README or the scripts speak of, or that lies in the folder."""
        texts = [self.tree.text(file) for file in self.scripts]
        texts += [file.name for file in self.tree.with_suffix(".exe", ".jar")]
        names = {name for text in texts for name in re.findall(_ASSEMBLER, text.lower())}
        return names.pop() if len(names) == 1 else None
