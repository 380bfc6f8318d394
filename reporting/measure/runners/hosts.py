"""Where upstream's binaries run: on this machine, or on an Android phone through adb."""

import hashlib
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from reporting.backends.contract.devices import Target
from reporting.backends.devices.android import Phone, Warmth, read_warmth
from reporting.backends.devices.machine import read_system_file
from reporting.backends.registry import devices_of
from reporting.measure.channel import Channel, Ended, log_tail
from reporting.measure.runner import Fault
from reporting.results.schema import Device
from reporting.system.children import describe_exit
from reporting.system.errors import MissingRequirement
from reporting.system.files import sha256_of
from reporting.system.libraries import stem

FOLDER = "/data/local/tmp/parakeet-report"
COOL_SECONDS, COOL_POLL_SECONDS = 120.0, 2.0
_WARMER_CELSIUS = 2.0
_PUSH_SECONDS = 1800.0
# The phone's shell prints this when a binary ends. Without it, it was the connection that ended.
_ENDED = "The binary on the phone ended with status"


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

    def run(self, what: str, command: list[str]) -> tuple[str, str, int]:
        """To its end. Returns its output, its maps and status while it ran, and its exit code."""
        seen = {"maps": "", "status": ""}
        driver = stem(self.target.library)

        def watch(pid: int) -> None:
            if "VmHWM" in (status := read_system_file(f"/proc/{pid}/status")):
                seen["status"] = status
            if driver and f"/{driver}.so" not in seen["maps"]:
                seen["maps"] = read_system_file(f"/proc/{pid}/maps")

        channel = self.start(what, command)
        try:
            output = channel.run_to_end("transcribing", watch)
            channel.close()
        finally:
            channel.kill()
        return output, "\n".join(seen.values()), channel.child.returncode

    def prove(self, maps: str) -> Device:
        return self.devices.prove_by_maps(self.target, maps)

    def rest(self, helper: Channel | None) -> bool:
        if helper:
            helper.rest()
        return False

    def recover(self, fault: Fault) -> str:
        """Raises the fault, unless it was the connection's and that is back. Then it returns a warning."""
        raise fault


class PhoneHost(Host):
    def __init__(self, target: Target, log: Path, timeout: float) -> None:
        super().__init__(target, log, timeout)
        self._phone = Phone(str(target.serial))
        self._placed: dict[str, tuple[Path, int]] = {}
        self._pid: int | None = None
        self._log_start: int | None = None
        self._first_warmth, self._stayed_hot = self._read_warmth(), False

    def place(self, file: Path, slot: str) -> str:
        """Pushed only if the phone's copy differs."""
        name = hashlib.sha256(slot.encode(errors="replace")).hexdigest()[:12] + re.sub(r"[^a-z.]", "", file.suffix)
        remote, version = f"{FOLDER}/{name}", (file, file.stat().st_mtime_ns)
        if self._placed.get(remote) != version:
            digest, check = sha256_of(file), f"mkdir -p {FOLDER}; chmod 755 {remote}; sha256sum {remote}"
            with _as_fault():
                if digest not in self._phone.shell(check, _PUSH_SECONDS):
                    self._phone.run("push", str(file), remote, timeout=_PUSH_SECONDS)
                    if digest not in self._phone.shell(check, _PUSH_SECONDS):
                        raise Fault(f"{file.name} arrived damaged on the phone. Is its storage full?")
            self._placed[remote] = version
        return remote

    def start(self, what: str, command: list[str], watch: str = "") -> Channel:
        announced = f'echo "{{\\"type\\": \\"started\\", \\"pid\\": $$}}"; exec {shlex.join(command)}'
        script = f'sh -c {shlex.quote(announced)}{watch}; s=$?; echo "{_ENDED} $s" >&2; exit $s'
        self._log_start = self.log.stat().st_size if self.log.exists() else 0
        channel = Channel(what, self._phone.command("shell", "-T", script), {}, self.log, self.timeout)
        try:
            self._pid = int(channel.ask(b"", "starting")["pid"])
        except BaseException:
            channel.kill()
            raise
        return channel

    def local_pid(self, channel: Channel) -> None:
        return None

    def read_process(self, channel: Channel, name: str) -> str:
        with _as_fault():
            return self._phone.shell(f"cat /proc/{self._pid}/{name}")

    def run(self, what: str, command: list[str]) -> tuple[str, str, int]:
        # The phone watches its own process, and prints what it saw only afterwards.
        wanted = "|".join(["VmHWM", *self.devices.phone_libraries])
        look = f"grep -hE '{wanted}' /proc/$p/status /proc/$p/maps 2>/dev/null"
        loop = f"while n=$({look}); do [ ${{#n}} -ge ${{#m}} ] && m=$n; sleep 0.1; done"
        channel = self.start(what, command, f' & p=$!; m=; {loop}; wait $p; s=$?; echo; echo "$m"; (exit $s)')
        try:
            output = channel.run_to_end("transcribing", lambda pid: None)
            channel.close()
        finally:
            channel.kill()
        if (status := self._status()) is None:
            raise Ended("The connection to the phone ended.")
        return output, output, status

    def prove(self, maps: str) -> Device:
        device = self.devices.prove_on_phone(self.target, maps)
        return replace(device, details=device.details | {"thermal_last": str(self._read_warmth())})

    def rest(self, helper: Channel | None) -> bool:
        """Cools down. The last call was throttled if the phone is so now, or had not cooled down before it."""
        deadline, now = time.monotonic() + COOL_SECONDS, self._read_warmth()
        throttled = self._stayed_hot or bool(now.throttling)
        while self._is_hot(now) and time.monotonic() < deadline:
            time.sleep(COOL_POLL_SECONDS)
            now = self._read_warmth()
        self._stayed_hot = self._is_hot(now)
        return throttled

    def _is_hot(self, now: Warmth) -> bool:
        warmer = (now.battery_celsius or 0) > (self._first_warmth.battery_celsius or 100) + _WARMER_CELSIUS
        return bool(now.throttling) or warmer

    def _read_warmth(self) -> Warmth:
        with _as_fault():
            return read_warmth(self._phone)

    def recover(self, fault: Fault) -> str:
        if fault.missing or self._log_start is None:
            raise fault
        if status := self._status():
            crash = Fault(f"On the phone, the binary {describe_exit(status)}.", log_tail(self.log))
            raise crash if status < 0 else fault
        dropped = status is None and isinstance(fault, Ended)
        if not dropped and self._phone.is_connected():
            with suppress(MissingRequirement):
                self._phone.shell(f"kill -9 {self._pid}" if status is None and self._pid else "true")
            raise fault
        with _as_fault():
            self._phone.wait()
        self._placed.clear()
        return "The phone disconnected and came back. The call was repeated in a new process."

    def _status(self) -> int | None:
        """As `subprocess` would give it. A shell reports a signal as 128 plus its number."""
        if not (found := re.findall(rf"{_ENDED} (\d+)".encode(), self.log.read_bytes()[self._log_start :])):
            return None
        return 128 - status if 128 < (status := int(found[-1])) < 193 else status


@contextmanager
def _as_fault() -> Iterator[None]:
    try:
        yield
    except MissingRequirement as error:
        raise Fault(str(error), missing=True) from error
