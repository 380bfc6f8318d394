"""Where a run's figures came from."""

from collections.abc import Iterator

from reporting.measure.stats.speed import table_clip
from reporting.present.sections.what_ran import pairs
from reporting.present.wording import count, duration, stand_in
from reporting.results.parameters import Settings
from reporting.results.schema import Results


def started_text(results: Results) -> str:
    return f"{results.started[:16].replace('T', ' ')} UTC"


def provenance_of(results: Results) -> Iterator[tuple[str, str]]:
    yield "Started", started_text(results)
    yield "Tool", f"parakeet-report {results.tool_version}, results schema {results.schema_version}"
    if results.commit:
        yield "Commit", results.commit
    if results.shard:
        yield "Shard", results.shard
    if model := results.model:
        facts = [model.name, stand_in(model.weights), model.revision and f"revision {model.revision}"]
        yield "Model", ", ".join(filter(None, [*facts, f"fingerprint {model.fingerprint[:16]}"]))
    if results.clips:
        length = duration(sum(clip.seconds for clip in results.clips))
        timed = f"; timed on {clip.id}" if (clip := table_clip(results)) else ""
        audio = Settings.model_validate(results.params).audio
        sets = audio if isinstance(audio, str) else ", ".join(audio)
        yield "Audio", f"{sets}: {count(len(results.clips), 'clip')}, {length}{timed}"
    for heard in {each.calibration.key: each.calibration for each in results.variants if each.calibration}.values():
        yield "Calibration", f"{count(heard.clips, 'clip')}, {duration(heard.seconds)}, key {heard.key[:12]}"
    for machine in results.machines:
        host = [machine.cpu, count(machine.cores, "core"), f"{machine.memory_bytes / 2**30:.0f} GiB", machine.system]
        yield "Machine", ", ".join([*host, *(f"{gpu.name} (driver {gpu.driver})" for gpu in machine.nvidia_gpus)])
        if machine.libraries:
            yield "Libraries", pairs(machine.libraries)
    for variant in results.variants:
        if export := variant.export:
            made_by = f", made with {pairs(export.libraries)}" if export.libraries else ""
            yield variant.name, f"SHA-256 {export.sha256[:16]}{made_by}"
