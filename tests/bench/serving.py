"""Loads `asr serve` with good and bad requests on loopback. `make bench-serve` runs this.

30% of the requests are bad or abandoned, and a 429 is retried. It fails unless every answer is
right, resident memory grows by at most 10% from the second fifth of the run to the last, and
throughput is at least 80% of that of `asr transcribe --manifest` on the same audio.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import workloads
from process import BenchError, Command, Measurement, cpu_name, measure, usable_cores
from workloads import Recording

MAX_UPLOAD_MIB = 8
BOUNDARY = "a-boundary-that-no-recording-holds"
BAD_SHARE = 0.3
RETRY_SECONDS = 0.25
LEAST_THROUGHPUT = 0.8  # of that of `asr transcribe`
MOST_GROWTH = 1.1  # of resident memory, from the second fifth of the requests to the last


@dataclass(frozen=True)
class Request:
    kind: str
    recording: Recording


@dataclass(frozen=True)
class Outcome:
    fault: str  # empty if the answer was right
    turned_away: int
    megabytes: float  # the server's, afterwards
    finished: float


def cue_text(body: str) -> str:
    cues = re.findall(r"-->.*\n((?:.+\n)+)", body)
    return "".join(cues).replace("\u2060", "").replace("&amp;", "&")


def event_text(body: str) -> str:
    *deltas, done = (json.loads(data) for data in re.findall(r"^data: (.*)", body, re.M))
    if "".join(event["delta"] for event in deltas) != done["text"]:
        raise ValueError("the deltas do not add up")
    return done["text"]


# The fields of each good request, and how to find the text in its answer.
GOOD: dict[str, tuple[dict[str, str], Callable[[str], str]]] = {
    "json": ({}, lambda body: json.loads(body)["text"]),
    "text": ({"response_format": "text"}, str),
    "srt": ({"response_format": "srt"}, cue_text),
    "vtt": ({"response_format": "vtt"}, cue_text),
    "verbose_json": (
        {"response_format": "verbose_json"},
        lambda body: "".join(segment["text"] for segment in json.loads(body)["segments"]),
    ),
    "stream": ({"stream": "true"}, event_text),
}

# The status that each bad one must get. A client that leaves gets none.
BAD = {
    "not audio": 400,
    "empty file": 400,
    "unknown format": 400,
    "unknown language": 400,
    "unfinished form": 400,
    "too large": 413,
    "leaves": None,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asr", type=Path, required=True)
    parser.add_argument("--model", default="base")
    parser.add_argument("--beam", type=int, default=5)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--manifest", type=lambda text: Path(text).expanduser().absolute())
    parser.add_argument("--length", type=float, default=240, help="seconds of distinct speech")
    parser.add_argument("--requests", type=int, default=500)
    parser.add_argument("--clients", type=int, default=16)
    args = parser.parse_args()
    if args.requests < 10 or args.clients < 1:
        parser.error("REQUESTS must be at least 10, and CLIENTS at least 1")
    return args


def plan(count: int, recordings: list[Recording]) -> list[Request]:
    bad = round(BAD_SHARE * count)
    kinds = [
        *itertools.islice(itertools.cycle(BAD), bad),
        *itertools.islice(itertools.cycle(GOOD), count - bad),
    ]
    random.Random(0).shuffle(kinds)
    return [Request(*pair) for pair in zip(kinds, itertools.cycle(recordings))]


def make_form(request: Request) -> bytes:
    fields = GOOD[request.kind][0] if request.kind in GOOD else {}
    audio, ending = request.recording.audio.read_bytes(), f"--{BOUNDARY}--\r\n"
    match request.kind:
        case "not audio":
            audio = b"<html>"
        case "empty file":
            audio = b""
        case "unknown format":
            fields = {"response_format": "pdf"}
        case "unknown language":
            fields = {"language": "klingon"}
        case "unfinished form":
            ending = ""
        case "too large":
            audio = bytes(MAX_UPLOAD_MIB << 20)
    parts = {"file": audio} | {name: value.encode() for name, value in fields.items()}
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="%s"\r\n\r\n'
    body = b"".join((head % name).encode() + value + b"\r\n" for name, value in parts.items())
    return body + ending.encode()


def post(port: int, request: Request) -> tuple[int | None, str]:
    form = make_form(request)
    headers = {
        "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
        "Content-Length": str(len(form)),
    }
    leaves = request.kind == "leaves"
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        sent = form[: len(form) // 2] if leaves else form
        connection.request("POST", "/v1/audio/transcriptions", sent, headers)
        if leaves:
            return None, ""
        response = connection.getresponse()
        return response.status, response.read().decode()


def is_right(request: Request, expected: dict[Path, str], status: int | None, body: str) -> bool:
    if request.kind in BAD:
        keys = {"message", "type", "param", "code"}
        return status == BAD[request.kind] and (
            not status or set(json.loads(body)["error"]) == keys
        )
    if status != 200:
        return False
    # Subtitles break their lines where they like.
    text = GOOD[request.kind][1](body)
    return "".join(text.split()) == "".join(expected[request.recording.audio].split())


def resident_megabytes(process: int, field: str = "VmRSS") -> float:
    return (
        int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024
    )


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def converse(port: int, process: int, expected: dict[Path, str], request: Request) -> Outcome:
    """Tries again after a 429, so that the server gets all that the command line did."""
    turned_away = 0
    try:
        while (answer := post(port, request))[0] == 429:
            turned_away += 1
            time.sleep(RETRY_SECONDS)
        fault = "" if is_right(request, expected, *answer) else f"{answer[0]} {answer[1][:200]!r}"
    except (OSError, http.client.HTTPException, ValueError, KeyError) as error:
        fault = repr(error)
    fault = fault and f"{request.kind}: {fault}"
    return Outcome(fault, turned_away, resident_megabytes(process), time.perf_counter())


@contextmanager
def serving(command: Command) -> Iterator[tuple[int, int]]:
    """Gives the port and the process."""
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            if "listening on" not in line:
                raise BenchError(f"the server did not start: {line}")
            yield int(line.rpartition(":")[2]), server.pid
            server.terminate()
            log = server.communicate(timeout=60)[1]
            if server.returncode:
                raise BenchError(f"the server ended with status {server.returncode}: {log}")
        finally:
            server.kill()


def transcribe(
    command: Command, files: list[Path], manifest: Path
) -> tuple[Measurement, dict[Path, str]]:
    manifest.write_text("id\taudio\n" + "".join(f"{i}\t{file}\n" for i, file in enumerate(files)))
    cost = measure([*command, "--manifest", manifest])
    texts = [row.partition("\t")[2] for row in cost.output.decode().splitlines()[1:]]
    return cost, dict(zip(files, texts, strict=True))


def report(outcomes: list[Outcome], ours: Measurement, theirs: Measurement) -> bool:
    faults = Counter(outcome.fault for outcome in outcomes if outcome.fault)
    retries = sum(outcome.turned_away for outcome in outcomes)
    print(f"Answers: {len(outcomes) - faults.total()} right, {faults.total()} wrong")
    print(f"Retries after a 429: {retries}")
    for fault, count in faults.most_common(10):
        print(f"  {count} times {fault}")

    sizes = [outcome.megabytes for outcome in sorted(outcomes, key=lambda it: it.finished)]
    fifths = [max(sizes[i * len(sizes) // 5 : (i + 1) * len(sizes) // 5]) for i in range(5)]
    print("Most resident MB in each fifth:", *(f"{size:.0f}" for size in fifths))
    for name, cost in ("serve", ours), ("transcribe --manifest", theirs):
        times = f"{cost.seconds:.1f} s from its start, {cost.cpu_seconds:.1f} s of CPU"
        print(f"{name}: {times}, peak {cost.peak_megabytes:.0f} MB")
    throughput = theirs.seconds / ours.seconds
    print(f"Throughput: {throughput:.0%} of that of transcribe")
    verdicts = {
        "wrong answers": bool(faults),
        "memory grows": fifths[-1] > MOST_GROWTH * fifths[1],
        "too slow": throughput < LEAST_THROUGHPUT,
    }
    failed = [name for name, holds in verdicts.items() if holds]
    print(f"FAILED: {', '.join(failed)}" if failed else "All hold.")
    return not failed


def benchmark(args: argparse.Namespace, scratch: Path) -> bool:
    requests = plan(args.requests, workloads.make(args.manifest, args.length, scratch)["files"])
    good = [request.recording for request in requests if request.kind in GOOD]
    options = ["-m", args.model, "-l", "en", "--beam", args.beam, "-t", args.threads]
    command, manifest = [args.asr, "transcribe", *options], scratch / "good.tsv"
    # An untimed run downloads and packs the model, and brings it into the page cache.
    transcribe(command, [good[0].audio], manifest)
    print(f"{cpu_name()}; model {args.model}, beam {args.beam}, threads {args.threads}")
    print(f"{args.clients} clients, {len(requests)} requests", end=", ")
    print(
        f"{len(good)} of them good, with {sum(r.seconds for r in good):.0f} s of audio", flush=True
    )
    theirs, expected = transcribe(command, [recording.audio for recording in good], manifest)

    # Fewer places than clients, so that some are turned away.
    limits = ["--max-requests", max(1, args.clients * 3 // 4), "--max-upload", MAX_UPLOAD_MIB]
    start, cpu_before = time.perf_counter(), children_cpu_seconds()
    with serving([args.asr, "serve", "--port", 0, *options, *limits]) as (port, process):
        with ThreadPoolExecutor(args.clients) as pool:
            outcomes = list(pool.map(lambda it: converse(port, process, expected, it), requests))
        seconds, peak = time.perf_counter() - start, resident_megabytes(process, "VmHWM")
    ours = Measurement(seconds, children_cpu_seconds() - cpu_before, peak, b"")
    return report(outcomes, ours, theirs)


def main() -> None:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            sys.exit(0 if benchmark(args, Path(scratch)) else 1)
    except (BenchError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
