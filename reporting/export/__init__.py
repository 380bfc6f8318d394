"""From a variant to the files that its backend runs."""
