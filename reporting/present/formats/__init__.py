"""A report as HTML, Markdown, CSV, JUnit and terminal text."""
