"""Deciding what to rewrite. Nothing in this package changes IR."""
