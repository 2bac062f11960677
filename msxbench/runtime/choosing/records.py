"""Finding a model by its name, and refusing a record that describes no machine."""

import re
from itertools import combinations

from msxbench.errors import UnknownName, UsageError
from msxbench.hardware.board import DEVICES
from msxbench.hardware.video import CHIPS
from msxbench.msx.models import MODELS, Model

_PLAIN_SIZES = [kilobytes * 1024 for kilobytes in (8, 16, 32, 48, 64)]
_MAPPED_SIZES = [kilobytes * 1024 for kilobytes in (64, 128, 256, 512, 1024, 2048, 4096)]


def model_of(model: str | Model) -> Model:
    if not isinstance(model, Model):
        if model not in MODELS:
            raise UnknownName("model", str(model), MODELS)
        return MODELS[model]
    mistake = _mistake_in_parts(model) or _mistake_in_slots(model)
    if mistake:
        raise UsageError(f"the model {model.name} {mistake}")
    return model


def _mistake_in_parts(model: Model) -> str | None:
    # States and replays know a model only by its name.
    if MODELS.get(model.name, model) != model or not re.fullmatch(r"[a-z0-9_+-]+", model.name):
        return "needs a name of its own, of small letters, digits and the signs _ + -"
    if all(known.generation != model.generation for known in MODELS.values()):
        return f"is of generation {model.generation}, for which there is no BIOS"
    if model.vdp not in CHIPS:
        return f"has an unknown VDP; there are {', '.join(CHIPS)}"
    if not set(model.devices) <= DEVICES.keys():
        return f"has an unknown device; there are {', '.join(DEVICES)}"
    if model.generation > 0 and not (model.has_v9938 and model.sub_rom_slot):
        return "needs a V9938 and a slot for its sub-ROM"
    if model.ram_size not in (_MAPPED_SIZES if model.has_memory_mapper else _PLAIN_SIZES):
        return "needs 8, 16, 32, 48 or 64 KB of RAM, or a memory mapper of 64, 128, ... 4096 KB"
    if model.hz not in (50, 60) or not model.ram_pattern:
        return "needs an hz of 50 or 60, and a ram_pattern of at least one byte"
    return None


def _mistake_in_slots(model: Model) -> str | None:
    for slot in model.own_slots:
        if slot.primary not in range(4) or slot.subslot not in (None, 0, 1, 2, 3):
            return f"has slot {slot}, but slots and subslots are 0 to 3"
    for one, other in combinations(model.own_slots, 2):
        if one.primary == other.primary and (one == other or None in (one.subslot, other.subslot)):
            return f"has parts in slots {one} and {other}, which overlap"
    if model.sub_rom_slot and model.sub_rom_slot.primary == 0:
        return "has its sub-ROM in slot 0, from where the BIOS cannot call it"
    if not model.cartridge_slots:
        return "leaves neither slot 1 nor slot 2 for the cartridge"
    return None
