"""What executes a variant: one small file for each."""
