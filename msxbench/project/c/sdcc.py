"""What SDCC's linker and assembler leave behind: .noi, .map, .cdb, .ihx and the listings."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msxbench.errors import Diagnostic, MsxbenchError, Span, short_path
from msxbench.program import Program
from msxbench.project.c.cdb import Cdb, damaged, read_cdb
from msxbench.project.c.images import Chunk, layout_of, read_hex
from msxbench.project.c.listings import ListedLine, ListedName, Listing
from msxbench.project.c.mapping import DebugMap, c_name
from msxbench.project.c.sources import InlineAssembly, SourceFiles, text_of

_NOI = re.compile(r"DEF (\S+) (?:0x)?([0-9A-Fa-f]{1,8})|LOAD .*|")
_MAP = re.compile(r"^ +(?:\w: +)?([0-9A-F]{4,8})  ([A-Za-z_.]\S*)", re.MULTILINE)
_NO_PLACE = re.compile(r"[sl]__|b_|\.__\.")  # the starts and lengths of areas, and bank numbers
_STATIC = re.compile(r"_(\w+?)_\d+_\d+")


class OtherBuild(MsxbenchError):
    def __init__(self, path: Path, binary: str) -> None:
        super().__init__(
            f"{short_path(path)} is of another build than {binary}; "
            "build the program again, or delete that file"
        )


def _is_whole(name: str) -> bool:
    """Whether a map cannot have cut a name short: it has room for 9 letters, or for 32."""
    return len(name) not in (9, 32) and "$" not in name


def read_symbols(files: dict[str, Path]) -> dict[str, int]:
    """A map cuts long names short, so a .noi file is better."""
    symbols = {}
    if noi := files.get(".noi"):
        for number, line in enumerate(text_of(noi).splitlines(), 1):
            entry = _NOI.fullmatch(line.strip())
            if not entry:
                raise damaged(noi, "this is no line of a .noi file", number)
            if entry[1]:
                symbols[entry[1]] = int(entry[2], 16)
    if path := files.get(".map"):
        mapped = {name: int(value, 16) for value, name in _MAP.findall(text_of(path))}
        if not noi:
            symbols = mapped
        elif mapped.keys() - symbols.keys() and "LOAD " not in text_of(noi):
            raise damaged(noi, "its end is missing")
        elif any((symbols.get(n, at) - at) & 0xFFFF for n, at in mapped.items() if _is_whole(n)):
            raise OtherBuild(path, noi.name)
    if not symbols and (empty := noi or files.get(".map")):
        raise damaged(empty, "it has no symbols")
    return symbols


class SdccReader:
    """`files` are those of one run of the linker, by their suffixes. `listings` may belong to it.
    `homes` has the source of each module, if we compiled it.
    """

    def __init__(
        self,
        program: Program,
        files: dict[str, Path],
        listings: Sequence[Path],
        sources: SourceFiles,
        homes: Mapping[str, Path] = {},
    ) -> None:
        self._program, self._files, self._sources, self._homes = program, files, sources, homes
        path = files.get(".cdb")
        self._cdb = read_cdb(path, text_of(path)) if path else Cdb()
        every = read_symbols(files)
        self._symbols = {name: value for name, value in every.items() if "$" not in name}
        publics = {f"_{n}": at for (scope, n), at in self._cdb.addresses.items() if scope == "G"}
        if path and every:
            self._require_same_link(path, publics, every)
        self._symbols = publics | self._symbols
        self._listings = list(self._linked_listings(listings))
        self._hex = read_hex(files[".ihx"]) if ".ihx" in files else []
        known: Sequence[Chunk] = self._hex or [
            chunk
            for listing in self._listings
            for chunk in _chunks(listing, listing.bases(self._symbols, lambda _: None))
        ]
        self._layout = layout_of(program.data, program.name, self._symbols.values(), known)
        self._map = DebugMap(self._layout, sources)
        self._warnings: dict[str, Diagnostic] = {}
        self.is_verified = False

    def _require_same_link(self, cdb: Path, publics: dict[str, int], every: dict[str, int]) -> None:
        if any(every.get(name, address) != address for name, address in publics.items()):
            other = self._files.get(".noi") or self._files[".map"]
            raise OtherBuild(cdb, other.name)
        if any(
            s == "G" and f"_{n}" not in publics and f"G${n}$0$0" in every
            for s, n in self._cdb.defined
        ):
            raise damaged(cdb, "the addresses of some functions are missing")

    def _linked_listings(self, paths: Sequence[Path]) -> Iterator[Listing]:
        """A folder may have those of other programs, and of a library's unused modules."""
        names = None
        text = text_of(self._files[".map"]) if ".map" in self._files else ""
        if "Files Linked" in text:
            linked = text.partition("Files Linked")[2]
            names = set(re.findall(r"([^\s/\\\[]+)\.(?:rel|o)\b", linked))
            names |= set(re.findall(r"\[ (\w+) \]", linked))
        for path in paths:
            if names is not None and not names & {path.stem, re.sub(r"\W", "_", path.stem)}:
                continue
            text = text_of(path)
            publics = re.findall(r"\d ([A-Za-z_]\w*)::", text)
            if all(name[:32] in self._symbols or name in self._symbols for name in publics):
                yield Listing(path, text)

    def read(self) -> None:
        """Raises `OtherBuild` if the files do not fit the program's bytes."""
        layout, found = self._layout, self._map
        if self._hex:
            # Only the tool that made the binary knows where it puts banks, so they do not count.
            unbanked = [(at, data) for at, data in self._hex if at < 0x10000]
            final = {at + n: byte for at, data in unbanked for n, byte in enumerate(data)}
            same, different = layout.compare((at, [byte]) for at, byte in final.items())
            if different or not same:
                raise OtherBuild(self._files[".ihx"], self._program.name)
            self.is_verified = True
        labels = [
            name
            for name, value in self._symbols.items()
            if not _NO_PLACE.match(name) and (value & 0xFFFF >= 0x4000 or layout.offset(value) >= 0)
        ]
        found.add_publics(self._symbols, labels)
        self._add_listings()
        self._sources.near = ()
        self._add_cdb()
        found.fill(self._program)
        self._program.warnings = list(self._warnings.values())

    def _warn(self, span: Span, message: str) -> None:
        self._warnings.setdefault(span.path, Diagnostic(message, span, "warning"))

    def _add_listings(self) -> None:
        stale, taken = [], set[str]()
        for listing in self._listings:
            bases = listing.bases(self._symbols, self._layout.word_at)
            same, different = self._layout.compare(_chunks(listing, bases))
            publics = {name.name for name in listing.names if name.is_global}
            if different:
                stale.append((listing, publics))
            elif not publics & taken:
                taken |= publics
                self._add_listing(listing, bases)
                self.is_verified |= same > 0 and "_main" in publics
        for listing, publics in stale:
            is_banked = any(self._symbols.get(name, 0) > 0xFFFF for name in publics)
            if listing.is_c and not publics & taken and not is_banked:
                if not self._hex:
                    raise OtherBuild(listing.path, self._program.name)
                message = "this module was compiled again after linking, so its lines are not known"
                self._warn(Span(str(listing.path), 1), message)

    def _add_listing(self, listing: Listing, bases: dict[str, int]) -> None:
        found = self._map
        # A library may have been built in a tree of its own.
        is_outside = not self._homes and not listing.path.is_relative_to(self._sources.top)
        self._sources.near = tuple(listing.path.parents)[:4] if is_outside else ()
        home = self._home_of(listing)
        named: dict[tuple[str, int], str] = {}
        functions = sorted({name.function for name in listing.names} - {""}, key=len, reverse=True)
        for name in listing.names:
            if name.area in bases:
                linked = bases[name.area] + name.at
                label = self._label(name, functions) if listing.is_c else c_name(name.name)
                named[name.area, name.at] = label = found.add_label(label, linked, listing.module)
                if name.name == f"_{name.function}" and (start := self._span(name.line, home)):
                    found.spans[label] = start
                if listing.convention is not None:
                    found.declarations.conventions[label] = listing.convention
        spans: dict[ListedLine, Span | None] = {}
        span, area, assembly = None, "", InlineAssembly(self._sources)
        for statement in listing.statements:
            if statement.area not in bases or not home:
                continue
            label = named.get((statement.area, statement.at), "")
            if statement.kind == "code" or not listing.is_c:
                if statement.line not in spans:
                    spans[statement.line] = self._span(statement.line, home)
                span = spans[statement.line]
                if span and "__endasm" in span.text:
                    span = assembly.line_of(statement.text, span)
            elif label or statement.area != area:
                span = found.declared_at(label.removeprefix("__xinit__"), home)
            area = statement.area
            if span:
                found.place(bases[area] + statement.at, statement.size, statement.kind, span)

    def _label(self, name: ListedName, functions: list[str]) -> str:
        """A function's static variables and the labels of its assembly are `function.name`."""
        if not name.is_global and (static := _STATIC.fullmatch(name.name)):
            for function in functions:
                if static[1].startswith(f"{function}_"):
                    return f"{function}.{static[1][len(function) + 1 :]}"
        if name.function and not name.is_global and not name.name.startswith("_"):
            return f"{name.function}.{name.name}"
        return c_name(name.name)

    def _home_of(self, listing: Listing) -> str:
        """The module's own source file, or nothing if it is in assembly that is not there."""
        sources, stem = self._sources, listing.path.stem
        if stem in self._homes:
            return sources.find(str(self._homes[stem]))
        if not listing.is_c:
            for suffix in ".s", ".asm", ".z80":
                if sources.find(stem + suffix) in sources.lines:
                    return sources.find(stem + suffix)
            return ""
        lines = {each.line.file: each.line for each in listing.statements if each.line.file}
        own = [line for line in lines.values() if line.file.lower().endswith(".c")]
        own.sort(key=lambda line: not line.file.endswith(f"{stem}.c"))
        return sources.find(*own[0]) if own else sources.find(f"{stem}.c")

    def _span(self, line: ListedLine, home: str) -> Span | None:
        sources = self._sources
        if not line.file:  # an included file or a macro has numbers of its own
            is_own = line.number and sources.has_line(home, line.number, line.text)
            return sources.span(home, line.number) if is_own else None
        span = sources.span(*line)
        if span.path in sources.lines and not sources.has_line(span.path, line.number, line.text):
            self._warn(span, "this file has changed since the build, so its lines may be wrong")
            return span._replace(text=line.text)
        return span

    def _add_cdb(self) -> None:
        cdb, found = self._cdb, self._map
        names = {("G", name): name for name in found.linked}
        ports = {(each.scope, each.name) for each in cdb.symbols if not each.in_memory}
        for (scope, name), linked in cdb.addresses.items():
            module, _, function = scope[1:].partition(".")
            if scope != "G" and (scope, name) not in ports and not name.startswith("__"):
                label = f"{function}.{name}" if function else name
                names[scope, name] = found.add_label(label, linked, module)
        found.add_types(cdb, names)
        self._add_cdb_lines()
        modules = {each.name: each.module for each in cdb.symbols if each.type.size}
        for key, linked in cdb.addresses.items():
            kind = found.declarations.variables.get(names.get(key, ""))
            if kind and linked not in found.placed:
                module = key[0][1:].partition(".")[0] or modules.get(key[1], "")
                home = self._sources.find(str(self._homes.get(module, f"{module}.c")))
                span = found.declared_at(names[key], home)
                found.place(linked, kind.size, "variable", span)

    def _add_cdb_lines(self) -> None:
        """For functions without a listing. Their lines must begin where instructions do."""
        cdb, found = self._cdb, self._map
        lines = sorted(cdb.lines, key=lambda line: (line[0], line[2]))
        line_starts = [linked for linked, _, _ in lines]
        starts = sorted({*cdb.addresses.values(), *self._symbols.values()})
        fits = misfits = 0
        for key in cdb.defined & cdb.addresses.keys():
            start = cdb.addresses[key]
            after = starts[bisect_right(starts, start) :][:1] or [start + 1]
            stop = cdb.ends[key] + 1 if key in cdb.ends else after[0]
            if start in found.placed or self._layout.offset(start) < 0:
                continue
            own = lines[bisect_right(line_starts, start - 1) : bisect_right(line_starts, stop - 1)]
            spans = {linked: self._sources.span(file, line) for linked, file, line in own}
            found.place_lines(start, stop, spans)
            if own and own[0][0] == start:
                found.spans.setdefault(key[1], self._sources.span(*own[0][1:]))
            missed = len(spans.keys() - found.placed.keys())
            fits, misfits = fits + len(spans) - missed, misfits + missed
        if misfits * 10 > fits:
            raise OtherBuild(self._files[".cdb"], self._program.name)


def _chunks(listing: Listing, bases: dict[str, int]) -> list[Chunk]:
    return [
        (bases[s.area] + s.at, s.data) for s in listing.statements if s.area in bases and s.data
    ]
