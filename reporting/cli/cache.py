import json
from dataclasses import asdict
from typing import Annotated

import typer

from reporting.cli.common import JsonOption, say, show
from reporting.system.errors import BadInput


def cache(
    prune: Annotated[bool, typer.Option("--prune", help="Remove what no run is using.")] = False,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", min=0, help="Prune only what has been unused for this long.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List stored exports, environments and decoded audio, or prune them."""
    from reporting.commands import housekeeping

    if older_than is not None and not prune:
        raise BadInput("--older-than goes with --prune.")
    if prune:
        say(f"Freed {housekeeping.prune(older_than or 0) / 1e6:,.1f} MB")
    held = housekeeping.cache()
    if as_json:
        print(json.dumps(asdict(held), indent=2, default=str))
        return
    show(f"Cache: {held.folder}")
    show(f"Exports: {len(held.exports)}, {sum(entry.size_bytes for entry in held.exports) / 1e6:,.1f} MB")
    for entry in held.exports:
        size = f"{entry.size_bytes / 1e6:,.1f} MB"
        show(f"  {entry.key[:12]}  {entry.last_used:%Y-%m-%d %H:%M}  {size:>10}  {entry.variant}  {entry.model}")
    total = sum(stored.size_bytes for stored in held.environments)
    show(f"Environments: {len(held.environments)}, {total / 1e6:,.1f} MB")
    for stored in held.environments:
        size, state = f"{stored.size_bytes / 1e6:,.1f} MB", "" if stored.finished else "  (unfinished)"
        show(f"  {stored.last_used:%Y-%m-%d %H:%M}  {size:>10}  {stored.folder.name}{state}")
    show(f"Decoded audio: {held.audio_files} files, {held.audio_bytes / 1e6:,.1f} MB")
    for name, size_bytes in held.other_bytes.items():
        show(f"In {name}/: {size_bytes / 1e6:,.1f} MB")
