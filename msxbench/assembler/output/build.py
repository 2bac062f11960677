"""The result of a build: images, a program with its source map, and diagnostics."""

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from msxbench.assembler.output.diagnostics import diagnostics_of
from msxbench.assembler.output.sourcemap import SourceMap
from msxbench.assembler.output.wrapping import wrap
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Image
from msxbench.errors import Diagnostic
from msxbench.msx.cartridge import header_offset
from msxbench.program import Program

T = TypeVar("T")


class Build(NamedTuple):
    """What the assembler made of a source, whether or not it has errors.

    `outputs` has the bytes of every image; `image` is the one that the program is made of.
    A build that has failed has no bytes, but its program keeps the symbols, labels and lines.
    """

    program: Program
    image: Image
    outputs: dict[Image, bytes]
    assembly: Assembly
    diagnostics: list[Diagnostic]

    @property
    def has_failed(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)


@contextmanager
def room_to_work() -> Iterator[None]:
    """A build makes many small objects and frees none, so collecting would cost a third more."""
    collecting, depth = gc.isenabled(), sys.getrecursionlimit()
    gc.disable()
    sys.setrecursionlimit(max(depth, 5000))
    try:
        yield
    finally:
        sys.setrecursionlimit(depth)
        if collecting:
            gc.enable()


class _Lazy(Sequence[T]):
    """A list that is made when it is first looked at: a build that is only run needs no map."""

    def __init__(self, make: Callable[[], Iterator[T]]) -> None:
        self._make = make

    @cached_property
    def _items(self) -> list[T]:
        with room_to_work():
            return list(self._make())

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._items,)


def build_of(asm: Assembly, wrapping: str = "raw") -> Build:
    """The images, program and diagnostics of the last pass. Call it once: it wraps the image."""
    with room_to_work():
        images, stream = asm.emitter.images.values(), asm.emitter.stream
        if asm.reports.errors:
            image = max(images, key=lambda image: len(image.pieces))
            outputs = {image: b""}
        else:
            outputs = {image: image.compose(stream) for image in images}
            image = _main_image(outputs)
            outputs[image] = wrap(asm, image, outputs[image], wrapping)
        diagnostics, source_map = diagnostics_of(asm), SourceMap(asm, image)
        values = asm.symbols.values
        shown = zip(map(asm.symbols.shown, values), values.values(), strict=True)
        program = Program(
            outputs[image],
            name=asm.settings.source.stem,
            symbols={name: value for name, value in shown if name and isinstance(value, int)},
            labels=_Lazy(source_map.labels),
            placed=_Lazy(source_map.placed),
            files=list(asm.sources.contents),
            sources={str(body.path): body.lines for body in asm.bodies.values()},
            warnings=[each for each in diagnostics if each.severity != "error"],
            mapper=asm.mapper,
        )
        return Build(program, image, outputs, asm, diagnostics)


def _main_image(outputs: dict[Image, bytes]) -> Image:
    """Of the files that a source names, the cartridge or else the largest."""

    def merit(image: Image) -> tuple[bool, bool, bool, int]:
        data = outputs[image]
        return bool(data), bool(image.name), header_offset(data) is not None, len(data)

    return max((image for image in outputs if not image.text), key=merit)
