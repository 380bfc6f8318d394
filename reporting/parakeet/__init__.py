"""The model: its files, its exportable modules, greedy decoding and text."""
