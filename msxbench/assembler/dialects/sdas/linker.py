"""Areas, and the symbols that modules share."""

import re
from collections import Counter
from pathlib import Path

from msxbench.assembler.dialects import common
from msxbench.assembler.directives import layout
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import RAM, Region
from msxbench.assembler.passes.reports import PassReport
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Statement, Where
from msxbench.assembler.syntax.symbols import HIDDEN, Value
from msxbench.msx.memory import WORK_AREA


class Area:
    def __init__(self, base: int, flags: set[str]) -> None:
        self.bank, self.base = divmod(base, 0x10000)  # banked areas are placed past 64 KB
        self.flags = flags
        self.is_absolute = "ABS" in flags
        self.is_overlaid = "OVR" in flags
        self.size = 0  # of the modules that are complete
        self.org: Where | None = None  # that has begun it

    @property
    def start(self) -> int:
        """Of the current module's part."""
        return self.base if self.is_overlaid else self.base + self.size


class Module:
    def __init__(self, name: str, prefix: str) -> None:
        self.name = name
        self.prefix = prefix
        self.globals: set[str] = set()
        self.unresolved: dict[str, Where] = {}  # names that were used before any definition
        self.sizes: dict[str, int] = {}  # of its part of each area
        self.area = ""
        self.org = 0  # the last, until an absolute area that is no overlay is left
        self.orgs = 0


class Link:
    def __init__(self) -> None:
        self.bases: dict[str, tuple[int, Where]] = {}  # by the area's name in upper case
        self.areas: dict[str, Area] = {}
        self.modules: list[Module] = [Module("", "")]
        self.addresses: dict[str, Value] = {}  # how many are summed in each assigned symbol
        self.libraries: list[str] = []

    def base_of(self, area: str) -> int:
        """To the linker, 0 is as good as no address."""
        return self.bases[area.upper()][0] if area.upper() in self.bases else 0


def go_to(asm: Assembly, address: int) -> None:
    link = asm.state(Link)
    position = link.areas[link.modules[-1].area].bank * 0x10000 + address
    asm.emitter.change(address=address, position=position)


def reserve(asm: Assembly, count: int) -> None:
    """Space is a hole: nothing is written there."""
    if count > 0x10000:
        raise Problem(f"cannot reserve {count - (count >> 31 << 32)} bytes", asm.statement.rest)
    layout.leave_hole(asm, count)


def _leave(asm: Assembly) -> None:
    link = asm.state(Link)
    module = link.modules[-1]
    if module.area:
        area, before = link.areas[module.area], module.sizes[module.area]
        size = asm.emitter.address - area.start
        if area.is_overlaid:
            size = max(size, before)
        elif area.is_absolute:  # each visit starts anew, yet sdas counts them all
            size, module.org = size + before - module.org, 0
        module.sizes[module.area] = size


def _enter(asm: Assembly, name: str, flags: set[str]) -> None:
    link = asm.state(Link)
    module = link.modules[-1]
    _leave(asm)
    if name not in link.areas:
        # An area that is given no address follows the one that was met before it.
        is_placed = "ABS" in flags or not link.areas or link.base_of(name)
        base = link.base_of(name) if is_placed else asm.waiting.foresee(("area", name), 0)
        link.areas[name] = Area(base, flags)
    area = link.areas[name]
    module.area = name
    module.sizes.setdefault(name, 0)
    offset = module.org if area.is_absolute else module.sizes[name]
    go_to(asm, area.start + (0 if area.is_overlaid else offset))


def _area(asm: Assembly, statement: Statement) -> None:
    match = re.fullmatch(r"([\w.$]+)\s*(?:\(([\w\s,=]*)\))?", statement.rest)
    if not match:
        raise Problem("expected a name and perhaps options, as in: _HEADER (ABS)", statement.rest)
    _enter(asm, match[1], set(re.findall(r"\w+", (match[2] or "").upper())))


def _org(asm: Assembly, statement: Statement) -> None:
    """Each begins a numbered area, which sdld puts after the like-named ones of other modules."""
    link = asm.state(Link)
    module = link.modules[-1]
    if not link.areas[module.area].is_absolute:
        raise Problem("'.org' needs an absolute area, such as: .area _HEADER (ABS)", statement.word)
    address, name = layout.address_of(asm, statement.rest), f"{module.area}{module.orgs:x}"
    newest = list(module.sizes)[-1]  # whose options it takes, in place of the current area's
    if not link.areas[newest].is_absolute:
        message = f"sdas takes this for an offset after '{newest}', which is not supported"
        raise Problem(f"{message}; name that area above the absolute one", statement.word)
    _enter(asm, name, link.areas[newest].flags)
    link.areas[name].org = asm.where
    module.org, module.orgs = address, module.orgs + 1
    go_to(asm, link.areas[name].start + address)


def _globl(asm: Assembly, statement: Statement) -> None:
    asm.state(Link).modules[-1].globals.update(asm.dialect.split(statement.rest))


def _local(asm: Assembly, statement: Statement) -> None:
    asm.state(Link).modules[-1].globals.difference_update(asm.dialect.split(statement.rest))


def _module(asm: Assembly, statement: Statement) -> None:
    asm.state(Link).modules[-1].name = statement.rest


def assemble_module(asm: Assembly, path: Path) -> None:
    link, symbols = asm.state(Link), asm.symbols
    module = Module(path.stem, f"{len(link.modules)}{HIDDEN}")
    link.modules.append(module)
    symbols.prefixes, symbols.parent = (module.prefix,), ""
    asm.macros.clear()
    _enter(asm, "_CODE", set())
    dialect = asm.dialect
    asm.include(path)
    asm.dialect = dialect  # as it was before any `.radix`
    _leave(asm)
    for name, size in module.sizes.items():
        area = link.areas[name]
        area.size = max(area.size, area.start + size - area.base)
    if "-a" in dialect.options:
        own = [name for name in symbols.values if name.startswith(module.prefix)]
        module.globals.update(name.removeprefix(module.prefix) for name in own)
    where = asm.where
    for name in sorted(module.globals):
        if module.prefix + name in symbols.values:
            asm.where = symbols.defined_at[module.prefix + name]
            asm.define(name, symbols.values[module.prefix + name])
    asm.where = where


def finish(asm: Assembly) -> None:
    link, end = asm.state(Link), 0
    for name, area in link.areas.items():
        if not area.is_absolute:
            asm.waiting.facts["area", name] = base = link.base_of(name) or end
            end = base + area.size
            common.define_if_wanted(asm, f"s_{name}", area.base)
            common.define_if_wanted(asm, f"l_{name}", area.size)
    _spell(asm, link)


def _spell(asm: Assembly, link: Link) -> None:
    """A module's own symbol goes by its plain name, unless that could mean something else."""
    symbols = asm.symbols
    modules = {module.prefix: module for module in link.modules}
    own = [(key, *key.partition(HIDDEN)) for key in symbols.values if key.count(HIDDEN) == 1]
    meanings = {(name, symbols.values[key]) for key, _, _, name in own}
    counts = Counter(name for name, _ in meanings)
    for key, number, _, name in own:
        module = modules[number + HIDDEN]
        is_clear = name in module.globals or (counts[name] == 1 and name not in symbols.values)
        symbols.spellings[key] = name if is_clear else f"{module.name}.{name}"


def _explain_unknown(asm: Assembly, link: Link) -> None:
    if link.libraries:
        text = f"libraries ({', '.join(link.libraries)}) are not searched; list their sources"
    elif len(link.modules) == 2 and link.modules[1].globals - asm.symbols.values.keys():
        text = "if this is one module of several, build the link file or the makefile"
    else:
        return
    asm.reports.add(PassReport("note", text, "", asm.emitter.segments[0].where or asm.where))


def _check_absolute(asm: Assembly, link: Link) -> None:
    """Beside any but the plain `.org` of a lone module, sdld may put bytes without one anywhere."""
    is_linked = len(link.modules) > 2
    org = next((a.org for a in link.areas.values() if a.org and (is_linked or a.is_overlaid)), None)
    for name, area in link.areas.items():
        if org and area.is_absolute and area.size and not area.org:
            message = f"beside this '.org', bytes that have none in '{name}' are not supported"
            asm.reports.error(message, where=org)


def check(asm: Assembly) -> None:
    link, values = asm.state(Link), asm.symbols.values
    _check_absolute(asm, link)
    for module in link.modules if "-g" not in asm.dialect.options else ():
        for name, where in module.unresolved.items():
            if name in values and name not in module.globals and module.prefix + name not in values:
                message = f"'{name}' is in another module, and sdas needs '.globl' or -g for that"
                asm.reports.warn("undeclared-global", message, name, where)
    known = {"_DATA", *map(str.upper, link.areas)}  # SDCC places _DATA whether or not there is one
    for name in sorted(link.bases.keys() - known):
        asm.reports.warn("ignored", f"no module has an area '{name}'", name, link.bases[name][1])
    if any(report.message.startswith("unknown symbol") for report in asm.reports):
        _explain_unknown(asm, link)
    filled = {name: a for name, a in link.areas.items() if a.size and not a.is_absolute}
    bounds = [*(area.base for area in filled.values()), RAM.address, WORK_AREA, 0x10000]
    for name, area in filled.items():
        end = area.base + area.size
        limit = min((at for at in bounds if at >= end), default=end)
        asm.emitter.usage.append((Region(name, area.base, limit - area.base), area.size))


DIRECTIVES = (
    named(".area", _area)
    | named(".org", _org)
    | named(".globl", _globl)
    | named(".local", _local)
    | named(".module", _module)
)
