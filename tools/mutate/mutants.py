"""The small mistakes that can be made in a module's functions."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SWAPS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}


class Mutant(NamedTuple):
    path: Path
    function: str
    statement: ast.stmt
    node: ast.expr | ast.stmt
    replacement: str

    def source(self, original: bytes) -> bytes:
        node, lines = self.node, original.splitlines(keepends=True)
        line = lines[node.lineno - 1]
        if isinstance(node, ast.Expr):  # the call is skipped, but its names stay in the closure
            new = f"0 and {ast.unparse(node)}"
        elif isinstance(node, ast.stmt):
            new = self.replacement
        else:
            new = f"({self.replacement})"
        lines[node.lineno - 1] = (
            line[: node.col_offset] + new.encode() + line[node.end_col_offset :]
        )
        return b"".join(lines)

    def key(self, original: bytes) -> str:
        """Tells it from the others, also after its function has moved."""
        line = original.splitlines()[self.node.lineno - 1].decode()
        column = self.node.col_offset - (len(line) - len(line.lstrip()))
        return f"{self.path.name} {self.function} {line.strip()} {column} {self.replacement}"

    def __str__(self) -> str:
        place = f"{self.node.lineno}:{self.node.col_offset + 1}"
        return f"{place}  {ast.unparse(self.node)}  ->  {self.replacement}"


def replacement_for(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.BinOp(left, op, right) if type(op) in SWAPS:
            return ast.BinOp(left, SWAPS[type(op)](), right)
        case ast.BoolOp(op, values):
            return ast.BoolOp(SWAPS[type(op)](), values)
        case ast.Compare(left, [op, *ops], others) if type(op) in SWAPS:
            return ast.Compare(left, [SWAPS[type(op)](), *ops], others)
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Constant(bool(value)):
            return ast.Constant(not value)
        case ast.Constant(int(value)):
            return ast.Constant(value + 1)
        case ast.Expr(ast.Call()) | ast.AugAssign():
            return ast.Pass()
    return None


def running_code(
    node: ast.AST, function: str = "", statement: ast.stmt | None = None
) -> Iterator[tuple[str, ast.stmt, ast.AST]]:
    """All that is in the bodies of functions, but for type annotations."""
    for child in ast.iter_child_nodes(node):
        if isinstance(node, ast.FunctionDef):
            function = node.name if child in node.body else ""
        if child is not getattr(node, "annotation", None):
            within = child if isinstance(child, ast.stmt) else statement
            if function:
                yield function, within, child
            yield from running_code(child, function, within)


def mutants_of(path: Path) -> Iterator[Mutant]:
    original = path.read_bytes()
    for function, statement, node in running_code(ast.parse(original)):
        replacement = replacement_for(node)
        if replacement and isinstance(node, ast.expr | ast.stmt) and node.lineno == node.end_lineno:
            mutant = Mutant(path, function, statement, node, ast.unparse(replacement))
            if not _breaks_an_f_string(mutant, original):
                yield mutant


def _breaks_an_f_string(mutant: Mutant, original: bytes) -> bool:
    """Before Python 3.12, its own kind of quote cannot stand inside one."""
    line = original.splitlines()[mutant.node.lineno - 1]
    if "'" in mutant.replacement and re.search(rb"f['\"]", line):
        try:
            ast.parse(mutant.source(original))
        except SyntaxError:
            return True
    return False
