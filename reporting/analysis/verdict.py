from reporting.present.verdict import Verdict, verdict_on  # noqa: F401  # TEMPORARY


def verdict_of(overview):
    return verdict_on(overview.results)
