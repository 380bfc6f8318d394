"""One process per variant, taking turns."""
