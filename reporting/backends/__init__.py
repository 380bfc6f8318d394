"""A folder for each backend. The rest of the code gets one from `registry`, and asks it what `contract` declares."""
