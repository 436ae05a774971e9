"""Changing IR, and nothing beside what was planned."""
