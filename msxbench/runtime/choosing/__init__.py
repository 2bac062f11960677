"""Choosing a machine for a program. All guessing about it ends here."""
