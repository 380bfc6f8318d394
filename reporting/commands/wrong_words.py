"""The diagnosis that a run makes by itself, when a variant hears wrongly what its base hears rightly."""

from math import isfinite

from reporting.analysis.causes import can_be_diagnosed, misheard_clip
from reporting.analysis.overview import overview_of
from reporting.commands.runs.failures import failure_of
from reporting.config.run import Params
from reporting.present.wording import brief
from reporting.results.schema import Diagnosis, Results
from reporting.system.progress import Progress


def diagnose_regression(params: Params, results: Results, progress: Progress) -> None:
    """Only the first such variant, since it costs another export and one fault usually breaks them all."""
    if not any(variant.base for variant in params.variants):
        return
    for entry in overview_of(results).entries:
        gated = entry.base and not entry.is_experiment and not misheard_clip(entry.base)
        if not (gated and can_be_diagnosed(entry) and (clip := misheard_clip(entry))):
            continue
        from reporting.commands.diagnosis.diagnose import find_departures

        try:
            findings = find_departures(params, entry.variant.name, clip.id, progress)
        except Exception as error:  # The measurements stand without it.
            cause = brief(failure_of(error, "diagnosis").message)
            entry.variant.warnings.append(f"Its layers could not be compared with PyTorch. {cause}")
        else:
            distances = {s.name: s.departure if isfinite(s.departure) else None for s in findings.departures}
            entry.variant.diagnosis = Diagnosis(clip=clip.id, departures=distances)
        return
