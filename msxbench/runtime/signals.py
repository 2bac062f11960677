"""Ctrl-C, held back until the CPU is between instructions.

Raised inside a port handler, `KeyboardInterrupt` would lose that one access, and the machine would
go on in a state that no program leads to.
"""

import signal
import threading
from collections.abc import Callable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext

from msxbench.hardware.cpu.processor import Cpu

_AS_USUAL: AbstractContextManager[Sized] = nullcontext(())


def ctrl_c_between_instructions(cpu: Cpu, worthwhile: bool) -> AbstractContextManager[Sized]:
    """Changing the handler costs as much as a frame, so it is only `worthwhile` for several.

    It gives the presses so far, for a loop to look at: one between two runs of the CPU stops none.
    """
    is_ours = (
        worthwhile
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    return _held_back(cpu) if is_ours else _AS_USUAL


@contextmanager
def on_first_ctrl_c(act: Callable[[], object]) -> Iterator[None]:
    """Call `act` in the place of raising `KeyboardInterrupt`. A second press goes through."""

    def handle(*details: object) -> None:
        act()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def _held_back(cpu: Cpu) -> Iterator[Sized]:
    presses: list[int] = []

    def hold() -> None:
        presses.append(signal.SIGINT)
        cpu.stop()

    with on_first_ctrl_c(hold):
        yield presses
    if presses:
        raise KeyboardInterrupt


@contextmanager
def ctrl_c_after_spawning() -> Iterator[None]:
    """Hold Ctrl-C back while processes are started, and keep it from them.

    The terminal sends it to them all, and one that is still importing would print a traceback.
    They inherit the signal mask, where the system has one.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    presses = []
    handler = signal.signal(signal.SIGINT, lambda *details: presses.append(details))
    has_masks = hasattr(signal, "pthread_sigmask")
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]) if has_masks else ()
    try:
        yield
    finally:
        if has_masks:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if presses and callable(handler):
        handler(*presses[0])
