"""What this machine is, and whether it meets a run's requirement. Travels in bundles: standard library only."""
