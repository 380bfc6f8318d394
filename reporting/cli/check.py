import json

from reporting.cli.common import OverridesOption, ProfileArgument, say


def check(profile: ProfileArgument, overrides: OverridesOption = None) -> None:
    """Validate parameters, and print them resolved, as JSON. What the audio holds goes to stderr."""
    from reporting.commands import validation

    params, found = validation.examine(profile, overrides or ())
    say("\n".join(found))
    print(json.dumps(params.model_dump(mode="json"), indent=2))
