"""Builds that only the project's own tools can do, and the binaries that those have left."""

import re
import shlex
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from msxbench.msx.cartridge import header_offset
from msxbench.project.discovery.assemblers import tool_name
from msxbench.project.discovery.candidates import Survey, is_makefile, is_readme
from msxbench.project.discovery.shell import Invocation
from msxbench.project.discovery.tree import Tree
from msxbench.project.project_file import SOURCE_SUFFIXES, Project, Step

BINARIES = (".rom", ".mx1", ".mx2", ".com", ".bin", ".dsk", ".ihx")  # the most finished first
_DEBUG_FILES = (".cdb", ".noi", ".map", ".sym", ".symbol")
_MSXGL = "project_config.js"
_Z80_TOOLS = {"sdcc", "sdasz80", "sdldz80", "zcc", "wlalink", "lk80", "msxbas2rom"}
_EMULATOR = re.compile("openmsx|bluemsx|fmsx|emulicious|webmsx")


def has_debug_files(tree: Tree, binary: Path) -> bool:
    return bool(tree.find_any(binary.stem, _DEBUG_FILES, binary.parent))


def as_built(tree: Tree, binary: Path, why: str) -> str:
    """The reason for opening a binary in the place of its source."""
    state = "with its debug files" if has_debug_files(tree, binary) else "and has no debug files"
    return f"it is already built, {state}; {why}"


def _is_program(tree: Tree, file: Path) -> bool:
    start = b""
    with suppress(OSError), file.open("rb") as stream:
        start = stream.read(0x4010)
    suffix = file.suffix.lower()
    if suffix in (".com", ".ihx") or (suffix == ".bin" and start.startswith(b"\xfe")):
        return has_debug_files(tree, file)  # without them, a BLOAD file is as likely a picture
    if suffix == ".dsk":
        return tree.name(file).count("/") < 2  # deeper ones are mostly those of a tool
    return header_offset(start) is not None


def binaries(tree: Tree) -> list[Path]:
    """The built programs; if some have debug files, only those. Each name comes once."""
    files = [file for file in tree.with_suffix(*BINARIES)[:500] if _is_program(tree, file)]
    described = [file for file in files if has_debug_files(tree, file)]
    files = [file for file in described or files if not tree.is_aside(file)] or described
    files.sort(key=lambda file: BINARIES.index("." + file.name.lower().rpartition(".")[2]))
    by_name: dict[str, Path] = {}
    for file in files:
        by_name.setdefault(file.stem.lower(), file)
    return sorted(by_name.values())


def c_mains(tree: Tree) -> list[Path]:
    files = tree.not_aside(".c")[:300]
    return [file for file in files if re.search(r"\bmain\s*\(", tree.text(file))]


def is_in_c(survey: Survey) -> bool:
    """Whether C is compiled for the MSX here, and not only for a tool."""
    tree = survey.tree
    if any(not tree.is_aside(command.file) for command in survey.compilations):
        return True
    if any(file.name == _MSXGL for file in tree.files):
        return True
    builds = [*survey.scripts, *tree.with_suffix(".mk", "cmakelists.txt", ".cmake")]
    names_compiler = any(
        re.search(r"(?i)\b(?:sdcc|zcc)\b", tree.text(file))
        for file in builds
        if not is_readme(file)
    )
    return names_compiler and bool(c_mains(tree))


def has_own_tools(survey: Survey) -> bool:
    """Whether a script makes a program for the Z80 in a way that we do not imitate."""
    tools = {tool_name(each.words[0]) for each in survey.commands if not is_readme(each.file)}
    return bool(tools & _Z80_TOOLS or c_mains(survey.tree)) or is_in_c(survey)


def build_command(survey: Survey) -> tuple[str, Path] | None:
    """What a user would type to build the folder, and the file that says so."""
    tree = survey.tree
    scripts = [file for file in survey.scripts if file.is_relative_to(tree.folder)]
    scripts = [file for file in scripts if not tree.is_aside(file)]
    scripts.sort(key=lambda file: (len(file.parts), not is_makefile(file), file.suffix != ".sh"))
    compiling = {command.file for command in survey.compilations}
    if cmake := tree.find("CMakeLists.txt", tree.folder):
        return "cmake -B build && cmake --build build", cmake
    for file in scripts:
        folder, name = tree.name(file.parent), shlex.quote(file.name)
        before = "" if folder == "." else f"cd {shlex.quote(folder)} && "
        if is_makefile(file):
            return before + ("make" if not file.suffix else f"make -f {name}"), file
        if file in compiling or re.match(r"(?i)build|make|compil", file.name):
            if file.suffix.lower() in (".bat", ".cmd"):
                return before + name, file
            if file.suffix.lower() in (".sh", ".bash", ""):
                return f"{before}bash {name}", file
    return None


def _hex2bin_output(command: Invocation) -> str:
    if tool_name(command.words[0]) != "hex2bin":
        return ""
    suffix = dict(pairwise(command.words)).get("-e", "bin")
    return f"{command.words[-1].rpartition('.')[0]}.{suffix}"


def _writes_other_binary(command: Invocation) -> bool:
    output = dict(pairwise(command.words)).get("-o", command.target)
    return tool_name(command.words[0]).startswith("ihx2") and output != command.target


def _without_emulator(survey: Survey, script: Path, run: str) -> str:
    """Plain `make` may go on to play the game. Then the step names what that rule needs."""
    for command in survey.commands:
        is_played = _EMULATOR.match(tool_name(command.words[0])) and command.is_default
        if is_played and command.file == script and is_makefile(script) and command.prerequisites:
            return f"{run} {shlex.join(command.prerequisites)}"
    return run


def _named_binary(survey: Survey, script: Path) -> Path | None:
    """The binary that a build would make, from the names in its commands."""
    tree = survey.tree
    if config := tree.find(_MSXGL, script.parent):
        text = tree.text(config)
        title = re.search(r'(?m)^\s*ProjName\s*=\s*"([^"]+)"', text)
        suffix = ".com" if re.search(r'(?m)^\s*Target\s*=\s*"DOS', text) else ".rom"
        return script.parent / "out" / (title[1] + suffix) if title else None
    commands = [
        command
        for command in survey.commands
        if command.file.is_relative_to(script.parent)
        and not (tree.is_aside(command.file) or is_readme(command.file))
    ]
    commands.sort(key=lambda command: (command.file != script, not command.is_default))
    commands = [each for each in commands if tool_name(each.words[0]) not in ("rm", "del", "echo")]
    # A rule may be called GAME.com and yet write GAME.BIN.
    misnamed = {each.target for each in commands if _writes_other_binary(each)}
    for suffix in BINARIES:
        for command in commands:
            target = "" if command.target in misnamed else command.target
            for word in (target, _hex2bin_output(command), *command.words[:0:-1]):
                name = re.sub(r"^(?:-o|-*\w+=)", "", word)
                if name.lower().endswith(suffix) and not re.search(r"[$*]", name):
                    return tree.place(name, command.folder)
    named = re.search(r"(?i)(?<![\w$)}%*])[\w./-]+\.rom\b", tree.text(script))
    return tree.place(named[0], script.parent) if named else None


def proposal(survey: Survey, program: Path | None = None) -> Project | None:
    """A project whose one step is the folder's own build. Its `program` is None if unknown."""
    tree, found = survey.tree, build_command(survey)
    if not found:
        return None
    run, script = found
    built = binaries(tree)
    if not program and len(built) == 1 and has_debug_files(tree, built[0]):
        program = built[0]
    program = program or _named_binary(survey, script) or (built[0] if len(built) == 1 else None)
    if program and not program.exists():
        program = next((file for file in built if file.name == program.name), program)
    places = {
        (tree.name(file).split("/")[0] + "/**/" if file.parent != tree.folder else "", file.suffix)
        for file in tree.with_suffix(".c", ".h", *SOURCE_SUFFIXES)
        if not _is_generated(tree, file)
    }
    inputs = [tree.name(script), *sorted(f"{folder}*{suffix}" for folder, suffix in places)]
    outputs = [tree.name(program)] if program else []
    step = Step(_without_emulator(survey, script, run), inputs, outputs)
    reason = f"{tree.name(script)} builds it with tools of its own"
    return Project(tree.folder, program=program, steps=[step], reason=reason)


def steps_for(survey: Survey, missing: list[str]) -> list[Step]:
    """The steps that make the files which a source lacks; none unless the scripts make them all."""
    tree, steps = survey.tree, []
    commands = [
        command
        for command in survey.commands
        if command.folder.is_relative_to(tree.folder) and not is_readme(command.file)
    ]
    for name in dict.fromkeys(missing):
        step = next(filter(None, (_step_making(tree, each, name) for each in commands)), None)
        if not step:
            return []
        steps.append(step)
    return steps


def _step_making(tree: Tree, command: Invocation, wanted: str) -> Step | None:
    tail = "/" + re.sub(r"^(?:\.+/)+", "", wanted.lower())
    words = [word.replace("\\", "/") for word in command.words]
    target = command.target.replace("\\", "/")
    names = [target]
    if tool_name(words[0]) not in ("rm", "del", "echo", "touch") and "$" not in "".join(words):
        names += words[1:]
    name = next((name for name in names if f"/{name.lower()}".endswith(tail)), None)
    if not name:
        return None
    run = shlex.join(["make", command.target] if name == target else words)
    if command.folder != tree.folder:
        run = f"cd {shlex.quote(tree.name(command.folder))} && {run}"
    files = (tree.find(word, command.folder) for word in (*words, *command.prerequisites))
    inputs = sorted({tree.name(file) for file in files if file})
    return Step(run, inputs, [tree.name(tree.place(name, command.folder))])


def _is_generated(tree: Tree, file: Path) -> bool:
    """A compiler leaves assembly beside its objects."""
    if file.suffix == ".lk":
        return True
    return file.suffix == ".asm" and "File Created by SDCC" in tree.text(file)[:300]
