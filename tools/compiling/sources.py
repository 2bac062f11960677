"""The modules that are compiled, and what their source says: constants, classes and types.

Nothing is imported, as a build has none of the dependencies. A type is its annotation as text.
As in mypy, a variable without one has the type of the first value that it is given.
"""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

# The largest come first, so that the cores finish together. No two may end in the same name.
COMPILED = [
    f"msxbench.hardware.{name}"
    for name in (
        "video.v9938", "video.chip", "video.sprites", "cpu.processor", "memory.slots",
        "video.commands", "memory.mappers", "video.canvas", "shortcuts.status_waits",
        "shortcuts.traps", "video.beam", "video.engine", "shortcuts.bulk", "video.command_unit",
        "shortcuts.polling", "video.vram", "video.access_windows", "shortcuts.table", "io.ports",
        "memory.banks", "video.history", "sound.psg", "io.ppi", "video.tms9918", "device",
        "events", "cpu.tracing", "cpu.steps", "sound.scc", "cpu.repeating", "watches",
        "cpu.waiting", "video.layout",
    )
] + [
    f"msxbench.analysis.{name}"
    for name in (
        "checks.pointers.tracker", "profile.tally", "profile.callstack", "checks.chips.sieves",
        "trace.lines", "checks.memory.rations",
    )
]  # fmt: skip
# Only these are read for their constants and types, so no other edit makes the library stale.
READ = ("msxbench.hardware", "msxbench.isa", "msxbench.msx", "msxbench.analysis.kinds", *COMPILED)

Types = dict[str, str]
_RESULTS = {
    "len": "int",
    "abs": "int",
    "range": "range",
    "bytearray": "bytearray",
    "set": "set",
    "list": "list",
}
_DISPLAYS = {ast.List: "list", ast.ListComp: "list", ast.Dict: "dict"}


def nodes_of(tree: ast.AST) -> Iterator[ast.AST]:
    """In the order of the source, without what is inside inner functions and comprehensions."""
    for node in ast.iter_child_nodes(tree):
        yield node
        if not isinstance(node, ast.FunctionDef | ast.Lambda | ast.ListComp | ast.GeneratorExp):
            yield from nodes_of(node)


class Module:
    def __init__(self, name: str) -> None:
        self.name = name
        path = CHECKOUT / name.replace(".", "/")
        self.path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        self.text = self.path.read_text(encoding="utf-8")
        self.tree = ast.parse(self.text)
        self.imports: list[Module] = []
        self.values: dict[str, object] = {}
        self.aliases: Types = {}
        self.results: Types = {}  # of its functions
        self.classes: dict[str, Class] = {}  # its own, and those that it imports
        for node in self.tree.body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith(READ):
                self._import(module(node.module), [alias.name for alias in node.names])
            elif isinstance(node, ast.ClassDef):
                self.classes[node.name] = Class(self, node)
            elif isinstance(node, ast.FunctionDef):
                self.results[node.name] = self.annotated(node.returns)
            elif isinstance(node, ast.Assign):
                if ast.unparse(node.value).startswith("tuple["):
                    self.aliases[ast.unparse(node.targets[0])] = ast.unparse(node.value)
                with suppress(NameError):  # it needs a function or a library, so is no constant
                    exec(ast.unparse(node), self.values)

    def _import(self, other: "Module", names: list[str]) -> None:
        self.imports.append(other)
        self.aliases |= other.aliases
        self.results |= {name: other.results[name] for name in names if name in other.results}
        self.values |= {name: other.values[name] for name in names if name in other.values}
        self.classes |= {name: other.classes[name] for name in names if name in other.classes}

    @cached_property
    def constants(self) -> dict[str, int]:
        numbers = {name: value for name, value in self.values.items() if type(value) is int}
        return {name: value for name, value in numbers.items() if name.isupper()}

    @cached_property
    def reached(self) -> set["Module"]:
        """It, and all that it imports, however indirectly."""
        return {self}.union(*(other.reached for other in self.imports))

    @cached_property
    def known_classes(self) -> dict[str, "Class"]:
        known: dict[str, Class] = {}
        for other in self.imports:
            known |= other.known_classes
        return known | self.classes

    def annotated(self, annotation: ast.expr | None) -> str:
        text = ast.unparse(annotation).strip("'") if annotation else ""
        return self.aliases.get(text, text)

    def class_of(self, type_: str) -> "Class | None":
        return self.known_classes.get(type_.removesuffix(" | None").split("[")[0])


module = cache(Module)


class Class:
    def __init__(self, home: Module, node: ast.ClassDef) -> None:
        self.home, self.node, self.name = home, node, node.name
        self.base = home.classes.get(ast.unparse(node.bases[0])) if node.bases else None
        self.is_generic = any(ast.unparse(base).startswith("Generic[") for base in node.bases)
        is_plain = self.base.is_compiled if self.base else self.is_generic or not node.bases
        self.is_compiled: bool = home.name in COMPILED and is_plain and not node.decorator_list
        self.methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
        self.lineage: list[Class] = [self, *(self.base.lineage if self.base else [])]
        self._attributes: Types | None = None

    @property
    def attributes(self) -> Types:
        """Those that it adds to its base's."""
        if self._attributes is None:
            self._attributes = {
                ast.unparse(field.target): self.home.annotated(field.annotation)
                for field in self.node.body
                if isinstance(field, ast.AnnAssign)
                and not (self.base and self.base.type_of(ast.unparse(field.target)))
            }
            for method in self.methods:
                Scope(self, method)
        return self._attributes

    def type_of(self, name: str) -> str:
        """Of an attribute or property, or of what a method returns."""
        for each in self.lineage:
            if name in each.attributes:
                return each.attributes[name]
            for method in each.methods:
                if method.name == name:
                    return each.home.annotated(method.returns)
        return ""


class Scope:
    """The types of a method's variables. The attributes that it sets are added to its class."""

    def __init__(self, owner: Class, method: ast.FunctionDef) -> None:
        self._owner, self._home = owner, owner.home
        self.arguments = {a.arg: self._home.annotated(a.annotation) for a in method.args.args[1:]}
        self.variables: Types = {"self": owner.name, **self.arguments}
        for node in nodes_of(method):
            if isinstance(node, ast.AnnAssign):
                self._bind(node.target, self._home.annotated(node.annotation))
            elif isinstance(node, ast.Assign):
                for target in node.targets:
                    self._assign(target, node.value)
            elif isinstance(node, ast.NamedExpr):
                self._assign(node.target, node.value)
            elif isinstance(node, ast.For):
                self._bind(node.target, _item(self.type_of(node.iter)))

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for part, part_value in zip(target.elts, value.elts, strict=True):
                self._assign(part, part_value)
        else:
            self._bind(target, self.type_of(value))

    def _bind(self, target: ast.expr, type_: str) -> None:
        if isinstance(target, ast.Name):
            self.variables.setdefault(target.id, type_)
        elif isinstance(target, ast.Tuple):
            parts = _parameters(type_) if type_.startswith("tuple[") else []
            if parts[1:] == ["..."]:
                parts = parts[:1] * len(target.elts)
            for index, part in enumerate(target.elts):
                self._bind(part, parts[index] if len(parts) == len(target.elts) else "")
        elif isinstance(target, ast.Attribute) and ast.unparse(target.value) == "self":
            is_known = any(target.attr in each.attributes for each in self._owner.lineage)
            is_property = any(method.name == target.attr for method in self._owner.methods)
            if not is_known and not is_property:
                self._owner.attributes[target.attr] = type_

    def type_of(self, node: ast.expr) -> str:
        """An empty string if it is not known."""
        match node:
            case ast.Constant(value) if value is not None:
                return type(value).__name__
            case ast.Name(name):
                return self.variables.get(name, "int" if name in self._home.constants else "")
            case ast.Attribute(value, name):
                owner = self._home.class_of(self.type_of(value))
                return owner.type_of(name) if owner else ""
            case ast.Call(ast.Name("min" | "max"), [first, second]):
                return self._common(first, second)
            case ast.Call(ast.Name(name)):
                results = _RESULTS | self._home.results
                return name if name in self._home.classes else results.get(name, "")
            case ast.Call(ast.Attribute(value, name) as function):
                if self.type_of(value) in ("bytes", "bytearray") and name in ("find", "count"):
                    return "int"
                result = self.type_of(function)
                return "" if result.startswith("Callable") else result
            case ast.Subscript(value, ast.Slice()):
                return "bytearray" if self.type_of(value) == "bytearray" else ""
            case ast.Subscript(value, index):
                whole = self.type_of(value)
                if whole.startswith("tuple[") and isinstance(index, ast.Constant):
                    return _item(whole) or _parameters(whole)[index.value]
                return _item(whole) if self.type_of(index) == "int" else ""
            case ast.BinOp(ast.List([item]), ast.Mult()):
                return f"list[{self.type_of(item) or 'object'}]"
            case ast.BinOp(left, operator, right) if not isinstance(operator, ast.Div):
                return self._common(left, right)
            case ast.IfExp(_, first, second):
                return self._common(first, second)
            case ast.BoolOp(_, [first, second]):
                return self._common(first, second)
            case ast.UnaryOp(ast.USub() | ast.Invert(), operand):
                return self.type_of(operand)
        return _DISPLAYS.get(type(node), "")

    def _common(self, first: ast.expr, second: ast.expr) -> str:
        return "int" if self.type_of(first) == self.type_of(second) == "int" else ""


def _parameters(type_: str) -> list[str]:
    node = ast.parse(type_, mode="eval").body
    if not isinstance(node, ast.Subscript):
        return []
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return [ast.unparse(part) for part in parts]


def _item(type_: str) -> str:
    """The type of the items of a sequence."""
    if type_ in ("bytes", "bytearray", "range") or type_.startswith("Pointer"):
        return "int"
    parameters = _parameters(type_) if type_.endswith("]") else []
    if type_.startswith(("list[", "Sequence[", "Iterable[")) or parameters[1:] == ["..."]:
        return parameters[0] if parameters else ""
    return ""
