"""What a running program does: traces, profiles, checks, coverage and exploring."""

# Some modules here are compiled, and must be found in the same form as the hardware.
import msxbench.hardware  # noqa: F401
