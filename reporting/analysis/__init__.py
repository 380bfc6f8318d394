"""Pure functions from results to typed findings, and the one decision."""
