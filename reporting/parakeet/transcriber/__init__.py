"""From a recording of any format and length to its words. The tool uses this code, and `ship` copies it into an app."""
