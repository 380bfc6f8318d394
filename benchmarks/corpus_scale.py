"""The time and peak memory of `check` on a large corpus in each tabular layout, beside plainly reading its rows.

python benchmarks/corpus_scale.py [--rows 100000] [--layout NAME]...
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import wave
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

TEXT = "a sentence of about the length that read speech has in most corpora"
# The least that any reader must do: parse every row, and find its file.
PEER = """
import csv, os, sys
for row in csv.reader(open(sys.argv[2]), "excel-tab"):
    os.stat(f"{sys.argv[1]}/clips/{row[1]}")
"""
# A file system limits the links to one file.
LINKS = 50_000


def write(file: Path, lines: Iterable[str]) -> None:
    with (gzip.open if file.suffix == ".gz" else open)(file, "wt") as stream:
        stream.writelines(f"{line}\n" for line in lines)


def cut(name: str) -> str:
    source = {"type": "file", "channels": [0], "source": f"clips/{name}.wav"}
    times = {"start": 0, "duration": 0.125, "channel": 0}
    said = {"id": name, "recording_id": name, **times, "text": TEXT}
    recording = {"id": name, "sources": [source], "sampling_rate": 8000, "num_samples": 1000, "duration": 0.125}
    return json.dumps({"id": name, **times, "supervisions": [said], "recording": recording, "type": "MonoCut"})


# Each has its files, with a header if any, and the line for one clip.
LAYOUTS = {
    "jsonl": {"m.jsonl": ("", lambda n: json.dumps({"audio_filepath": f"clips/{n}.wav", "text": TEXT, "duration": 1}))},
    "audiofolder": {"metadata.csv": ("file_name,transcription", lambda n: f"clips/{n}.wav,{TEXT}")},
    "start-end": {"m.csv": ("path,start,end,text", lambda n: f"clips/{n}.wav,0.01,0.12,{TEXT}")},
    "common-voice": {"test.tsv": ("client_id\tpath\tsentence\tlocale", lambda n: f"{n}\t{n}.wav\t{TEXT}\ten")},
    "fleurs": {"test.tsv": ("", lambda n: f"1\t{n}.wav\t{TEXT}\t{TEXT}\t{' '.join(TEXT)}\t2000\tMALE")},
    "ljspeech": {"metadata.csv": ("", lambda n: f"{n}|{TEXT}|{TEXT}")},
    "kaldi": {
        "wav.scp": ("", lambda n: f"{n} clips/{n}.wav"),
        "segments": ("", lambda n: f"u{n} {n} 0.01 0.12"),
        "text": ("", lambda n: f"u{n} {TEXT}"),
    },
    "lhotse": {"cuts.jsonl.gz": ("", cut)},
    "stm": {"test.stm": ("", lambda n: f"{n} 1 speaker 0.01 0.12 <o,f0,male> {TEXT}")},
    "parquet": {},
}


def make(root: Path, rows: int, layouts: list[str]) -> None:
    names = [f"clip{number:07}" for number in range(rows)]
    (clips := root / "clips").mkdir(parents=True)
    for number, name in enumerate(names):
        if number % LINKS:
            os.link(f"{clips}/{names[number - number % LINKS]}.wav", f"{clips}/{name}.wav")
            continue
        with wave.open(f"{clips}/{name}.wav", "wb") as recording:
            recording.setparams((1, 2, 8000, 0, "NONE", ""))
            recording.writeframes(bytes(2000))
    write(root / "peer.tsv", (f"{name}\t{name}.wav\t{TEXT}" for name in names))
    for layout in layouts:
        (folder := root / layout).mkdir()
        for file, (header, line) in LAYOUTS[layout].items():
            write(folder / file, (line(name) if name else header for name in [""] * bool(header) + names))
        if layout != "parquet":
            (folder / "clips").symlink_to(clips)
            continue
        import pyarrow.parquet

        sound = (clips / f"{names[0]}.wav").read_bytes()
        for start in range(0, rows, LINKS):
            shard = [
                {"audio": {"bytes": sound, "path": f"{n}.wav"}, "text": TEXT} for n in names[start : start + LINKS]
            ]
            file = folder / f"test-{start // LINKS:05}-of-99999.parquet"
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(shard), file, row_group_size=1000)


def measure(name: str, *arguments: str) -> None:
    start = perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    said = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(said)
    found = said.partition("\n")[0].partition(": ")[2]
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{name:<14}{perf_counter() - start:6.1f} s {megabytes:7,.0f} MB  {found}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--layout", action="append", choices=LAYOUTS)
    parser.add_argument("--folder", type=Path, help="Keep the corpora here, or use those that it holds.")
    options = parser.parse_args()
    chosen = options.layout or list(LAYOUTS)
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.folder or Path(scratch, "corpora")).absolute()
        if not root.exists():
            # In another process, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(make, root, options.rows, chosen).result()
        measure("csv and stat", "-c", PEER, str(root), f"{root}/peer.tsv")
        for layout in chosen:
            measure(layout, "-m", "reporting", "check", "smoke", "-p", f"audio={root}/{layout}")
