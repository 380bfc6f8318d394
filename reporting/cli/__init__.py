"""The parakeet-report command."""
