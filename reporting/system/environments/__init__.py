"""Python environments that the tool makes: a checkout's .venv, and one for each ExecuTorch release that a run names."""
