"""The exporting process. It may run under another interpreter, which needs only torch, ExecuTorch and safetensors."""

import gc
import json
import logging
import sys
import traceback
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reporting.backends.contract.recipe import Recipe
from reporting.backends.registry import backend_named, load_part
from reporting.parakeet.quantization import own_files
from reporting.system.errors import ReportError

PROGRESS_PREFIX = "progress: "
ERROR_PREFIX = "error: "
OUTCOME = "outcome.json"


def _report(step: object) -> None:
    print(f"{PROGRESS_PREFIX}{step}", flush=True)


def _export(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    if job.get("program"):
        from reporting.backends.executorch.contents import Contents

        contents = Contents(Path(job["program"]), job["backend"])
        return {"methods": [asdict(method) for method in contents.methods()], "holds": contents.precision()}

    import torch

    recipe = Recipe(**job["recipe"])
    if job.get("calibrate"):
        from reporting.backends.contract.modules import Modules

        Modules(Path(job["model"]), recipe, _report).calibrate()
        return {}
    backend = backend_named(recipe.backend)
    build = load_part(backend, str(backend.builder))
    # A partitioner may turn on informational logging for the whole process.
    logging.disable(logging.INFO)
    torch.set_num_threads(job["threads"])
    built = build(Path(job["model"]), recipe, folder, _report)
    own_files.save(folder)
    methods = [asdict(method) for method in built.methods]
    return {"methods": methods, "quantized_share": built.quantized_share, "notes": built.notes}


def main() -> None:
    warnings.simplefilter("ignore")
    # Tracing makes millions of small objects, and at the default threshold collection takes an eighth of its time.
    gc.set_threshold(100_000)
    folder, job = Path(sys.argv[1]), json.loads(sys.argv[2])
    try:
        outcome = _export(job, folder)
    except (ReportError, OSError) as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except Exception as error:
        traceback.print_exc()
        first_line = str(error).strip().partition("\n")[0]
        sys.exit(f"{ERROR_PREFIX}{type(error).__name__}: {first_line[:500]}")
    (folder / OUTCOME).write_text(json.dumps(outcome), encoding="utf-8")


if __name__ == "__main__":
    main()
