"""Words and pictures: sentences, tables, pages and the history site."""
