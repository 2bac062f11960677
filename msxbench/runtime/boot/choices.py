"""These are in `runtime.choosing.choices`."""

from msxbench.runtime.choosing.choices import (
    SLOTS,
    MachineOptions,
    change,
    choose,
    with_builtin_bios,
)

__all__ = ["SLOTS", "MachineOptions", "change", "choose", "with_builtin_bios"]
