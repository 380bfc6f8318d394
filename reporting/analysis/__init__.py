"""Pure functions of results: WER, intervals, checks and regressions."""
