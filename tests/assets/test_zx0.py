"""The packer, against a reader that is written from the format's description."""

import random
import zlib

import pytest

from msxbench.assets import zx0

NOISE = bytes(range(256)) + b"!"  # no two bytes repeat


def blocks_of(packed):
    """Literals as bytes, and copies as their offset (0 for the last one again) and length."""
    data, bits, blocks = iter(packed), [], []

    def bit():
        if not bits:
            bits.extend(map(int, f"{next(data):08b}"))
        return bits.pop(0)

    def number(invert=0):
        value = 1
        while not bit():
            value = 2 * value + (bit() ^ invert)
        return value

    is_new_offset, after_literals = False, False
    while True:
        if is_new_offset:
            high = number(invert=1)
            if high == 256:
                assert not list(data)
                return blocks
            low = next(data)
            bits.insert(0, low & 1)
            blocks.append((high * 128 - (low >> 1), number() + 1))
        elif after_literals:
            blocks.append((0, number()))
        else:
            blocks.append(bytes([next(data) for _ in range(number())]))
        after_literals = isinstance(blocks[-1], bytes)
        is_new_offset = bit()


def unpacked(packed):
    data, offset = bytearray(), 1
    for block in blocks_of(packed):
        if isinstance(block, bytes):
            data += block
        else:
            offset = block[0] or offset
            for _ in range(block[1]):
                data.append(data[-offset])
    return data


def gamma(number):
    return 2 * number.bit_length() - 1


def bits_of(blocks):
    def cost(block):
        if isinstance(block, bytes):
            return 1 + gamma(len(block)) + 8 * len(block)
        offset, length = block
        return 8 + gamma((offset + 127) // 128) + gamma(length - 1) if offset else 1 + gamma(length)

    return sum(map(cost, blocks))


def fewest_bits(data):
    """By trying every block at every byte."""
    best = [{} for _ in range(len(data) + 1)]  # by the last offset, and whether literals end there
    best[0][1, False] = 0

    def offer(end, state, bits):
        best[end][state] = min(best[end].get(state, bits), bits)

    for at in range(len(data)):
        for (offset, after_literals), bits in best[at].items():
            for end in range(at + 1, len(data) + 1):
                if not after_literals:
                    offer(end, (offset, True), bits + bits_of([data[at:end]]))
                elif data[at:end] == data[at - offset : end - offset]:
                    offer(end, (offset, False), bits + bits_of([(0, end - at)]))
        for offset in range(1, at + 1):
            for end in range(at + 2, len(data) + 1):
                if data[at:end] != data[at - offset : end - offset]:
                    break
                offer(end, (offset, False), min(best[at].values()) + bits_of([(offset, end - at)]))
    return min(best[-1].values())


@pytest.mark.parametrize(
    ("data", "expected"),
    [(b"A", "d5 41 55 60"), (b"AAAA", "9d 41 55 56")],  # worked out bit by bit from the format
)
def test_the_format(data, expected):
    assert zx0.compress(data) == bytes.fromhex(expected)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"ABAB", [b"AB", (2, 2)]),
        (b"ABCDABCDxBCD", [b"ABCD", (4, 4), b"x", (0, 3)]),
        (b"ABCDEFGHIxABCyABCDEFGHI", [b"ABCDEFGHIx", (10, 3), b"y", (14, 9)]),
        (NOISE[:128] + NOISE[:9], [NOISE[:128], (128, 9)]),
        (NOISE[:129] + NOISE[:9], [NOISE[:129], (129, 9)]),
        (NOISE[:200] * 3 + b"BA", [NOISE[:200], (200, 400), b"BA"]),
    ],
    ids=range(6),
)
def test_repeats_become_copies(data, expected):
    assert blocks_of(zx0.compress(data)) == expected


def test_short_data_is_packed_within_a_hundredth_of_the_best():
    pick, ours, best = random.Random(2), 0, 0
    for _ in range(40):
        data = bytes(pick.choices(b"ABCD"[: pick.randint(2, 4)], k=pick.randint(2, 24)))
        packed = zx0.compress(data)
        assert unpacked(packed) == data
        ours, best = ours + bits_of(blocks_of(packed)), best + fewest_bits(data)
    assert best <= ours <= best * 1.01


def test_the_search_gives_the_bytes_that_caches_of_its_revision_hold():
    """The checksum is recorded. A change needs another `_REVISION`, or caches would differ."""
    pick = random.Random(3)
    words = [pick.randbytes(pick.choice([1, 2, 3, 5])) for _ in range(9)] + [bytes(128)]
    samples = [b"".join(pick.choices(words, k=120)), bytes(pick.choices(b"AB", k=400))]
    samples.append(bytes(pick.choices(range(9), k=500)))
    samples.append(bytes(pick.choices(range(24), k=900)))
    samples.append(b"".join(NOISE[: 128 + n] + bytes([n]) for n in range(19, -1, -1)) + NOISE)
    packed = [zx0.compress(data) for data in samples]
    assert [unpacked(each) for each in packed] == samples
    assert (zx0._REVISION, zlib.crc32(b"".join(packed))) == (b"1", 3063207637)


@pytest.mark.parametrize(("gap", "is_reached"), [(0, True), (1, False)])
def test_a_copy_reaches_32640_bytes_back(gap, is_reached):
    noise = NOISE[:200]
    assert (len(zx0.compress(noise + bytes(32440 + gap) + noise)) < 300) == is_reached


def test_the_cache_is_used_from_256_bytes_on_unless_it_is_damaged(tmp_path, monkeypatch):
    folder = tmp_path / "new" / "zx0"
    monkeypatch.setattr(zx0, "cache_folder", lambda name: folder)
    monkeypatch.setattr(zx0, "_CACHED_FILES", 1)
    packed, data = zx0.packed.__wrapped__, NOISE[:256]
    packed(data[:255])
    assert not folder.exists()
    expected = packed(data)
    (file,) = folder.iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:-1])
    assert (packed(data), file.read_bytes()) == (expected, whole)
    with monkeypatch.context() as patch:
        patch.setattr(zx0, "compress", None)
        assert packed(data) == expected
    packed(NOISE[:257])
    assert len(list(folder.iterdir())) == 1
