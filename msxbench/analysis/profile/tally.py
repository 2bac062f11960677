"""Adding up the cycles of each instruction, as work or as waiting. This is compiled.

A program waits in `halt`, and in each iteration of a loop that changes neither registers nor
memory. A loop that waits for the V9938 to finish a command is work: that time is not there to be
used. An iteration shows what it was only at its end, so the latest instructions are held back.
"""

from collections.abc import Callable

from msxbench.analysis.kinds import CALL, DJNZ, HALT, PLAIN, REPEAT, TAKE_INTERRUPT, kind_of
from msxbench.analysis.profile.callstack import CallPath, CallStack, CodePlace
from msxbench.hardware.board import Board
from msxbench.hardware.cpu.steps import InstructionObserver, SiteNumbers
from msxbench.hardware.cpu.waiting import is_work
from msxbench.hardware.device import Pointer8, Pointer16
from msxbench.isa import Instruction, decode, effects
from msxbench.msx.ports import VDP_CONTROL

LONGEST_LOOP = 200  # instructions
_HELD = 256  # instructions
_TESTS_OF_BIT_0 = (b"\x1f", b"\x0f", b"\xe6\x01", b"\xcb\x47")
# What an instruction means to a loop that it is in.
_NOTHING, _CLOSES, _CHANGES, _READS_STATUS, _TESTS_BIT_0, _READS_BY_C = 0, 1, 2, 3, 4, 5

FrameWork = dict[CallPath, int]


def _role(instruction: Instruction) -> int:
    form, target = instruction.form, instruction.target
    if form.flow == "jump":
        return _CLOSES if target is not None and target <= instruction.address else _NOTHING
    if instruction.code in _TESTS_OF_BIT_0:
        return _TESTS_BIT_0
    if is_work(instruction) or form.flow == "halt":
        return _CHANGES
    if not effects(form).reads_port:
        return _NOTHING
    if instruction.port() is None:
        return _READS_BY_C
    return _READS_STATUS if instruction.port() == VDP_CONTROL else _NOTHING


class SiteCount:
    """What the counting must know of an instruction, and what it has counted there."""

    def __init__(self, instruction: Instruction, place: CodePlace) -> None:
        form = instruction.form
        self.place = place
        self.kind: int = kind_of(form)
        self.role: int = _role(instruction)
        self.size: int = form.size
        self.cycles: int = form.cycles
        self.cycles_not_taken: int = form.cycles_not_taken
        self.flag = self.flag_value = 0
        if form.condition:
            self.flag, self.flag_value = form.condition
        self.runs = self.work = self.waiting = 0
        # Of a jump back: the number of its last run, and the CPU before that.
        self.last_run = -1
        self.registers = bytearray()


class HeldRun:
    """A run of an instruction that is not added up yet. `times` has the runs that were skipped."""

    def __init__(self, site: SiteCount, path: CallPath) -> None:
        self.site, self.path = site, path
        self.role = self.cycles = self.times = 0
        self.is_waiting = False
        self.earlier: HeldRun = self  # they stand in a ring, and are used again
        self.later: HeldRun = self


class Tally(InstructionObserver):
    """`new_count` makes the `SiteCount` for a site's number. Call `add_up` before reading any."""

    def __init__(
        self,
        board: Board,
        sites: SiteNumbers,
        new_count: Callable[[int], SiteCount],
        stack: CallStack,
    ) -> None:
        super().__init__(board, sites, True)
        self.counts: list[SiteCount] = []  # by site
        self._new_count, self._stack = new_count, stack
        self._has_commands: bool = board.vdp.v9938
        self._b: Pointer8 = board.cpu.view("b")
        self._c: Pointer8 = board.cpu.view("c")
        self._f: Pointer8 = board.cpu.view("f")
        self._sp: Pointer16 = board.cpu.view("sp")
        self._path = stack.top().path
        self._taking = SiteCount(decode(b"\0"), self._path.routine)  # stands for an interrupt
        self._taking.kind, self._taking.role = TAKE_INTERRUPT, _CHANGES
        self._latest = HeldRun(self._taking, self._path)
        ring = [self._latest, *[HeldRun(self._taking, self._path) for _ in range(_HELD - 1)]]
        for index, run in enumerate(ring):
            run.earlier, ring[index - 1].later = ring[index - 1], run
        # Runs are numbered. These are the next to begin, and the next to be added up.
        self._begun = self._added = 0
        self._last_change = 0
        self._start: int = board.cpu.time  # of the latest run
        self._is_taken = False
        self._busy_paths: list[CallPath] = []  # those with work in the frame being added up
        self._frame_ends: list[tuple[int, Callable[[FrameWork], None]]] = []
        self._next_frame_end = -1

    def end_frame(self, finish: Callable[[FrameWork], None]) -> None:
        """`finish` gets the work of the frame that ends now, once that is known."""
        self._frame_ends.append((self._begun, finish))
        self._next_frame_end = self._frame_ends[0][0]
        if len(self._frame_ends) == _HELD:  # nothing runs that would push the last runs out
            self.add_up()

    def add_up(self) -> None:
        """Hold nothing back. Not for use inside a watch's callback."""
        self._end_run(self._count_of(self._next_site()), self._cpu.time)
        for run in self._last_runs(_HELD)[::-1]:
            self._add(run)
        self._finish_frames()

    def _count_of(self, site: int) -> SiteCount:
        while site >= len(self.counts):
            self.counts.append(self._new_count(len(self.counts)))
        return self.counts[site]

    def _last_runs(self, count: int) -> list[HeldRun]:
        """As many of them as are held, the latest first."""
        runs: list[HeldRun] = []
        run = self._latest
        for _ in range(min(count, self._begun - self._added)):
            runs.append(run)
            run = run.earlier
        return runs

    def _instruction(self, site: int, cycle: int) -> None:
        count = self._count_of(site)
        self._end_run(count, cycle)
        self._begin_run(count)

    def _interrupt(self) -> None:
        interrupted = self._count_of(self._next_site())
        self._end_run(interrupted, self._cpu.time)
        self._taking.place = interrupted.place
        self._begin_run(self._taking)

    def _begin_run(self, site: SiteCount) -> None:
        run = self._latest = self._latest.later
        number = self._begun
        if number - self._added == _HELD:
            self._add(run)
        self._begun += 1
        run.site, run.path, run.role = site, self._path, site.role
        run.times, run.is_waiting = 1, False
        if site.kind == DJNZ:
            self._is_taken = self._b[0] != 1
        else:
            self._is_taken = self._f[0] & site.flag == site.flag_value
        if site.role == _CHANGES:
            self._last_change = number
        elif site.role == _READS_BY_C and self._c[0] == VDP_CONTROL:
            run.role = _READS_STATUS
        elif site.role == _CLOSES:
            is_quiet = site.last_run >= max(self._last_change, number - LONGEST_LOOP)
            if is_quiet and self._is_taken and self._has_registers_of(site.registers):
                self._wait(self._last_runs(number - site.last_run))
            site.last_run = number
            self._keep_registers(site.registers, 0)

    def _end_run(self, following: SiteCount, cycle: int) -> None:
        elapsed, self._start = cycle - self._start, cycle
        if self._added == self._begun:  # there is none, and the CPU may have been halted
            self._path.waiting += max(elapsed, 0)
            return
        run = self._latest
        site = run.site
        is_taken = elapsed >= site.cycles if site.kind == REPEAT else self._is_taken
        run.cycles = site.cycles if is_taken else site.cycles_not_taken
        kind = site.kind if is_taken and site.kind >= CALL else PLAIN
        if kind != PLAIN or following.place.has_label:
            sp = self._sp[0] or 0x10000
            self._stack.follow(kind, site.place, site.size, following.place, sp)
            self._path = self._stack.top().path
        if kind == TAKE_INTERRUPT:  # which counts for the handler
            run.cycles, run.path = elapsed, self._path
        gap = elapsed - run.cycles
        if gap > 0 and (site.kind == HALT or not self._put_back_iterations(following, gap)):
            site.waiting += gap
            run.path.waiting += gap

    def _put_back_iterations(self, start: SiteCount, gap: int) -> bool:
        """If the machine has skipped a gap as more iterations like the last, count them."""
        runs: list[HeldRun] = []
        cycles = 0
        for run in self._last_runs(LONGEST_LOOP):
            runs.append(run)
            cycles += run.cycles
            if run.site is start:
                break
        if runs[-1].site is not start or gap % cycles:
            return False
        following = self._path
        for run in runs:
            run.times += gap // cycles
            if run.site.kind == CALL and run.cycles == run.site.cycles:
                following.entries += gap // cycles
            following = run.path
        self._wait(runs)
        return True

    def _wait(self, runs: list[HeldRun]) -> None:
        """These are an iteration that has changed nothing."""
        reads_status = tests_bit_0 = False
        for run in runs:
            reads_status = reads_status or run.role == _READS_STATUS
            tests_bit_0 = tests_bit_0 or run.role == _TESTS_BIT_0
        if not (self._has_commands and reads_status and tests_bit_0):
            for run in runs:
                run.is_waiting = True

    def _add(self, run: HeldRun) -> None:
        """It is the oldest that is held."""
        if self._added == self._next_frame_end:
            self._finish_frames()
        self._added += 1
        site, path, cycles = run.site, run.path, run.cycles * run.times
        site.runs += run.times
        if run.is_waiting:
            site.waiting += cycles
            path.waiting += cycles
            return
        if not path.work_in_frame:
            self._busy_paths.append(path)
        site.work += cycles
        path.work += cycles
        path.work_in_frame += cycles

    def _finish_frames(self) -> None:
        while self._next_frame_end == self._added:
            work = {}
            for path in self._busy_paths:
                work[path], path.work_in_frame = path.work_in_frame, 0
            self._busy_paths.clear()
            _, finish = self._frame_ends.pop(0)
            self._next_frame_end = self._frame_ends[0][0] if self._frame_ends else -1
            finish(work)
