"""The parts of a report, as tables and plots that know nothing of a file format."""
