"""The probe's child process. It answers one question and leaves before a driver can crash at exit."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reporting.device import cuda, vulkan
from reporting.errors import ReportError
from reporting.process.children import reply


def answer(question: str, *arguments: str) -> Any:
    if question == "vulkan":
        return [asdict(device) for device in vulkan.list_devices()]
    if question == "cuda":
        return [asdict(device) for device in cuda.list_devices()]
    if question == "torch":
        import torch

        return {"backends": ["cuda"] if torch.cuda.is_available() else [], "versions": {"torch": torch.__version__}}
    from reporting.engine.bindings import load_bindings

    bindings = load_bindings(Path(arguments[0]) if arguments else None)
    return {"backends": bindings.backends, "versions": bindings.versions}


if __name__ == "__main__":
    try:
        reply("answer", value=answer(*sys.argv[1:]))
    except (ReportError, ImportError) as error:
        reply("error", message=str(error))
    os._exit(0)
