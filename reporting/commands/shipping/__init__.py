"""The folder that an app takes: one export, and all that is needed to call it."""
