"""Where upstream's binaries run. This is the local machine, and `PhoneHost` a phone."""

from pathlib import Path

from reporting.backends.contract.devices import Target
from reporting.backends.devices.machine import read_system_file
from reporting.backends.registry import devices_of
from reporting.measure.channel import Channel
from reporting.measure.runner import Fault
from reporting.results.schema import Device
from reporting.system.libraries import stem


class Host:
    def __init__(self, target: Target, log: Path, timeout: float) -> None:
        self.target, self.log, self.timeout = target, log, timeout
        self.devices = devices_of(target.device.api)

    def place(self, file: Path, slot: str) -> str:
        """The path at which the binaries find `file`. It may replace the last file of that slot."""
        return str(file)

    def start(self, what: str, command: list[str]) -> Channel:
        return Channel(what, command, self.target.environment, self.log, self.timeout)

    def local_pid(self, channel: Channel) -> int | None:
        return channel.child.pid

    def read_process(self, channel: Channel, name: str) -> str:
        """A file of its folder in /proc."""
        return read_system_file(f"/proc/{channel.child.pid}/{name}")

    def run(self, what: str, command: list[str]) -> tuple[str, str, str | None]:
        """To its end. Returns its output, its maps and status while it ran, and how it ended if badly."""
        seen = {"maps": "", "status": ""}
        driver = stem(self.target.library)

        def watch(pid: int) -> None:
            if "VmHWM" in (status := read_system_file(f"/proc/{pid}/status")):
                seen["status"] = status
            if driver and f"/{driver}.so" not in seen["maps"]:
                seen["maps"] = read_system_file(f"/proc/{pid}/maps")

        channel = self.start(what, command)
        try:
            return channel.run_to_end("transcribing", watch), "\n".join(seen.values()), channel.close()
        finally:
            channel.kill()

    def prove(self, maps: str) -> Device:
        return self.devices.prove_by_maps(self.target, maps)

    def rest(self, helper: Channel | None) -> bool:
        if helper:
            helper.rest()
        return False

    def recover(self, fault: Fault) -> str:
        """Raises the fault, unless it was the connection's and that is back. Then it returns a warning."""
        raise fault
