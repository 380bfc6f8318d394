"""The logic of action.yml. Commenting needs the standard library alone, so it works even where installing failed."""
