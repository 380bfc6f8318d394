"""Figures, tables, pages and the history site."""
