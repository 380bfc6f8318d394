"""Lhotse's cuts, or its supervisions beside their recordings. Each supervision is a clip."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.layouts.jsonl import objects
from reporting.corpus.layouts.kaldi import decoded_by
from reporting.system.errors import BadInput

Item = dict[str, Any]


def matches(file: Path, head: list[str]) -> bool:
    line = "".join(head[:1])
    if '"recording_id"' in line and "supervisions" in file.name:
        return True
    return bool(re.search(r'"sources"\s*:\s*\[\s*\{\s*"(type|channels|source)"|"type"\s*:\s*"[A-Za-z]*Cut"', line))


def supervisions_of(recordings: Path) -> Path | None:
    sibling = recordings.with_name(recordings.name.replace("recordings", "supervisions"))
    return sibling if sibling != recordings and sibling.is_file() else None


def read(file: Path, problems: Problems) -> Rows:
    file = supervisions_of(file) or file
    recordings: dict[str, Item] = {}
    seen = set()
    for origin, item in objects(file, problems):
        try:
            if "recording_id" in item:
                recordings = recordings or _recordings_of(file, problems)
                if item["recording_id"] not in recordings:
                    raise ValueError(f"the recording {str(item['recording_id'])[:80]} is not among the recordings.")
                yield _row(origin, recordings[item["recording_id"]], item, item["start"])
            elif "sources" in item:
                yield _row(origin, item, item, 0)
            else:
                for row in _cut_rows(origin, item):
                    # A supervision that crosses from one cut into the next is listed by both.
                    if (key := (row.name, row.fields["path"], row.fields["offset"])) not in seen:
                        seen.add(key)
                        yield row
        except ValueError as error:
            problems.add(f"{origin}{error}")
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            problems.add(f"{origin}this is not a whole lhotse cut, supervision or recording ({error!r}).")


def _recordings_of(supervisions: Path, problems: Problems) -> dict[str, Item]:
    file = supervisions.with_name(supervisions.name.replace("supervisions", "recordings"))
    if file == supervisions or not file.is_file():
        raise BadInput(f"{supervisions} holds lhotse supervisions. Put their recordings beside it, as {file.name}.")
    return {item["id"]: item for _, item in objects(file, problems)}


def _cut_rows(origin: str, cut: Item) -> Iterator[Row]:
    if not cut.get("recording"):
        raise ValueError(
            f"this {cut.get('type', 'cut')} has no recording of its own. Save it with save_audios() first."
        )
    for part in cut.get("supervisions") or [{"id": cut["id"], "start": 0, "duration": cut["duration"]}]:
        start = round(cut["start"] + part["start"], 6)
        yield _row(origin, cut["recording"], {"channel": cut.get("channel"), **part}, start)


def _row(origin: str, recording: Item, part: Item, start: float) -> Row:
    if changes := [step["name"] for step in recording.get("transforms") or [] if step["name"] != "Resample"]:
        raise ValueError(f"the recording is changed by {changes[0]} as it loads. Save it with save_audios() first.")
    wanted = part.get("channel")
    wanted = [wanted] if isinstance(wanted, int) else wanted or []
    sources = recording["sources"]
    source = next((source for source in sources if wanted[:1] and wanted[0] in source["channels"]), sources[0])
    if source["type"] not in ("file", "command", "url"):
        raise ValueError(f"the recording is of the type {source['type']}. Only files are read.")
    path, channel = decoded_by(source["source"]) if source["type"] == "command" else (source["source"], None)
    if len(wanted) == 1 and len(source["channels"]) > 1:
        channel = source["channels"].index(wanted[0])
    custom = {f"custom.{key}": value for key, value in (part.get("custom") or {}).items()}
    fields = {"path": path, "offset": start, "duration": part["duration"], "text": part.get("text")}
    return Row(origin, {**fields, "language": part.get("language"), **custom}, str(part.get("id", "")), channel)
