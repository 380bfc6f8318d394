import json

from reporting.cli.common import OverridesOption, ProfileArgument


def check(profile: ProfileArgument, overrides: OverridesOption = None) -> None:
    """Validate parameters, and print them resolved, as JSON."""
    from reporting.pipeline import inspection

    print(json.dumps(inspection.check(profile, overrides or ()).model_dump(mode="json"), indent=2))
