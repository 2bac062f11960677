"""sjasmplus, and our own dialect, which is sjasmplus made strict and given real numbers."""
