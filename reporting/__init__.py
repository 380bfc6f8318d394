"""Export Parakeet TDT to ExecuTorch, measure it, and report where it ran, how fast and how accurately."""
