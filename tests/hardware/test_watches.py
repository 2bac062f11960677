from tests.sources import lines, machine

BANKED = """
        ld a,1
        ld (0x6800),a
        call one
        ld a,2
        ld (0x6800),a
        call two
        jr start
        bank 1, 0x6000
one:    ret
        bank 2, 0x6000
two:    ret
"""


def test_a_watch_on_code_follows_its_bank():
    m = machine(BANKED, "ascii8", model="msx1")
    for name, bank in ("two", 2), ("two", 2), ("one", 1):
        m.run_until(name)
        assert m.places.next_instruction()[:3] == ("cartridge", bank, 0x6000)


def test_watches_see_every_byte_of_a_loop_that_has_a_shortcut():
    m = machine(lines("ld hl,0 | ld de,0xC000 | ld bc,300 | ldir | ld bc,0x6498 | otir | jr start"))
    m.run_frames(10)
    m.run_until("start")
    written, read, sent = [], [], []
    watch = m.board.watch
    with (
        watch.write(lambda address, value: written.append(address)).add("ram", 0xC080, 0x1000),
        watch.read(lambda address, value: read.append(address)).add("bios", 310, 20),
        watch.port_write(0x98, sent.append),
    ):
        m.run_until("start")
    m.run_until("start")
    assert written == list(range(0xC080, 0xC000 + 300))
    assert read == list(range(310, 330))
    assert bytes(sent) == m.memory[300:400]


def test_a_watch_that_returns_true_stops_after_the_instruction():
    m = machine(lines("ld (0xC000),ix | after: | jr start"))
    m.board.watch.write(lambda address, value: True).add("ram", 0xC000)
    assert m.advance(frame=60)
    assert m.registers.pc == m.program.symbols["after"]


def test_removing_one_watch_leaves_another_on_the_same_bytes():
    m = machine(lines("ld (0xC000),a | jr start"))
    first = m.board.watch.write(lambda address, value: False).add("ram", 0xC000, 16)
    m.board.watch.write(lambda address, value: True).add("ram", 0xC000)
    first.remove()
    assert m.advance(frame=60)


def test_a_watch_has_just_the_bytes_that_were_added_and_not_discarded():
    m = machine(lines("di | ld hl,0 | ld de,0xDFF0 | ld bc,32 | ldir | end: | jr start"))
    m.run_until("start")
    written = []
    watch = m.board.watch.write(lambda address, value: written.append(address))
    watch.add("ram", 0xDFFD, 6).add("ram", 0xE005).add("ram", 0xFFFE, 100)
    watch.discard("ram", 0xDFFF, 2)
    m.run_until("end")
    assert written == [0xDFFD, 0xDFFE, 0xE001, 0xE002, 0xE005]
    written.clear()
    watch.set_bank(m.board.chips["ram"][7], b"\0\7".ljust(0x2000, b"\0"))
    m.run_until("end")
    assert written == [0xDFFD, 0xDFFE, 0xE001]
    watch.remove()
    assert set(m.board.slots.marks[0xDFF0:0xE010]) == {m.board.slots.marks[0xD000]}


def test_setting_a_bank_marks_just_its_bytes_wherever_they_are():
    board = machine(lines("nop")).board
    watch, bank = board.watch.read(print), board.chips["ram"][7]
    before = bytes(bank.marks)
    for wanted in [0], [0, 511], [512, 8191], [512, 1023], []:
        watch.set_bank(bank, bytes(at in wanted for at in range(0x2000)))
        assert [at for at in range(0x2000) if bank.marks[at] != before[at]] == wanted
        assert [at for at in range(0x2000) if watch.looks_at(bank, at)] == wanted


def test_a_watch_on_a_port_stops_after_the_access():
    m = machine(lines("di | in a,(0x10) | read: | out (0x11),a | written: | jr start"))
    m.run_until("start")
    m.board.watch.port_read(0x10, lambda value: value == 0xFF)
    m.board.watch.port_write(0x11, lambda value: value == 0xFF)
    for label in "read", "written":
        assert m.board.cpu.run(m.cycles + 1000)
        assert m.registers.pc == m.program.symbols[label]
