"""The source that Cython is given. It means the same and keeps its lines, so tracebacks are right.

Constants become numbers, and what Cython does slowly or refuses is spelled in another way.
"""

import ast
from typing import NamedTuple

from tools.compiling.declarations import POINTERS, compiled_classes, uncalled
from tools.compiling.sources import Class, Module, Scope, nodes_of


class Edit(NamedTuple):
    line: int
    start: int
    stop: int
    reach: tuple[int, int]  # where its expression ends: of two at one place, the outer comes first
    text: str


def _end(node: ast.AST) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


def _replace(node: ast.AST, text: str) -> list[Edit]:
    return [Edit(node.lineno, node.col_offset, node.end_col_offset, _end(node), text)]


def _insert(line: int, column: int, text: str) -> list[Edit]:
    return [Edit(line, column, column, (line + 1000, 0), text)]


def _wrap(node: ast.expr, function: str) -> list[Edit]:
    opening = Edit(node.lineno, node.col_offset, node.col_offset, _end(node), f"{function}(")
    return [opening, *_insert(*_end(node), ")")]


def _bounds(node: ast.expr) -> list[ast.expr]:
    """The three parts of `whole[start:stop]`, if it is just that."""
    match node:
        case ast.Subscript(whole, ast.Slice(start, stop, None)) if start and stop:
            return [whole, start, stop]
    return []


def _as_call(statement: ast.AST, function: str, parts: list[ast.expr]) -> list[Edit]:
    """Make something of one line into a call that has these parts of it as arguments."""
    line = statement.lineno
    starts = [statement.col_offset, *(part.end_col_offset for part in parts)]
    stops = [*(part.col_offset for part in parts), statement.end_col_offset]
    texts = [f"{function}(", *[", "] * (len(parts) - 1), ")"]
    gaps = zip(starts, stops, texts, strict=True)
    return [Edit(line, start, stop, (line + 1000, 0), text) for start, stop, text in gaps]


def _closure_edits(closure: ast.FunctionDef, arguments: list[ast.arg]) -> list[Edit]:
    numbers = [a.arg for a in arguments if ast.unparse(a.annotation) == "int"]
    edits = []
    for node in nodes_of(closure):
        match node:
            case ast.BinOp(ast.Name(name) as left, ast.BitAnd()) if name in numbers:
                edits += _wrap(left, "as_number")
    return edits


def _call_edits(call: ast.Call) -> list[Edit]:
    match call:
        case ast.Call(ast.Name("bytes"), [part]) if _bounds(part):
            return _as_call(call, "bytes_of", _bounds(part))
        case ast.Call(ast.Attribute(whole, "startswith"), [part]) if _bounds(part):
            return _as_call(call, "starts_with_slice", [whole, *_bounds(part)])
        case ast.Call(ast.Attribute(whole, "startswith"), [part, start]):
            return _as_call(call, "starts_with_at", [whole, part, start])
    return []


def _function_edits(home: Module, function: ast.FunctionDef) -> list[Edit]:
    constants, edits, copies = home.constants, [], set()
    for node in ast.walk(function):
        match node:
            case ast.Name(name) if name in constants:
                is_large = abs(constants[name]) >> 31
                edits += _replace(node, f"large_{name}()" if is_large else f"({constants[name]})")
            case ast.AnnAssign(_, ast.Name(name), value) if name in POINTERS:
                edits += _wrap(value, f"to_{name}")
            case ast.FunctionDef() if node is not function:  # a closure has no declaration
                edits += _closure_edits(node, node.args.args)
            case ast.Assign([target], value) if _bounds(target) and node.lineno == node.end_lineno:
                copies.add(target)
                if _bounds(value):
                    edits += _as_call(node, "copy_slice", _bounds(target) + _bounds(value))
                else:
                    edits += _wrap(value, "")  # it may be a tuple without brackets
                    edits += _as_call(node, "set_slice", [*_bounds(target), value])
            case ast.Call() if node.lineno == node.end_lineno:
                edits += _call_edits(node)
            case ast.Subscript(value, ast.Slice(), ast.Store() | ast.Del()) if node not in copies:
                edits += _wrap(value, "untyped")  # or only a bytearray could go into a bytearray
    return edits


def _operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.Compare(
            left, [ast.Eq() | ast.NotEq() | ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_], rest
        ):
            return [left, *rest]
        case ast.AugAssign(_, _, value):
            return [value]
    return []


def _method_edits(owner: Class, method: ast.FunctionDef) -> list[Edit]:
    edits, scope = _function_edits(owner.home, method), Scope(owner, method)
    if method.name == "__call__":  # it has no declaration either
        edits += _closure_edits(method, method.args.args[1:])
    for node in nodes_of(method):
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super")) as parent) as function):
                edits += _replace(parent, owner.base.name)  # a C function has no `super`
                edits += _insert(function.end_lineno, function.end_col_offset + 1, "self, ")
        operands = _operands(node)
        if all(scope.type_of(operand) == "int" for operand in operands):
            for operand in operands:  # Cython cannot tell that a list or a record holds numbers
                if isinstance(operand, ast.Subscript | ast.Attribute):
                    edits += _wrap(operand, "as_number")
    methods = {each.name for base in owner.lineage for each in base.methods}
    for node in uncalled(method):  # Cython cannot bind a C method from another module
        if node.attr in methods and ast.unparse(node.value) == "self":
            edits += _wrap(node.value, "untyped")
    return edits


def _class_edits(owner: Class) -> list[Edit]:
    edits = []
    if owner.is_generic:  # an extension type cannot have `Generic` as its base
        edits += _replace(owner.node.bases[0], "object")
        subscript = "; __class_getitem__ = classmethod(type(list[int]))"
        edits += _insert(*_end(owner.node.body[0]), subscript)
    for node in owner.node.body:
        if isinstance(node, ast.AnnAssign) and node.value is None:
            edits += _replace(node, "pass")  # it is in the .pxd
        elif isinstance(node, ast.FunctionDef):
            edits += _method_edits(owner, node)
    return edits


def source(home: Module) -> str:
    edits = []
    for node in home.tree.body:
        if isinstance(node, ast.FunctionDef):
            edits += _function_edits(home, node)
    for owner in compiled_classes(home):
        edits += _class_edits(owner)
    lines = home.text.encode().split(b"\n")
    # From right to left, so that the columns of the rest stay true.
    edits.sort(key=lambda edit: (-edit.start, -edit.stop, edit.reach))
    for line, start, stop, _, text in edits:
        lines[line - 1] = lines[line - 1][:start] + text.encode() + lines[line - 1][stop:]
    return b"\n".join(lines).decode()
