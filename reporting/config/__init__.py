"""Parameter files and overrides in."""
