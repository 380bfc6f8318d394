"""Children, signals and progress. Travels in bundles: standard library only."""
