"""The .pxd file of a module, made from its annotations."""

import ast
import re
from functools import cache

from tools.compiling.sources import COMPILED, Class, Module, Scope, module, nodes_of

_NUMBERS = {"int": "Py_ssize_t", "bool": "bint", "float": "double"}
_LARGE_NUMBERS = ("Bits",)
_CONTAINERS = ("bytes", "bytearray", "tuple", "list", "dict", "set")
POINTERS = {
    "Pointer8": "unsigned char*",
    "Pointer16": "unsigned short*",
    "Pointer32": "int*",
    "Pointer64": "long long*",
}
# They are seldom called, and build sooner as they are.
_COLD = ("save", "load", "inputs", "outputs", "last_frame", "present_frame", "_check")

_PRELUDE = """\
cimport cython
from builtin_operations cimport *
"""
_POINTER_TO = """\
cdef inline {type} to_{name}(object view) noexcept:
    return <{type}>PyMemoryView_GET_BUFFER(view).buf
"""
# Cython takes a number of more than 32 bits for a Python object.
_LARGE = """\
cdef inline Py_ssize_t large_{name}() noexcept:
    return {value}LL
"""


def compiled_classes(home: Module) -> list[Class]:
    return [each for each in home.classes.values() if each.home is home and each.is_compiled]


@cache
def _python_methods() -> set[tuple[Class, str]]:
    """Those that cannot be C functions, each with the first base of its class."""
    found = set()
    for name in COMPILED:
        for owner in compiled_classes(module(name)):
            for method in owner.methods:
                inner = ast.FunctionDef | ast.Lambda | ast.GeneratorExp | ast.Yield
                has_closure = any(isinstance(node, inner) for node in nodes_of(method))
                is_special = method.name.startswith("__") or method.name in _COLD
                if has_closure or is_special or method.decorator_list or method.args.vararg:
                    found.add((owner.lineage[-1], method.name))
    return found


def uncalled(tree: ast.AST) -> list[ast.Attribute]:
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    return [node for node in attributes if node not in called]


@cache
def _passed_around() -> set[str]:
    """Names that are used without being called. A private method needs no wrapper otherwise."""
    return {node.attr for name in COMPILED for node in uncalled(module(name).tree)}


def _c_type(home: Module, type_: str, containers: bool = False) -> str:
    known, outer = home.class_of(type_), type_.split("[")[0]
    if known and known.is_compiled:
        return known.name
    if containers and outer in _CONTAINERS and not type_.endswith(" | None"):
        return outer
    return (_NUMBERS | POINTERS).get(type_, "object")


def _signature(owner: Class, method: ast.FunctionDef) -> list[str]:
    home, scope = owner.home, Scope(owner, method)
    required = len(scope.arguments) - len(method.args.defaults)
    arguments = ["self"]
    for index, (name, type_) in enumerate(scope.arguments.items()):
        c_type = "bytearray" if type_ == "bytearray" else _c_type(home, type_)
        arguments.append(f"{c_type} {name}{'' if index < required else '=*'}")
    variables = []
    for name, type_ in scope.variables.items():
        c_type = _c_type(home, type_, containers=True)
        is_declared = c_type != "object" or type_ in _LARGE_NUMBERS  # or Cython would guess
        if name not in ("self", *scope.arguments) and is_declared and "*" not in c_type:
            variables.append(f"{name}={c_type}")
    result = _c_type(home, home.annotated(method.returns))
    is_private = method.name.startswith("_") and method.name not in _passed_around()
    line = f"{'cdef' if is_private else 'cpdef'} {result} {method.name}({', '.join(arguments)})"
    if result in _NUMBERS.values():
        line += " except? -1"
    return [f"@cython.locals({', '.join(variables)})", line] if variables else [line]


def declarations(home: Module) -> str:
    lines = []
    for owner in compiled_classes(home):
        lines.append(f"cdef class {owner.name}{f'({owner.base.name})' if owner.base else ''}:")
        body = [] if owner.base else ["cdef object __weakref__"]
        for name, type_ in owner.attributes.items():
            c_type = _c_type(home, type_, containers=True)
            body.append(f"cdef {'' if type_ in POINTERS else 'public '}{c_type} {name}")
        for method in owner.methods:
            if (owner.lineage[-1], method.name) not in _python_methods():
                body += _signature(owner, method)
        lines += [f"    {line}" for line in body or ["pass"]]
    text = "\n".join(lines) + "\n"
    head = _PRELUDE
    for name, type_ in POINTERS.items():
        if name in home.text:
            head += _POINTER_TO.format(name=name, type=type_)
    for name, value in home.constants.items():
        if abs(value) >> 31:
            head += _LARGE.format(name=name, value=value)
    for name, known in sorted(home.known_classes.items()):
        if known.is_compiled and known.home is not home and re.search(rf"\b{name}\b", text):
            head += f"from {known.home.name} cimport {name}\n"
    return head + text
