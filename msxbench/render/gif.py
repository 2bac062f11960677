"""Animated GIFs at the speed of the machine, written as they are made."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from msxbench.files import replacing
from msxbench.msx.timing import CPU_HZ, FRAME_CYCLES

Picture = NDArray[np.uint8]

# Browsers slow down any picture that is meant to show for less than this.
_STEP_MS = 20
_MAX_STEPS = 65535 * 10 // _STEP_MS


class _Animation:
    def __init__(self, stream: BinaryIO, size: tuple[int, int]) -> None:
        self._stream = stream
        self._size = size
        self._cycles = 0
        self._steps = 0
        self._last: Picture | None = None
        # A picture is written once it is known how long it shows.
        self._waiting = (Image.new("P", size), (0, 0))
        self._waiting_since = 0
        header, _ = GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})
        stream.writelines(header)

    def add(self, picture: Picture, cycles: int) -> None:
        picture = picture[: self._size[1], : self._size[0]]  # a reload may change the model
        self._cycles += cycles
        steps = max(round(self._cycles * 1000 / CPU_HZ / _STEP_MS), 1)
        if steps == self._steps:
            return  # at 60 Hz, one frame in six has no time to show
        is_overdue = self._steps - self._waiting_since >= _MAX_STEPS
        if self._last is None or self._last.shape != picture.shape or is_overdue:
            self._show(picture, whole=True)
        elif not np.array_equal(picture, self._last):
            self._show(picture, whole=False)
        self._steps = steps

    def _show(self, picture: Picture, whole: bool) -> None:
        """Write what was waiting; the part of `picture` that differs from it waits next."""
        if self._last is not None:
            self._write_waiting()
        height, width, _ = picture.shape
        across, down = self._size[0] // width, self._size[1] // height
        left, top = (self._size[0] - width * across) // 2, (self._size[1] - height * down) // 2
        if whole:
            canvas = Image.new("RGB", self._size)
            canvas.paste(Image.fromarray(picture.repeat(down, 0).repeat(across, 1)), (left, top))
            self._waiting = (_indexed(canvas), (0, 0))
        else:
            changed = (picture != self._last).reshape(height, -1)
            rows, columns = changed.any(1).nonzero()[0], changed.any(0).nonzero()[0] // 3
            part = Image.fromarray(picture[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
            corner = left + int(columns[0]) * across, top + int(rows[0]) * down
            self._waiting = _indexed(part).resize((part.width * across, part.height * down)), corner
        self._last, self._waiting_since = picture.copy(), self._steps

    def _write_waiting(self) -> None:
        duration = (self._steps - self._waiting_since) * _STEP_MS
        chunks = GifImagePlugin.getdata(
            *self._waiting, duration=duration, disposal=1, include_color_table=True
        )
        self._stream.writelines(chunks)
        chunks.clear()  # Pillow keeps the list in a class, which only the collector frees

    def finish(self) -> None:
        self._write_waiting()
        self._stream.write(b";")


def _indexed(image: Image.Image) -> Image.Image:
    """With a palette of its own colours, which is exact when there are at most 256."""
    words = image.convert("RGBA")  # four bytes to a pixel, which numpy compares as one number
    counted = words.getcolors(256)
    if not counted:
        return image.quantize(256, dither=Image.Dither.NONE)
    # `quantize` does not promise to keep the colours, even when there is room for all of them.
    palette = np.unique(np.array([color for _, color in counted], np.uint8).view(np.uint32))
    indices = palette.searchsorted(np.frombuffer(words.tobytes(), np.uint32))
    indexed = Image.frombytes("P", image.size, indices.astype(np.uint8).tobytes())
    indexed.putpalette(palette.view(np.uint8).reshape(-1, 4)[:, :3].tobytes())
    return indexed


@contextmanager
def gif_writer(
    path: str | os.PathLike[str], hz: int = 60, v9938: bool = False
) -> Iterator[Callable[[Picture], None]]:
    """A function that adds one frame's picture to the file, which appears when the block ends."""
    size = (512, 424) if v9938 else (256, 192)  # holds every screen mode, since that can change
    with replacing(path) as stream:
        animation = _Animation(stream, size)
        yield lambda picture: animation.add(picture, FRAME_CYCLES[hz])
        animation.finish()
