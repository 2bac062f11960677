"""What a machine starts from: its BIOS, and the medium that brings the program in."""
