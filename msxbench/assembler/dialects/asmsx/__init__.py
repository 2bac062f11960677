"""asMSX."""
