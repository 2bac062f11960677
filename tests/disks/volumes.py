"""Disks for tests."""

from msxbench.disks.fat import Volume
from msxbench.disks.folders import image_of_files
from msxbench.disks.sectors import Sectors

LONG = bytes(range(251)) * 13  # in four clusters


def volume_of(source):
    """From an image, or from files by their paths."""
    return Volume(Sectors(image_of_files(source) if isinstance(source, dict) else bytes(source)))


def contents(volume):
    return {path: volume.read(entry) for path, entry in volume.files().items()}
