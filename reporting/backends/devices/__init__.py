"""This machine, its GPUs and an attached phone."""
