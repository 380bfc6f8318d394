"""Intervals and speeds, for the scheduler and the analysis alike. Travels in bundles: numpy only."""
