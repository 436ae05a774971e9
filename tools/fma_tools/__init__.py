"""The commands. Nothing in this package is public API."""
