"""One Android device, through adb."""

import re
import shutil
import subprocess
from dataclasses import dataclass

from reporting.system.errors import MissingRequirement
from reporting.system.spawning import capture

ADB_SECONDS = 60.0
RECONNECT_SECONDS = 120.0


@dataclass(frozen=True)
class Phone:
    serial: str

    def command(self, *arguments: str) -> list[str]:
        return [_adb(), "-s", self.serial, *arguments]

    def run(self, *arguments: str, timeout: float = ADB_SECONDS) -> str:
        """If the phone is away, it waits for it and tries once more."""
        try:
            return _output(self.command(*arguments), timeout)
        except MissingRequirement:
            self.wait()
            return _output(self.command(*arguments), timeout)

    def shell(self, script: str, timeout: float = ADB_SECONDS) -> str:
        """The script's output, whatever its status. Quote what goes into it."""
        return self.run("shell", f"{script}; true", timeout=timeout)

    def is_connected(self) -> bool:
        try:
            return _output(self.command("get-state"), ADB_SECONDS).strip() == "device"
        except MissingRequirement:
            return False

    def wait(self) -> None:
        try:
            _output(self.command("wait-for-device"), RECONNECT_SECONDS)
        except MissingRequirement as error:
            raise MissingRequirement(
                f"The phone disconnected, and was not back within {RECONNECT_SECONDS:g} s. Check its cable."
            ) from error


def choose_phone(wanted: str) -> Phone:
    """`wanted` is a serial, or `any` for the only phone attached."""
    states = dict(re.findall(r"^(\S+)\t(.+?)\r?$", _output([_adb(), "devices"], ADB_SECONDS), re.MULTILINE))
    attached = ", ".join(f"{serial} ({state})" for serial, state in states.items()) or "none"
    if wanted == "any" and len(states) > 1:
        raise MissingRequirement(f"Several phones are attached: {attached}. Name one as runtime.adb.")
    serial = next(iter(states), "") if wanted == "any" else wanted
    if states.get(serial) != "device":
        which = "No Android phone is" if wanted == "any" else f"The phone {wanted} is not"
        raise MissingRequirement(
            f"{which} ready. `adb devices` lists: {attached}. Attach it, turn on USB debugging and accept its prompt."
        )
    return Phone(serial)


def _adb() -> str:
    if not (path := shutil.which("adb")):
        raise MissingRequirement("adb is not on the PATH. Install Android's platform tools (`apt-get install adb`).")
    return path


def _output(command: list[str], timeout: float) -> str:
    try:
        finished = capture(command, timeout)
    except subprocess.TimeoutExpired:
        raise MissingRequirement(f"adb did not answer within {timeout:g} s.") from None
    if finished.returncode:
        raise MissingRequirement(f"adb failed: {(finished.stderr or finished.stdout).strip()[-400:]}")
    return finished.stdout
