"""One file per backend, each with `partitioners(recipe, method)`."""
