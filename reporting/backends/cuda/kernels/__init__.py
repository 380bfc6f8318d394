"""Triton kernels, each an operator that the exporter traces as one node and compiles without tuning."""
