"""Run folders: where they are, who may write to them, and what in them is still fresh."""
