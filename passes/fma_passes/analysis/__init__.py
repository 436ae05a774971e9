"""Facts about the IR, with no policy."""
