"""FAT12 on its own, against the format's layout and against mtools."""

import subprocess

import pytest

from msxbench import MsxbenchError
from msxbench.disks import names
from msxbench.disks.fat import DIRECTORY, LABEL, ROOT, DiskFull, Entry
from msxbench.disks.folders import image_of_files
from msxbench.disks.sectors import DOUBLE_SIDED, LARGE, SINGLE_SIDED, Sectors, geometry_of
from tests.disks.volumes import LONG, contents, volume_of
from tests.folders import check, refusal


def test_a_file_is_where_the_format_puts_it():
    image = image_of_files({"a.bin": LONG})
    assert image[512:521] == image[2048:2057] == bytes.fromhex("f9ffff 034000 05f0ff")
    # The attributes, 10 reserved bytes, the time, 1 January 1990, cluster 2 and the size.
    fields = bytes.fromhex("20 00000000000000000000 0000 2114 0200 bf0c0000")
    assert image[7 * 512 :][:33] == b"A       BIN" + fields + b"\0"
    parameters = bytes.fromhex("0002 02 0100 02 7000 a005 f9 0300 0900 0200 0000")
    assert image[11:32] == parameters + b"\xc9\0"
    assert (len(image), len(image_of_files({}))) == ((14 + 8) * 512, 14 * 512)
    assert image[14 * 512 :][: len(LONG)] == LONG


def test_a_disk_with_no_boot_sector_is_known_by_its_fat():
    image = image_of_files({"a.bin": LONG}, SINGLE_SIDED).ljust(737_280, b"\0")
    assert contents(volume_of(bytes(512) + image[512:])) == {"A.BIN": LONG}


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ("032000", "has a loop in A.BIN"),
        ("03b02c", "leads A.BIN to cluster 715, which it does not have"),
        ("031000", "leads A.BIN to cluster 1,"),
        ("0370ff", "leads A.BIN to cluster 4087,"),
        ("0380ff", "ends A.BIN before its last byte"),
    ],
)
def test_a_damaged_fat_is_named(links, message):
    image = bytearray(image_of_files({"a.bin": LONG}))
    image[515:518] = bytes.fromhex(links)
    with pytest.raises(MsxbenchError, match=message):
        volume_of(image).read_file("a.bin")


def test_a_disk_holds_713_clusters_and_gets_them_back():
    volume = volume_of(image_of_files({"a": bytes(713 * 1024)}))
    with pytest.raises(DiskFull):
        volume.write_file("b", b"1")
    volume.resize(volume.resize(volume.entry_of("a"), 712 * 1024), 713 * 1024)
    volume.delete(volume.entry_of("a"))
    assert volume.free_clusters() == 713


@pytest.mark.needs("mformat")
@pytest.mark.parametrize("size", [360, 720])
def test_mtools_and_we_read_what_the_other_writes(tmp_path, size):
    def mtools(command, *words):
        return subprocess.check_output([command, "-i", "a.dsk", *words], cwd=tmp_path)

    (tmp_path / "theirs.bin").write_bytes(LONG)
    mtools("mformat", "-C", "-f", str(size), "::")
    mtools("mcopy", "theirs.bin", "::")
    volume = volume_of((tmp_path / "a.dsk").read_bytes())
    assert volume.read_file("theirs.bin") == LONG
    volume.write_file("sub/ours.bin", LONG[::-1])
    (tmp_path / "a.dsk").write_bytes(volume.sectors.whole())
    assert mtools("mtype", "::sub/ours.bin") == LONG[::-1]


def test_names_have_eight_letters_and_three():
    table = {"game.com": b"GAME    COM", "a" * 9 + ".text": b"AAAAAAAATEX", "a*x.*": b"A??????????"}
    check(names.packed, table | {"..": b"..         ", "é": b"\xe9          "})
    check(names.unpacked, {b"ABCDEFGHIJK": "ABCDEFGH.IJK", b"A          ": "A"})
    check(names.is_valid, {b"A          ": True, b" A         ": False, b"A?         ": False})
    table = {(b"a?c", b"Abc"): True, (b"a?c", b"abd"): False, (b"ab", b"AB"): True}
    check(names.matches, table | {(b"ab", b"AC"): False})
    assert names.renamed(b"ABC", b"x?z") == b"XBZ"


def test_a_boot_sector_counts_only_if_it_is_sound():
    def is_taken(field, value):
        stated = LARGE._replace(sectors=4000, cluster_sectors=1)._replace(**{field: value})
        return geometry_of(bytes(11) + stated.pack()) == stated

    sound = {"cluster_sectors": [1, 64], "fats": [1, 2], "root_entries": [1, 4096]}
    sound |= {"fat_sectors": [1, 12], "fat_start": [1], "sectors": [154, 153 + 4084]}
    unsound = {"cluster_sectors": [0, 3], "fats": [0, 3], "root_entries": [0, 4097]}
    unsound |= {"fat_sectors": [0, 13], "fat_start": [0], "sectors": [153, 153 + 4085]}
    for table, expected in (sound, True), (unsound | {"sector_size": [256]}, False):
        check(is_taken, {(field, x): expected for field, values in table.items() for x in values})


def test_without_one_the_size_of_the_image_tells():
    assert [geometry_of(bytes(360 * 1024 + n)) for n in (0, 1)] == [SINGLE_SIDED, DOUBLE_SIDED]
    assert geometry_of(bytes(512) + b"\xfc").sectors == 360
    odd = DOUBLE_SIDED._replace(root_entries=17, fat_sectors=1)
    assert (odd.data_start, odd.clusters) == (1 + 2 + 2, 512 * 8 // 12 - 2)


def test_sectors_are_written_over_an_image_that_stays():
    sectors = Sectors(b"a" * 513)
    sectors.write(511, b"bcd")
    assert (sectors.read(510, 5), sectors.image, sectors.version) == (b"abcd\0", b"a" * 513, 1)
    assert (list(sectors.written), len(sectors.whole())) == ([0, 1], 720 * 512)
    sectors.replace_written(dict(sectors.written))
    assert sectors.version == 1
    for number, data in (-1, bytes(512)), (720, bytes(512)), (0, bytes(511)), (0, "a" * 512):
        with pytest.raises(ValueError, match="a sector that the disk cannot have"):
            sectors.replace_written({number: data})
    sectors.replace_written({0: bytes(512), 719: bytes(512)})
    assert (sectors.read(511, 2), sectors.version) == (b"\0a", 2)
    assert Sectors(bytes(1441 * 512)).count == 1441


def test_a_file_grows_and_shrinks_by_clusters():
    volume = volume_of({"a": LONG, "b": b"b"})
    short = volume.resize(volume.entry_of("a"), 1025)
    assert volume.fat()[3:12] == bytes.fromhex("03f0ff 000000 ff0f00")
    grown = volume.write(short, 4100, b"end")
    assert volume.fat()[3:12] == bytes.fromhex("034000 057000 ffffff")
    assert volume.read(grown, 2047) == LONG[2047:2048] + bytes(4100 - 2048) + b"end"
    assert volume.read(volume.write(grown, 1, b"xy"), 0, 4) == b"\0xy\3"
    assert volume.resize(grown, 0) == volume.entry_of("a") == short._replace(cluster=0, size=0)
    assert (volume.free_clusters(), volume.read_file("b")) == (712, b"b")
    volume.sectors.write(512 + 3, b"\xff\x0f")  # as a program may
    assert volume.free_clusters() == 711


def test_directories_and_paths():
    volume = volume_of({"d/e/f": b"1", "d\\g": b"2", "h": b"3"})
    d, e = volume.entry_of("d").cluster, volume.entry_of("d/e").cluster
    listed = [(names.unpacked(x.name), x.cluster) for x in volume.entries(e)]
    assert listed == [(".", e), ("..", d), ("F", 4)]
    table = {"d/./e\\x": (e, "x"), ("..\\x", e): (d, "x"), ("\\x", e): (ROOT, "x")}
    check(volume.walk, table | {"h/x": (None, "x"), "none/x": (None, "x")})
    assert contents(volume) == {"H": b"3", "D/G": b"2", "D/E/F": b"1"}
    for path in "d", "none", "none/h":
        assert volume.read_file(path) is None
    assert refusal(volume.write_file, "a+/b", b"") == "a file on a disk cannot be called a+/b"
    volume.write_file("h/i", b"4")
    assert (volume.read_file("h/i"), "H" in volume.files()) == (b"4", False)
    volume.store(volume.entry_of("d/e")._replace(cluster=d))
    assert refusal(volume.files) == "the disk is damaged: the directory D/E is a loop"


def test_entries_that_are_deleted_labels_or_past_the_end_are_no_files():
    volume = volume_of(dict.fromkeys("abcde", b""))
    a, b, c, d, _ = volume.entries(ROOT)
    volume.delete(a)
    label = volume.store(b._replace(attributes=LABEL | DIRECTORY))
    volume.store(d._replace(name=bytes(11)))
    assert [volume.entry_at(x.place).exists for x in (a, c, d)] == [False, True, False]
    assert (list(volume.entries(ROOT)), list(volume.entries(ROOT, b.place))) == ([label, c], [c])
    assert (label.is_file, label.is_directory, list(volume.files())) == (False, False, ["C"])
    assert [volume.find(ROOT, names.packed(x)) for x in "*cbe"] == [c, c, None, None]
    assert volume.create(ROOT, b"x          ") == Entry(a.place, b"X          ")
    volume.store(c._replace(name=b"C?         "))
    assert list(volume.files()) == ["X"]


def test_a_subdirectory_grows_but_the_root_does_not():
    volume = volume_of({f"d/{n}": b"" for n in range(30)} | {f"{n}": b"" for n in range(111)})
    assert refusal(volume.write_file, "x", b"") == "the disk's root directory is full"
    assert volume.free_clusters() == 712
    volume.write_file("d/x", b"")
    assert (volume.free_clusters(), len(volume.files())) == (711, 142)
    assert volume.entry_of("d/x").place == (14 + 2) * 512
