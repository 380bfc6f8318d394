"""The model: its files, the encoder that every family shares, and a file or folder for each family."""
