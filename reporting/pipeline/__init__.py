"""The notebooks, run by papermill, and the run folder that they fill."""
