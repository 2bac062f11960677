"""Setting a machine up for another build of its program: that of a state, or of a replay."""

import copy
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from msxbench.errors import MsxbenchError
from msxbench.files import digest
from msxbench.msx.models import MODELS
from msxbench.program import Program
from msxbench.project.project_file import SOURCE_SUFFIXES
from msxbench.runtime.boot.firmware import Firmware
from msxbench.runtime.boot.media import medium_of
from msxbench.runtime.choosing.choices import MachineOptions, choose
from msxbench.runtime.stored.carried import is_bundled, unpack_firmware, unpack_program
from msxbench.runtime.stored.migrations import assemble_again, version_1_build
from msxbench.runtime.stored.released import released_game
from msxbench.runtime.system import Setup


def _stem(name: object) -> str:
    return PurePath(str(name)).stem.casefold()


def is_same_program(ours: Program, theirs: Program) -> bool:
    """Whether they are builds of one program: they have its name, and half their labels agree."""
    if _stem(ours.name) != _stem(theirs.name):
        return False
    if is_bundled(ours) and is_bundled(theirs):
        return True
    our_labels, their_labels = _own_labels(ours), _own_labels(theirs)
    if not (our_labels and their_labels):
        return ours.name != "program"  # which is what any bytes are called
    return 2 * len(our_labels & their_labels) >= min(len(our_labels), len(their_labels))


def _own_labels(program: Program) -> set[str]:
    """Without the library's, which any two programs may share."""
    return {
        label.name
        for label in program.labels
        if not label.span or PurePath(label.span.path).parent.name != "lib"
    }


def standing_for(own: Program, other: Program) -> Program:
    """Another build in the place of `own`, whose files it keeps: to reload, and for its SRAM."""
    program = copy.copy(other)
    program.name, program.files, program.ignored_checks = own.name, own.files, own.ignored_checks
    return program


def _lone_file(own: Program, sha1: object) -> Program | None:
    """Version 1 ran the source of a BLOAD file alone, where we now run its loader."""
    recipe = own.recipe
    if not own.parts or not recipe or recipe.target.suffix.lower() not in SOURCE_SUFFIXES:
        return None
    with suppress(MsxbenchError):
        lone = assemble_again(recipe)
        if digest(lone.data) == sha1:
            return lone
    return None


def _program_of_state(own: Program, identity: dict[str, Any], carried: Program | None) -> Program:
    """The build that a state needs, if it is one of the machine's own program."""
    name = identity.get("rom")
    if not carried and (lone := _lone_file(own, identity.get("sha1"))):
        return lone
    if not carried and _stem(name) == _stem(own.name):
        carried = version_1_build(own, identity.get("sha1"))
    if carried and is_same_program(own, carried):
        return standing_for(own, carried)
    if name != own.name:
        raise MsxbenchError(f"this state belongs to {name}")
    if carried:
        raise MsxbenchError(f"this state belongs to another program that is also called {name}")
    raise MsxbenchError(f"this state belongs to another build of {name}")


def firmware_of_state(
    own: Firmware, identity: dict[str, Any], carried: Firmware | None
) -> Firmware:
    """A state is in the middle of its BIOS's work, so only those very bytes can go on."""
    if identity.get("bios_sha1") == own.sha1:
        return own
    if carried and own.is_builtin:
        return carried
    name = identity.get("bios")
    has = "another of that name" if name == own.main.name else own.main.name
    raise MsxbenchError(f"this state needs the BIOS {name}; the machine has {has}")


def require_settings(identity: dict[str, Any], **settings: object) -> None:
    """A setting of None fits any state."""
    for key, ours in settings.items():
        if ours is not None and identity.get(key) != ours:
            raise MsxbenchError(f"this state has {key} {identity.get(key)}; the machine, {ours}")


def setup_of_state(
    own: Setup, identity: dict[str, Any], program: Program | None, firmware: Firmware | None
) -> Setup:
    """The machine that a state was saved on, from the `program` and `firmware` that it carries."""
    if identity.get("sha1") == digest(own.program.data):
        program = own.program
    else:
        program = _program_of_state(own.program, identity, program)
    firmware = firmware_of_state(own.firmware, identity, firmware)
    model, hz, mapper, slot = (identity.get(key) for key in ("model", "hz", "mapper", "slot"))
    record = {**MODELS, own.model.name: own.model}.get(str(model))
    if model and not record:
        raise MsxbenchError(f"this state has model {model}; the machine, {own.model.name}")
    if not (record and record.generation == firmware.generation and hz and mapper and slot):
        raise MsxbenchError("this state is damaged: it does not say which machine it is for")
    setup = choose(program, MachineOptions(record, hz, mapper, own.bios, slot))
    return setup._replace(firmware=firmware, reasons=dict.fromkeys(setup.reasons, "the state"))


def setup_of_replay(own: Setup, sha1: str, mapper: str | None) -> Setup | None:
    """The game and BIOS of an earlier release, if a replay names its build of this bundled game.

    A user's own program is never exchanged: its replays are there to try the next build.
    """
    if lone := _lone_file(own.program, sha1):
        return own._replace(program=lone, medium=medium_of(lone, None))
    game, bioses = released_game(sha1) if is_bundled(own.program) else (None, {})
    if not game or game["name"] != own.program.name:
        return None
    program = standing_for(own.program, unpack_program(game))
    medium = medium_of(program, mapper or game["mapper"])
    packed = bioses.get(f"{own.model.name} {own.hz}")  # if that release had the model
    firmware = unpack_firmware(packed) if packed and own.firmware.is_builtin else own.firmware
    return own._replace(program=program, medium=medium, firmware=firmware)
