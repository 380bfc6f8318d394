import time

from reporting.system import terminal
from reporting.system.progress import Step
from reporting.system.terminal import TerminalProgress


def test_a_log_gets_each_step_and_few_of_its_counts(capsys):
    with TerminalProgress() as report:
        for clip in range(1, 1001):
            for variant in ("xnnpack-8da4w-g32", "xnnpack-8da4w-g128"):
                report(Step(f"{variant}: clip", clip, 1000))
        report(Step("\x1b[2Jdone"))
    lines = [line.split("] ", 1)[1] for line in capsys.readouterr().err.splitlines()]
    assert lines[:2] == ["xnnpack-8da4w-g32: clip 1/1000", "xnnpack-8da4w-g128: clip 1/1000"]
    assert lines[-1] == "[2Jdone" and len(lines) < 20


def test_a_silent_stage_shows_a_sign_of_life(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "HEARTBEAT_SECONDS", 0.05)
    said, deadline = "", time.monotonic() + 30
    with TerminalProgress() as report:
        report(Step("lowering"))
        while "Still working: lowering" not in said and time.monotonic() < deadline:
            time.sleep(0.05)
            said += capsys.readouterr().err
    assert "Still working: lowering" in said
