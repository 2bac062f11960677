"""The files that a run writes as it goes, with or without a window."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msxbench.files import unused_path
from msxbench.machine import Machine
from msxbench.runtime.signals import on_first_ctrl_c

if TYPE_CHECKING:
    from msxbench.render.audio import Samples
    from msxbench.render.gif import Picture


class Capture(NamedTuple):
    """Where each frame's picture and sound go, if anywhere."""

    picture: "Callable[[Picture], None] | None" = None
    sound: "Callable[[Samples], None] | None" = None


@contextmanager
def capturing(machine: Machine, gif: str | None, wav: str | None) -> Iterator[Capture]:
    """The files take the place of any old ones only if the block ends without an error."""
    with ExitStack() as files:
        picture = sound = None
        # Imported here, since a run that draws and hears nothing starts faster without numpy.
        if gif:
            from msxbench.render.gif import gif_writer

            writer = gif_writer(gif, machine.hz, machine.board.vdp.v9938)
            picture = files.enter_context(writer)
        if wav:
            from msxbench.render.audio import wav_writer

            sound = files.enter_context(wav_writer(wav))
        yield Capture(picture, sound)


@contextmanager
def ctrl_c_as_request() -> Iterator[threading.Event]:
    """Let the first Ctrl-C end a run after its frame, so that its files are whole."""
    pressed = threading.Event()
    with on_first_ctrl_c(pressed.set):
        yield pressed


def screenshot_path(machine: Machine) -> Path:
    """A name in the current folder that is not taken."""
    return unused_path(Path(f"{Path(machine.program.name).stem}.png"))


def run_unseen(
    machine: Machine, last: int, capture: Capture, stop: threading.Event, to_exit: bool = False
) -> None:
    """Run to frame `last` as fast as can be; with `to_exit`, no further than a DOS program."""
    sound = machine.listen() if capture.sound else None
    stride = 30 if capture.sound else 600  # frames between two looks at the sound and at `stop`
    if capture.picture or (to_exit and machine.system.drive):
        stride = 1
    while machine.frame < last and not stop.is_set():
        until = min(machine.frame + stride, last)
        while machine.advance(until, picture=until == last or bool(capture.picture)):
            pass
        if capture.picture:
            capture.picture(machine.screen())
        if sound and capture.sound:
            capture.sound(sound.take())
        if to_exit and machine.exit_code is not None:
            last = min(last, machine.frame + 1)  # so that the last of its text is in the picture
