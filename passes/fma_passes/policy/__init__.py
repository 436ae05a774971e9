"""Deciding what each pass rewrites and refuses. Nothing here changes the IR."""
