"""How a label is carried along. An access is told as "kind offset way/stride"."""

from msxbench.analysis.checks.memory.rations import watch_all
from msxbench.analysis.checks.pointers.origins import origins_of
from msxbench.analysis.checks.pointers.tags import Tag, Way
from msxbench.analysis.checks.pointers.tracker import Tracker
from tests.analysis.checks.running import holds, machine_for

DATA = """pointers: | dw 0,t | odd: | db 0 | dw t | code: | ld hl,t | work: | ret
    ram | t: | ds 16 | other: | ds 16 | kept: | ds 2 | endram"""


class Chase:
    def __init__(self, text, frames=3):
        self.machine = machine = machine_for(f"di | {text} | done: | jr $ || {DATA}")
        uses = origins_of(machine.program).uses
        loads = [
            use for use in uses if use[1].target is None and "(nn)" not in use[1].form.operands
        ]
        sites = {("cartridge", placed.offset): target for placed, _, target in loads}
        self.accesses, self.ends = [], []
        self.tracker = Tracker(machine.system, sites, self.accesses.append, self.ends.append)
        starts = [("cartridge", at - 0x4000) for at in [machine.program.symbols.get("go")] if at]
        watch = machine.board.watch.execute(lambda address: self.tracker.start())
        watch_all(machine.board, watch, [*sites, *starts])
        if "ldir" in text:  # a shortcut would leave only its last byte to be seen
            machine.board.traps.bulk.hold_off()
        machine.advance(frames, picture=False)

    def told(self):
        return [
            f"{one.kind} {one.address - one.tag.target.start} {one.tag.way.name}/{one.tag.stride}"
            + (f" x{one.length}" if one.length else "")
            for one in self.accesses
            if one.tag.target.name == "t"
        ]


def told(text, frames=3):
    return Chase(text, frames).told()


def last(text, frames=3):
    return "".join(told(text, frames)[-1:])


def test_the_label_rides_on_the_high_byte():
    fixed = "read 0 FIXED/1"
    holds(last, {
        "ld hl,t | ld d,h | ld e,l | ld hl,0 | ld a,(de)": fixed,
        "ld hl,t | ld de,0xC000 | ld e,l | ld a,(de)": "",
        "ld hl,t | ld de,other | ld h,0xC0 | ld a,(hl)": "",
        "ld hl,t | ld de,other | in h,(c) | ld a,(hl)": "",
        "ld hl,t | cp h | jr $+2 | ld a,(hl)": fixed,
        "ld de,t | ex de,hl | ld a,(hl)": fixed, "ld de,t | ex de,hl | ld a,(de)": "",
        "ld ix,t | ld (ix+5),a": "write 5 FIXED/1", "ld iy,t | ld a,(iy-1)": "read -1 FIXED/1",
        "ld hl,t | push hl | ld hl,0 | pop bc | ld a,(bc)": fixed,
        "ld hl,t | push hl | pop de | ld de,0xC000 | push de | pop bc | ld a,(bc)": "",
        "ld hl,t | push hl | inc sp | inc sp | push bc | pop de | ld a,(de)": "",
        "ld hl,t | push hl | inc sp | inc sp | call $+3 | pop de | ld a,(de)": "",
        "ld hl,t | push hl | ld hl,0 | ex (sp),hl | ld a,(hl)": fixed,
        "ld hl,t | push de | ex (sp),hl | pop bc | ld a,(bc)": fixed,
        "ld hl,t | push de | ex (sp),hl | ld a,(hl)": "",
        "ld hl,t | push hl | ld hl,1 | add hl,sp | ld d,(hl) | ld e,0 | ld a,(de)": fixed,
        "ld bc,t | ld hl,other | ld de,other | ldi | inc bc | ld a,(bc)": "",
    })  # fmt: skip


def test_the_way_tells_how_the_pointer_has_moved():
    loop = "ld b,3 | again: | {} | djnz again | ld a,(hl)".format
    by_a = "ld a,3 | ld e,a | ld d,0"
    holds(last, {
        "ld hl,t | inc hl | inc l | dec hl | ld a,(hl)": "read 1 FIXED/1",
        f"ld hl,t | {loop('inc hl')}": "read 3 LOOP/1",
        f"ld hl,t | {loop('inc l')}": "read 3 LOOP/1",
        f"ld hl,t | inc hl | {loop('inc hl | inc hl')}": "read 7 LOOP/2",
        f"ld hl,t | ld de,4 | {loop('add hl,de')}": "read 12 LOOP/4",
        f"ld hl,t | ld de,-2 | {loop('add hl,de')}": "read -6 LOOP/2",
        f"ld hl,t | ld de,3 | {loop('inc hl | add hl,de')}": "read 12 LOOP/3",
        f"ld hl,t | {by_a} | {loop('add hl,de')}": "read 9 LOOP/3",
        f"ld hl,t | {loop('ld a,l | add a,5 | ld l,a')}": "read 15 LOOP/5",
        f"ld hl,t | {by_a} | add hl,de | ld a,(hl)": "read 3 INDEX/1",
        f"ld hl,t | {by_a} | or a | sbc hl,de | ld a,(hl)": "read -3 INDEX/1",
        "ld hl,t | ld de,3 | add hl,de | ld a,(hl)": "read 3 FIXED/1",
        "ld hl,t | ld de,3 | ld e,a | ld e,3 | add hl,de | ld a,(hl)": "read 3 INDEX/1",
        "ld hl,t | ld de,3 | ld c,a | add hl,de | ld a,(hl)": "read 3 FIXED/1",
        "ld hl,t | ld de,3 | push de | pop de | add hl,de | ld a,(hl)": "read 3 INDEX/1",
        "ld hl,t | ld de,3 | exx | exx | add hl,de | ld a,(hl)": "read 3 INDEX/1",
        "ld de,t | ld hl,3 | add hl,de | ld a,(hl)": "read 3 FIXED/1",
        "ld de,t | ld hl,3 | add hl,hl | add hl,de | ld a,(hl)": "read 6 INDEX/1",
        "ld de,t | ld hl,0x8003 | or a | sbc hl,de | ld a,(hl)": "",
        "ld de,t | ld hl,t | add hl,de | ld a,(hl)": "",
        f"ld hl,t | {loop('inc hl')} | {by_a} | add hl,de | ld a,(hl)": "read 6 LOOP/1",
        f"ld hl,t | {by_a} | add hl,de | ld de,8 | add hl,de | ld a,(hl)": "read 11 INDEX/1",
        f"ld hl,t | {by_a} | add hl,de | ld de,9 | add hl,de | ld a,(hl)": "",  # another table
        "ld hl,t | ld de,9 | add hl,de | ld a,(hl)": "read 9 FIXED/1",
        f"ld hl,t | ld de,9 | {loop('add hl,de')}": "read 27 LOOP/9",
    })  # fmt: skip


def test_a_high_byte_may_go_through_a():
    use = "ld d,a | ld e,0 | ld a,(de)"
    holds(last, {
        f"ld hl,t | ld a,h | add a,0 | {use}": "read 0 INDEX/1",
        f"ld hl,t | xor a | add a,h | {use}": "read 0 INDEX/1",
        f"xor a | adc a,t>>8 | {use}": "read 0 INDEX/1",
        f"ld hl,t | ld a,h | add a,h | {use}": "", f"ld hl,t | ld a,0x80 | sub h | {use}": "",
        f"ld hl,t | ld a,h | sub 0 | {use}": "read 0 INDEX/1",
    })  # fmt: skip


def test_a_block_is_told_by_its_farthest_byte():
    def first(text):
        return "".join(told(text)[:1])

    holds(first, {
        "ld hl,t | ld de,0xD000 | ld bc,5 | ldir": "read 4 LOOP/1 x5",
        "ld hl,0 | ld de,t | ld bc,0x105 | ldir": "write 260 LOOP/1 x261",
        "ld hl,t+8 | ld de,0xD000 | ld bc,5 | lddr": "read 4 LOOP/1 x5",
        "ld hl,t | ld de,0xC001 | ld bc,5 | ldir": "",  # a fill
        "ld hl,t | ld bc,0x052F | otir": "read 4 LOOP/1 x5",
        "ld hl,t | ld bc,0x002F | otir": "read 255 LOOP/1 x256",
        "ld hl,t | ld bc,5 | cpir": "read 0 LOOP/1", "ld hl,t | ld c,0x2F | outi": "read 0 LOOP/1",
        "ld hl,t | ld a,1 | ld l,a | ld c,0x2F | outi": "read 1 INDEX/1",
        "ld hl,t | ld a,1 | ld l,a | ld bc,0x022F | otir": "read 2 LOOP/1 x2",
        "ld hl,t | ld de,0 | ld bc,5 | call 0x5C": "read 4 LOOP/1 x5",
        "ld hl,0 | ld de,t | ld bc,5 | call 0x59": "write 4 LOOP/1 x5",
    })  # fmt: skip
    copy = "ld hl,t | ld de,0xD000 | ld bc,{} | ldir | ld a,(hl)".format
    assert (last(copy(32)), told(copy(33))) == ("read 32 LOOP/1", ["read 32 LOOP/1 x33"])
    for call in "ld hl,t | ld de,0 | call 0x5C", "ld hl,0 | ld de,t | call 0x59":
        assert len(told(f"ld bc,5 | {call}")) == 1


def test_a_jump_or_a_return_to_a_label_is_told():
    def jumps(text):
        return [(one.kind, one.tag.target.name) for one in Chase(text).accesses]

    holds(jumps, {
        "ld hl,done | jp (hl)": [("jump", "done")],
        "ld hl,done | push hl | ret": [("jump", "done")],
        "ld hl,done | push hl | xor a | ret z": [("jump", "done")],
        "ld hl,done | push hl | xor a | ret nz": [], "ld hl,done | push hl | call work": [],
    })  # fmt: skip


def test_a_pointer_keeps_its_label_in_memory_and_in_a_table():
    use, later = "ld hl,(kept) | ld a,(hl)", "ld hl,0 | nop | {} | go:".format
    fixed = "read 0 FIXED/1"
    holds(last, {
        f"ld hl,t | ld (kept),hl | ld de,other | ld hl,0 | {use}": fixed,
        f"ld hl,t | ld a,h | ld (kept+1),a | xor a | ld (kept),a | {use}": fixed,
        f"ld hl,t | ld (kept),hl | ld a,0xC0 | ld (kept+1),a | {use}": "",
        f"ld hl,t | ld (kept),hl | ld bc,0xC0 | ld (kept+1),bc | {use}": "",
        f"ld hl,t | ld (kept),hl | ld de,kept+1 | ld hl,kept+1 | ldi | {use}": "",
        f"ld hl,t | ld (kept),hl | {later('nop')} | {use}": fixed,
        f"ld hl,t-1 | ld (kept),hl | {later('nop')} | {use}": "read -1 FIXED/1",
        f"ld hl,t+1 | ld (kept),hl | {later('xor a | ld (kept),a')} | {use}": fixed,
        f"ld hl,t | ld (kept),hl | {later('ld a,15 | ld (kept),a')} | {use}": "read 15 FIXED/1",
        f"ld hl,t | ld (kept),hl | {later('ld a,16 | ld (kept),a')} | {use}": "",
        f"ld hl,t | ld (kept),hl | {later('ld a,0xC0')} | ld de,t | ld (kept+1),a | {use}": "",
        "ld hl,t | ld (0x100),hl | ld hl,(0x100) | ld a,(hl)": "",
        "go: | ld hl,(pointers+2) | ld a,(hl)": fixed, "go: | ld hl,(odd+1) | ld a,(hl)": fixed,
        "go: | ld hl,(code+1) | ld a,(hl)": "",
    })  # fmt: skip


def test_a_chase_ends_when_it_is_idle_or_long():
    idle = "ld hl,t | {} ld a,(hl)".format
    assert (last(idle("nop | " * 100)), last(idle("nop | " * 101))) == ("", "")
    assert last(idle("nop | " * 99)) == "read 0 FIXED/1"
    chase = Chase("ld hl,t | ld hl,0")
    assert (chase.ends, chase.tracker.steps, chase.tracker.cut_off) == ([True], 2, set())
    chase = Chase("ld hl,t | again: | ld a,(hl) | jr again")
    assert (chase.ends, chase.tracker.steps) == ([False], 801)
    assert chase.tracker.cut_off == {chase.tracker.began_at} == {("cartridge", 0x11)}
    for renewal in "inc hl | dec hl", "ld a,l | ld l,a":
        assert last(idle(f"{'nop | ' * 60} {renewal} | {'nop | ' * 60}")).startswith("read 0")


def test_a_chase_goes_on_after_an_interrupt_if_the_registers_are_as_they_were():
    def after(wait, handler="nop"):
        mode_2 = "ld hl,0x4100 | ld (0xD0FF),hl | ld a,0xD0 | ld i,a | im 2"
        tick = f"jp over | org 0x4100 | in a,(0x99) | {handler} | ei | reti | over:"
        return last(f"{mode_2} | {tick} | in a,(0x99) | ei | ld hl,t | {wait} | ld a,(hl)", 8)

    holds(after, {
        "halt": "read 0 FIXED/1", ("halt", "inc de"): "", "halt | halt": "",
        "push hl | ld hl,0 | halt | pop hl": "read 0 FIXED/1", "nop | " * 30 + "halt": "",
    })  # fmt: skip


def test_pointers_that_may_yet_be_used_are_known_by_where_they_were_made():
    machine = machine_for(f"di | ld hl,t | ld (kept),hl | ld hl,other | push hl | go: || {DATA}")
    targets = origins_of(machine.program)
    made = {("cartridge", 0x11): targets.target("t"), ("cartridge", 0x17): targets.target("other")}
    tracker = Tracker(machine.system, made, print, bool)
    machine.run_until(0x4011)
    tracker.start()
    machine.run_until("go")
    stored = {0xC021: (Tag(targets.target("t"), ("cartridge", 0x11), Way.FIXED), 0xC000)}
    assert (tracker.still_about(), tracker.in_memory(), tracker.kept) == (set(made), stored, {})
    tracker.forget()
    assert (tracker.still_about(), tracker.kept) == ({("cartridge", 0x11)}, stored)
    assert not tracker.is_chasing and not machine.board.cpu.tracing.is_on


def test_a_paused_chase_is_dropped_when_it_goes_on_or_is_forgotten():
    for end in "forget", "resume", "another":
        machine = machine_for(f"di | go: | nop | jr go || {DATA}")
        machine.run_until("go")
        tracker, watches = Tracker(machine.system, {}, print, bool), machine.board.watch.memory
        before, tag = dict(watches), Tag(origins_of(machine.program).target("t"), ("ram", 1))
        for _ in range(2 if end == "another" else 1):
            tracker.adopt("hl", tag)
            tracker._pause()
        assert (tracker.is_chasing, tracker.still_about()) == (False, {("ram", 1)})
        if end == "forget":
            tracker.forget()
        else:
            machine.advance(cycle=machine.cycles + 30, picture=False)
        assert (tracker.paused, watches, tracker.is_chasing) == (None, before, end != "forget")
