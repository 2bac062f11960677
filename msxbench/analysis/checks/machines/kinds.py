"""The findings that the files of this folder share."""

from msxbench.analysis.checks.findings import FindingKind

MACHINE_ASSUMPTION = FindingKind("machine-assumption", "it works here and not on another real MSX")
SLOT_ASSUMPTION = FindingKind(
    "slot-assumption",
    "the program does not work from every slot",
    mend="work out the cartridge's slot from RSLREG, EXPTBL and SLTTBL, "
    "as enable_page_2 in lib/slots.asm does",
)
