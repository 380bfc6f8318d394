"""Processes, files and locks, progress, and Python environments. Nothing here knows of speech."""
