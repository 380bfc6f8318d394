"""From a variant to a .pte file."""
