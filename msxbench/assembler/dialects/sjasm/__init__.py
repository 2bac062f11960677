"""sjasm 0.42, with what sources for 0.39 use where the two do not conflict."""
