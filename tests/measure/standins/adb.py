"""An adb whose phone is the folder $PHONE. It really runs what was pushed there, and starts no server.

Files in that folder steer it: `devices` is the listing, `offline` lasts until `wait-for-device` unless `gone` exists,
`drop` cuts the next helper's connection at its third request, and `full` truncates pushes.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

phone, arguments = Path(os.environ["PHONE"]), sys.argv[1:]
with (phone / "calls").open("a") as calls:
    print(json.dumps(arguments), file=calls)
if arguments == ["devices"]:
    print(f"List of devices attached\n{(phone / 'devices').read_text()}\n")
    sys.exit()
assert arguments[0] == "-s"
verb, *rest = (argument.replace("/data/local/tmp", str(phone / "tmp")) for argument in arguments[2:])

if verb == "wait-for-device" and not (phone / "gone").exists():
    (phone / "offline").unlink(missing_ok=True)
elif (phone / "offline").exists():
    sys.exit("adb: device offline")
elif verb == "get-state":
    print("device")
elif verb == "push":
    shutil.copyfile(*rest)
    if (phone / "full").exists():
        os.truncate(rest[1], 1)
else:
    assert verb == "shell"
    os.environ["PATH"] = f"{phone / 'bin'}:{os.environ['PATH']}"
    command = ["sh", "-c", " ".join(argument for argument in rest if argument != "-T")]
    if "-T" not in rest or not (phone / "drop").exists():
        os.execvp("sh", command)
    (phone / "drop").unlink()
    shell = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    for _ in range(2):
        header = sys.stdin.buffer.readline()
        shell.stdin.write(header + sys.stdin.buffer.read(json.loads(header)["audio"]["payload_byte_count"]))
        shell.stdin.flush()
    sys.stdin.buffer.readline()
    (phone / "offline").touch()
    os.killpg(shell.pid, signal.SIGKILL)
    sys.exit(255)
