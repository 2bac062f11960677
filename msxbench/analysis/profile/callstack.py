"""Which routine runs each instruction, and through which others it was reached. This is compiled.

It keeps to the rule of `runtime.backtrace`. So that a profile can share out the time, a routine
that is jumped to or fallen into is a frame too.
"""

from collections.abc import Callable

from msxbench.analysis.kinds import (
    CALL,
    INDIRECT_JUMP,
    JUMP,
    PLAIN,
    RETURN,
    SAVE_SP,
    TAKE_INTERRUPT,
)

DEEPEST = 4096  # frames; a program that never returns from its calls loses the oldest
LONGEST_PATH = 64
ROUTINE_REACH = 256  # bytes after its start in which code is taken to belong to a routine
CALL_REACH = 8  # bytes before a call in which code is taken to be the caller's
STACK_REACH = 1024  # bytes; an SP that is loaded further down than this is another stack
MOVED_RETURN_DEPTH = 15  # frames that are searched for a return address that was moved on
_NO_RETURN = -1  # the return address of a routine that was not called


class CodePlace:
    """A location that has run, with what `Routines` knows about it."""

    def __init__(self, chip: str, address: int) -> None:
        self.chip, self.address = chip, address
        self.is_firmware: bool = chip in ("bios", "subrom")
        self.has_label = False
        self.has_source = False
        self.begins = False  # a routine begins here however it is reached
        self.begins_after_jump = False


class CallPath:
    """A routine as reached through a chain of others. An interrupt starts a chain of its own."""

    def __init__(self, parent: "CallPath | None", routine: CodePlace) -> None:
        self.parent, self.routine = parent, routine
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: dict[CodePlace, CallPath] = {}
        self.entries = self.work = self.waiting = 0
        self.work_in_frame = 0


class Activation:
    """A routine under way. `origin` is the instruction that led to it, or that it interrupted."""

    def __init__(self, path: CallPath, origin: CodePlace, sp: int, return_address: int) -> None:
        self.path, self.routine, self.origin = path, path.routine, origin
        self.sp, self.return_address = sp, return_address
        self.saved_sp = False  # then SP may go anywhere, and come back


class CallStack:
    """It knows no calls from before it was made. `around` gives the routine that a place is in."""

    def __init__(self, here: CodePlace, sp: int, around: Callable[[CodePlace], CodePlace]) -> None:
        self._around = around
        self._root = CallPath(None, CodePlace("empty", 0))
        self.paths: list[CallPath] = []  # each after its parent
        self.frames: list[Activation] = []  # the innermost last
        self._restart(around(here), sp)

    def top(self) -> Activation:
        return self.frames[-1]

    def follow(self, kind: int, origin: CodePlace, size: int, target: CodePlace, sp: int) -> None:
        """An instruction has led to `target` and left this SP. One that is `PLAIN` matters only
        if there is a label there.
        """
        top = self.top()
        if kind == CALL:
            self._call(origin, size, target, sp)
        elif kind == TAKE_INTERRUPT:
            self._push(self._root, target, origin, sp, origin.address)
        elif kind == JUMP:
            self._jump(origin, target, sp, False)
        elif kind == INDIRECT_JUMP:
            if not self._return_to(target.address, sp):
                self._jump(origin, target, sp, True)
        else:
            if kind == RETURN:
                self._return(origin, target, sp)
            elif kind == SAVE_SP:
                top.saved_sp = True
            elif kind != PLAIN and not top.saved_sp:
                self._load_sp(sp)
            # Outside all calls, any label will do: a main loop is seldom called. And a routine
            # whose last instruction is a call runs on into the next one.
            if target.begins or (target.has_label and len(self.frames) == 1):
                self._enter(origin, target, sp)

    def _path(self, parent: CallPath, routine: CodePlace) -> CallPath:
        path = parent.children.get(routine)
        if path is not None:
            return path
        if parent.routine is routine:  # recursion makes no new path
            return parent
        if parent.depth == LONGEST_PATH and parent.parent:
            return self._path(parent.parent, routine)
        self.paths.append(CallPath(parent, routine))
        parent.children[routine] = self.paths[-1]
        return self.paths[-1]

    def _push(
        self, parent: CallPath, routine: CodePlace, origin: CodePlace, sp: int, back: int
    ) -> None:
        path = self._path(parent, routine)
        path.entries += 1
        self.frames.append(Activation(path, origin, sp, back))
        if len(self.frames) > 2 * DEEPEST:
            del self.frames[1:-DEEPEST]

    def _restart(self, routine: CodePlace, sp: int) -> None:
        self.frames.clear()
        self._push(self._root, routine, routine, sp, _NO_RETURN)

    def _call(self, origin: CodePlace, size: int, target: CodePlace, sp: int) -> None:
        if not target.begins:
            target.begins_after_jump = True
            # What is called once is a routine when it is fallen into as well, with a label or not.
            if target.chip in ("cartridge", "ram"):
                target.begins = target.has_label = True
        self._drop_abandoned(sp + 2, origin.address)
        self._push(self.top().path, target, origin, sp, origin.address + size)

    def _return_to(self, address: int, sp: int) -> bool:
        """End the routine that should come back to this address, if its word is off the stack."""
        for depth in range(len(self.frames) - 1, 0, -1):
            frame = self.frames[depth]
            if frame.sp >= sp:
                break
            if frame.return_address == address:
                while len(self.frames) > depth:
                    self.frames.pop()
                return True
        return False

    def _return(self, origin: CodePlace, target: CodePlace, sp: int) -> None:
        if self._return_to(target.address, sp):
            return
        frames, bottom = self.frames, self.frames[0]
        innermost = [frame.sp for frame in frames[-MOVED_RETURN_DEPTH:]]
        if sp - 2 in innermost and not target.begins and bottom.sp != sp - 2:
            # The return address was moved on, as by a routine with its data after the call.
            while self.top().sp != sp - 2:
                frames.pop()
            while self.top().sp == sp - 2:
                frames.pop()
        elif bottom.sp < sp and self.top().sp < sp:
            self._restart(self._around(target), sp)
        else:
            self._jump(origin, target, sp, True)

    def _jump(self, origin: CodePlace, target: CodePlace, sp: int, is_indirect: bool) -> None:
        was_popped = self.top().sp < sp
        if target.chip != origin.chip:
            begins = True
        elif origin.is_firmware:
            begins = False  # an entry and the code that it jumps to are one routine
        elif target.begins_after_jump or (target.has_label and len(self.frames) == 1):
            begins = True
        else:
            begins = is_indirect and not was_popped and (target.has_label or not target.has_source)
        if begins:
            self._enter(origin, target, sp)
        else:
            self._drop_abandoned(sp, _NO_RETURN if is_indirect else target.address)

    def _drop_abandoned(self, sp: int, address: int) -> None:
        """End the routines whose return address is gone, unless the code at `address` is theirs."""
        while len(self.frames) > 1:
            top = self.top()
            if top.sp >= sp or top.saved_sp:
                break
            start = top.routine.address
            is_in_caller = start < top.origin.address <= address + CALL_REACH
            if start <= address < start + ROUTINE_REACH and not is_in_caller:
                break
            self.frames.pop()

    def _enter(self, origin: CodePlace, routine: CodePlace, sp: int) -> None:
        """A routine is reached with no call. It counts as called by the one that it came from."""
        if self.top().routine is routine:
            return
        self._drop_abandoned(sp, _NO_RETURN)
        for depth in range(len(self.frames) - 1, -1, -1):
            frame = self.frames[depth]
            if frame.routine is routine:  # a loop through several routines
                del self.frames[depth + 1 :]
                return
            if frame.return_address != _NO_RETURN:
                break
        if len(self.frames) == 1 and self.top().sp <= sp:
            self._restart(routine, sp)
        else:
            self._push(self.top().path, routine, origin, sp, _NO_RETURN)

    def _load_sp(self, sp: int) -> None:
        top, bottom = self.top(), self.frames[0]
        if bottom.sp <= sp or sp < top.sp - STACK_REACH or top is bottom:
            self._restart(top.routine, sp)
            top = self.top()
            top.path.entries -= 1  # it is still the same run
        while self.top().sp < sp:
            self.frames.pop()
