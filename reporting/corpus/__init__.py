"""Audio and reference transcripts in."""
