"""`check`: all the validation that needs no download, decoding or device."""

from reporting.commands.project import Overrides, ProfileName, find_profile
from reporting.config.load import load_params
from reporting.config.run import Params
from reporting.corpus.load import check_corpus


def check(profile: ProfileName, overrides: Overrides = ()) -> Params:
    """The resolved parameters. Raises BadInput with every mistake found."""
    return examine(profile, overrides)[0]


def examine(profile: ProfileName, overrides: Overrides = ()) -> tuple[Params, list[str]]:
    """The same, with lines that say what the audio holds."""
    params = load_params(find_profile(profile), overrides)
    found = check_corpus(params)
    if params.notebooks:
        from reporting.notebook.reading import read_section_notebook

        for path in params.notebooks:
            read_section_notebook(path)
    return params, found
