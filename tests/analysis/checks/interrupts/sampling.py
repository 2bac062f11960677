"""One look ahead from the label `go`, which is index 0 of the trace."""

from msxbench.analysis.checks.interrupts.sample import Knowledge, Sample
from msxbench.analysis.checks.interrupts.settings import learn_settings
from msxbench.analysis.checks.interrupts.twin import Twin
from tests.analysis.checks.interrupts.cases import HOOK, RAM
from tests.analysis.checks.running import machine_for, without_files

SPIN = "idle: | jr idle"
# A handler of mode 2 at 4100h, which is quicker to follow than the BIOS's.
OWN = "di | ld hl,tick | ld (0xD0FF),hl | ld a,0xD0 | ld i,a | im 2 | in a,(0x99) | ei"
SAVING = "push af | push hl | in a,(0x99) | {} | pop hl | pop af | ei | reti".format
CLEAR = "ld hl,count | ld de,count+1 | ld bc,72 | ld (hl),0 | ldir"


def at_go(main, tick="ret", setup="", start=HOOK, more="", **options):
    """`count` is at C000h, `shown` at C002h, `flag` at C004h, `ticks` at C005h, `x` at C006h."""
    text = f"{start} | {setup} | nop | go: | {main} | {SPIN} | tick: | {tick} | {RAM} | {more}"
    machine = machine_for(text, **options)
    machine.run_until("go")
    return machine


def twin_of(machine):
    twin = Twin(machine.system)
    twin.load(machine.system.save())
    return twin


def sample_of(main, tick="ret", setup="", was_waiting=False, **options):
    machine = at_go(main, tick, setup, **options)
    sample = Sample(Twin(machine.system), Knowledge(), machine.system.save(), None, was_waiting)
    learn_settings(sample)
    return sample


def own_sample(main, tick, setup="", **options):
    return sample_of(main, SAVING(tick), setup, start=f"{CLEAR} | {OWN}", **options)


def text_at(sample, where):
    return sample.places.span_at(where).text.strip()


def told(find, sample):
    """The line, the message and the notes of each mistake."""
    return [
        (text_at(sample, one.where), one.message, *without_files(one.notes)) for one in find(sample)
    ]


def lines_of(find, sample):
    return [text_at(sample, mistake.where) for mistake in find(sample)]
