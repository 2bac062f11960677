"""Assembly with the declarations that a C program would have, for tests that need no compiler."""

import copy

from msxbench.datatypes import CField, CType, Declarations
from msxbench.errors import UsageError

INT8, UINT16 = CType("int", 1, signed=True), CType("int", 2)
BOOL, FLOAT = CType("bool", 1), CType("float", 4)
POINTER = CType("pointer", 2, target=INT8)
POINT = CType("struct", 3, fields={"x": CField(0, INT8), "y": CField(1, UINT16)})


class Given(Declarations):
    def __init__(self, declared):
        super().__init__()
        self._declared = declared

    def signature(self, function):
        if function not in self._declared:
            raise UsageError(f"{function} is not declared")
        return self._declared[function]

    def type_of(self, name):
        kind = self._declared.get(name)
        return kind if isinstance(kind, CType) else None


def declaring(program, **declared):
    """Each name has a `CType` or a `Signature`."""
    program = copy.copy(program)
    program.declarations = Given(declared)
    return program
