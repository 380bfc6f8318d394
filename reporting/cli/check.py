import json

from reporting.cli.common import OverridesOption, ProfileArgument


def check(profile: ProfileArgument, overrides: OverridesOption = None) -> None:
    """Validate parameters, and print them resolved, as JSON."""
    from reporting.commands import validation

    print(json.dumps(validation.check(profile, overrides or ()).model_dump(mode="json"), indent=2))
