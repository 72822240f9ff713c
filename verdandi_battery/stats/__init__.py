"""Statistics as pure functions: no torch, no files."""

CONFIDENCE = 0.90
"""Of every interval."""
