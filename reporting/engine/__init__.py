"""Executes one model in this process. Travels in bundles: numpy and the runtime only."""
