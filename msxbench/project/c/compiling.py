"""Compiling a C source into a cartridge with the installed SDCC.

SDCC hands its arguments to a shell. So none of them comes from a project: each file is compiled
through a stub with a plain name, which has the defines and includes the file, and the folders go
by way of the environment. It all happens in a temporary folder.
"""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msxbench.assembler.source.finding import note_input
from msxbench.errors import BuildError, Diagnostic, MsxbenchError, Span, short_path
from msxbench.files import BUNDLED, cache_folder, digest, trim_cache, write_file
from msxbench.msx.memory import WORK_AREA
from msxbench.program import Program, Recipe
from msxbench.project.c import GETTING_SDCC
from msxbench.project.c.images import from_hex
from msxbench.project.c.sdcc import SdccReader, read_symbols
from msxbench.project.c.signatures import SourceDeclarations
from msxbench.project.c.sources import SourceFiles, text_of
from msxbench.project.project_file import Project

LIBRARY = BUNDLED / "lib" / "c"
LONGEST_RUN = 600  # seconds, for one run of the compiler
MOST_CACHED = 1000  # files
_CODE, _DATA = 0x4010, 0xC000
_OPTIONS = ("-mz80", "--debug")
_PRODUCTS = (".rel", ".lst", ".adb", ".log")
_MARKER = re.compile(r'^# \d+ "([^<].*)"', re.MULTILINE)
_MESSAGE = re.compile(
    r"(.+?):(\d+):(?:\d+:)? *(?:fatal )?(syntax error|error|warning)(?: \d+)?: *(.*)"
)
_UNDEFINED = re.compile(r"Undefined Global '_?(\w+)'")


def _tool(name: str) -> str:
    path = shutil.which(name)
    if not path or not Path(path).is_absolute():  # never one that a project brings along
        raise MsxbenchError(f"there is no '{name}' on the PATH; to compile C, {GETTING_SDCC}")
    return path


class _Compiler:
    def __init__(
        self, work: Path, main: Path, defines: Mapping[str, str], folders: list[Path]
    ) -> None:
        self.work, self.sources = work, SourceFiles(main.parent)
        self.modules: dict[Path, str] = {}
        self.preprocessed: dict[str, str] = {}
        self.inputs: dict[Path, None] = {}
        self.warnings: list[Diagnostic] = []
        self._defines, self._folders = defines, folders

    def run(self, tool: str, *arguments: str) -> tuple[bool, str, str]:
        """Whether it succeeded, its output and its messages."""
        environment = {**os.environ, "CPATH": os.pathsep.join(map(str, self._folders))}
        with subprocess.Popen(
            [_tool(tool), *arguments],
            cwd=self.work,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
            start_new_session=True,
        ) as process:
            try:
                output, messages = process.communicate(timeout=LONGEST_RUN)
            except subprocess.TimeoutExpired:
                raise MsxbenchError(f"{tool} did not finish in {LONGEST_RUN} seconds") from None
            finally:
                if process.poll() is None and hasattr(os, "killpg"):
                    os.killpg(process.pid, signal.SIGKILL)  # with its preprocessor
                process.kill()
        return process.returncode == 0, output, messages

    def compile(self, source: Path) -> None:
        """And then each x.c that lies beside an x.h that it includes."""
        module = re.sub(r"[^A-Za-z0-9]", "_", source.stem)[:40]
        while module.lower() in ("crt0", "linked", *map(str.lower, self.modules.values())):
            module += "_"
        self.modules[source] = module
        self._write_stub(source, module)
        succeeded, text, messages = self.run("sdcc", *_OPTIONS, "-E", f"{module}.c")
        names = dict.fromkeys([str(source), *_MARKER.findall(text)])
        files = [Path(name).resolve() for name in names if Path(name).is_absolute()]
        for path in files:
            note_input(path)
            self.inputs[path] = None
        for missing in re.findall(r"error: (.+): No such file", messages):
            for folder in self._folders:
                note_input(folder / missing)
        self._report(succeeded, messages, source)
        self.preprocessed[str(source)] = text
        self._translate(source, module, text)
        for path in files:
            other = path.with_suffix(".c")
            is_new = other not in self.modules and other not in self.inputs
            if path.suffix == ".h" and is_new and other.is_file():
                self.compile(other)

    def _write_stub(self, source: Path, module: str) -> None:
        if re.search(r'["\r\n]', str(source)):
            raise MsxbenchError(f"SDCC cannot read {short_path(source)}: its name has a quote")
        lines = [
            f"#define {name} {' '.join(v.splitlines())}\n" for name, v in self._defines.items()
        ]
        stub = "\n".join([*lines, f'#include "{source.as_posix()}"\n'])
        (self.work / f"{module}.c").write_bytes(os.fsencode(stub))

    def _translate(self, source: Path, module: str, text: str) -> None:
        """What the compiler makes of the same text is kept, with its warnings."""
        compiler = Path(_tool("sdcc")).stat()
        # SDCC makes symbols of the names of files, which its assembler must be able to read.
        names = [Path(name).name for name in _MARKER.findall(text)]
        is_plain = all(re.fullmatch(r"[\w. -]+", name, re.ASCII) for name in names)
        options = _OPTIONS if is_plain else _OPTIONS[:1]
        (self.work / f"{module}.adb").touch()
        # The listing has the lines as they are written, comments and all.
        written = [
            text_of(Path(name))
            for name in sorted(set(_MARKER.findall(text)))
            if Path(name).is_absolute() and Path(name).is_file()
        ]
        key = digest(ascii((compiler.st_mtime, _OPTIONS, module, text, written)).encode())
        kept = {self.work / f"{module}{s}": cache_folder("c") / f"{key}{s}" for s in _PRODUCTS}
        log = self.work / f"{module}.log"
        try:
            for product, copy in kept.items():
                shutil.copyfile(copy, product)
            messages = text_of(log)
        except OSError:
            succeeded, output, messages = self.run("sdcc", *options, "-c", f"{module}.c")
            if not succeeded:
                self._report(False, messages + output, source)
            log.write_bytes(messages.encode("utf-8", "replace"))
            if not re.search(r"\.(incbin|include)\b", text):  # files that we do not know of
                _keep(kept)
        self._report(True, messages, source)

    def _report(self, succeeded: bool, messages: str, source: Path) -> None:
        found = []
        for match in filter(None, map(_MESSAGE.match, messages.splitlines())):
            file, line, kind, message = match.groups()
            span = self.sources.span(file, int(line)) if Path(file).is_absolute() else None
            message = f"syntax error: {message}" if kind == "syntax error" else message
            found.append(Diagnostic(message, span, "warning" if kind == "warning" else "error"))
        if not succeeded:
            if not any(each.severity == "error" for each in found):
                notes = tuple(messages.strip().splitlines()[:20])
                found.append(Diagnostic(f"SDCC fails on {short_path(source)}", notes=notes))
            raise BuildError(found)
        self.warnings += [each for each in found if each not in self.warnings]

    def link(self, main: Path) -> dict[str, Path]:
        start_up = (LIBRARY / "crt0.s").read_bytes()
        if not any("S _main Def" in text_of(path) for path in self.work.glob("*.rel")):
            start_up += b"_main::\n        ret\n"
            message = f"{short_path(main)} has no main(), so it does nothing until it is called"
            self.warnings.append(Diagnostic(message, severity="warning"))
        (self.work / "crt0.s").write_bytes(start_up)
        succeeded, _, messages = self.run("sdasz80", "-lo", "crt0.s")
        self._report(succeeded, messages, LIBRARY / "crt0.s")
        objects = [f"{module}.rel" for module in ("crt0", *self.modules.values())]
        places = "--code-loc", hex(_CODE), "--data-loc", hex(_DATA)
        succeeded, output, messages = self.run(
            "sdcc", *_OPTIONS, "--no-std-crt0", *places, *objects, "-o", "linked.ihx"
        )
        if undefined := dict.fromkeys(_UNDEFINED.findall(output + messages)):
            raise BuildError([self._undefined(name) for name in undefined])
        self._report(succeeded and "ASlink" not in output + messages, output + messages, main)
        files = {suffix: self.work / f"linked{suffix}" for suffix in (".cdb", ".noi", ".ihx")}
        symbols = read_symbols(files)
        for what, start, end, limit in (
            ("code and constants", 0x4000, symbols["s__GSFINAL"] + symbols["l__GSFINAL"], _DATA),
            ("variables", _DATA, symbols["s__HEAP_END"] + symbols["l__HEAP_END"], WORK_AREA),
        ):
            if end > limit:
                message = f"the {what} take {end - start:,} bytes, and {limit - start:,} fit"
                raise BuildError([Diagnostic(message)])
        return files

    def _undefined(self, name: str) -> Diagnostic:
        uses = (
            Span(str(path), number, line)
            for path in self.modules
            for number, line in enumerate(self.sources.read(str(path)), 1)
            if re.search(rf"\b{name}\b", line)
        )
        note = "x.c is compiled too if x.h beside it is included; other builds need [[steps]]"
        return Diagnostic(f"'{name}' is not defined anywhere", next(uses, None), notes=(note,))


def _keep(kept: Mapping[Path, Path]) -> None:
    """A cache that cannot be written only makes the next build slower."""
    with suppress(OSError, MsxbenchError):
        folder = cache_folder("c")
        folder.mkdir(parents=True, exist_ok=True)
        for product, copy in kept.items():
            write_file(copy, product.read_bytes())
        trim_cache(folder, MOST_CACHED)


def compile_project(project: Project, recipe: Recipe) -> Program:
    """The cartridge of a project whose source is in C. Nothing is written into the project."""
    assert project.source
    main = project.source.resolve()
    if not main.is_file():
        note_input(main)
        raise MsxbenchError(f"cannot find {short_path(main)}")
    folders = [*recipe.include, *project.include, main.parent, LIBRARY]
    with TemporaryDirectory(prefix="msxbench-") as work:
        compiler = _Compiler(Path(work), main, {**project.defines, **recipe.defines}, folders)
        compiler.compile(main)
        files = compiler.link(main)
        if "L:G$" not in text_of(files[".cdb"]):
            del files[".cdb"]
        program = Program(from_hex(files[".ihx"]), name=project.name)
        homes = {"crt0": LIBRARY / "crt0.s"} | {m: path for path, m in compiler.modules.items()}
        listings = [Path(work, f"{module}.lst") for module in homes]
        SdccReader(program, files, listings, compiler.sources, homes).read()
    assert isinstance(program.declarations, SourceDeclarations)
    program.declarations.preprocessed = compiler.preprocessed
    program.declarations.conventions = dict.fromkeys(program.symbols, 1)
    program.files, program.warnings, program.recipe = [*compiler.inputs], compiler.warnings, recipe
    project.configure(program)
    return program
