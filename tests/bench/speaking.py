"""Times `asr speak` as whole processes that write to a pipe. `make bench-speak` runs this."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

from process import BenchError, cpu_name, measure

BYTES_PER_SECOND = 2 * 16000
ROUNDS = 5
SHORT = "The kettle had boiled before anyone came down to the kitchen."
LONG = (
    "When the ferry was late, as it was on most days in the winter, the passengers stood under the "
    "roof of the old fish market and talked about the weather, the price of bread and the new "
    "bridge that had been promised to them for as long as any of them could remember."
)


def seconds_to_first_sound(command: list[str]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        child.stdout.read(1)
        seconds = time.perf_counter() - start
        child.stdout.read()
    if child.returncode:
        raise BenchError(f"asr speak ended with status {child.returncode}")
    return seconds


def benchmark(asr: Path, voice: Path) -> None:
    speak = [str(asr), "speak", "--model", str(voice)]
    runs = [measure([*speak, f"{SHORT} {LONG} " * 5]) for _ in range(ROUNDS)]
    audio = len(runs[0].output) / BYTES_PER_SECOND
    wall = statistics.median(run.seconds for run in runs)
    cpu = statistics.median(run.cpu_seconds for run in runs)
    print(f"{cpu_name()}, the median of {ROUNDS} runs, with start-up")
    print(f"{audio:.0f} s of speech: {audio / wall:.0f} times real time")
    print(f"By CPU time: {audio / cpu:.0f} times")
    print(f"Peak memory: {max(run.peak_megabytes for run in runs):.0f} MB")
    for name, text in ("a short", SHORT), ("a long", LONG):
        first = statistics.median(seconds_to_first_sound([*speak, text]) for _ in range(ROUNDS))
        print(f"First sound of {name} sentence: {first:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asr", type=Path, required=True)
    parser.add_argument("--voice", type=Path, required=True, help="an English voice's folder")
    args = parser.parse_args()
    try:
        benchmark(args.asr, args.voice)
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
