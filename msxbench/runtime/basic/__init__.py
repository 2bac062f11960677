"""Running BASIC loaders, with no BASIC ROM."""
