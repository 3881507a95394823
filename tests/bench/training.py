"""Races a training step of the tiny preset against PyTorch's. `make bench` runs this.

A step is the forward and backward passes, clipping and AdamW, with dropout, CTC and the guide, and
without the frontend. Both sides get the same weights, batches and threads, and must agree on the
first loss. Batches are sorted by length, so that PyTorch has little padding. Each side takes the
steps twice, and the second pass is timed. PyTorch runs the model in tests/reference eagerly in
float32, with fused AdamW, channels last, and fused attention except in guided layers.
"""

import argparse
import json
import math
import random
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from process import BenchError, Command, cpu_name, measure, usable_cores

HERE = Path(__file__).resolve().parent
PRESET = HERE.parents[1] / "models" / "presets" / "tiny.ini"
VOCABULARY = 32
FRAMES_PER_SECOND, TOKENS_PER_SECOND = 100, 12
SHORTEST, LONGEST, CORPUS = 1, 10, 3600  # seconds
ROW = "{:<14}{:>11}{:>10}{:>12}"

Utterances = list[dict[str, int]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="train_steps.c, built")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--steps", type=int, default=30)
    args = parser.parse_args()
    if min(args.threads, args.steps) < 1:
        parser.error("THREADS and STEPS must be at least 1")
    return args


def make_batches(steps: int) -> list[Utterances]:
    """An hour of utterances is sorted by length and cut into batches, of which some are drawn."""
    seconds = float(re.findall(r"^batch_seconds *= *(\S+)", PRESET.read_text(), re.MULTILINE)[0])
    chance = random.Random(0)
    count = 2 * CORPUS // (SHORTEST + LONGEST)
    batches: list[Utterances] = []
    room = 0.0
    for length in sorted(chance.uniform(SHORTEST, LONGEST) for _ in range(count)):
        if length > room:
            batches.append([])
            room = seconds
        room -= length
        tokens = round(length * TOKENS_PER_SECOND * chance.uniform(0.9, 1.1))
        batches[-1].append({"frames": round(length * FRAMES_PER_SECOND), "tokens": tokens})
    return chance.choices(batches, k=steps)


def padding_of(batches: list[Utterances], key: str) -> float:
    lengths = [[utterance[key] for utterance in batch] for batch in batches]
    return 1 - sum(map(sum, lengths)) / sum(max(batch) * len(batch) for batch in lengths)


def run_row(name: str, command: Command, threads: int) -> dict[str, float]:
    cost = measure(command, threads)
    result = json.loads(cost.output) | {"megabytes": cost.peak_megabytes}
    figures = f"{1000 * result['seconds']:.1f}", f"{cost.peak_megabytes:.0f}"
    print(ROW.format(name, *figures, f"{result['first_loss']:.4f}"), flush=True)
    return result


def race(args: argparse.Namespace, plan: Path) -> None:
    """We run first and last, so that drift in the machine shows, and count our slower run."""
    ours = [args.program, plan, PRESET]
    python = ["env", f"PYTHONPATH={HERE.parent / 'reference'}", sys.executable]
    print(ROW.format("", "ms a step", "peak MB", "first loss"), flush=True)
    first = run_row("asr", ours, args.threads)
    peer = run_row("PyTorch", [*python, HERE / "run_pytorch.py", plan, PRESET], args.threads)
    last = run_row("asr, again", ours, args.threads)
    if not math.isclose(first["first_loss"], peer["first_loss"], rel_tol=1e-3):
        raise BenchError("the first losses differ, so the two are not training the same model")
    ratio = peer["seconds"] / max(first["seconds"], last["seconds"])
    share = max(first["megabytes"], last["megabytes"]) / peer["megabytes"]
    print(
        f"asr is {ratio:.2f} times as fast as PyTorch on {first['parameters']:,} parameters, "
        f"in {share:.0%} of the memory "
        f"(importing PyTorch takes {peer['imported_megabytes']:.0f} MB)."
    )


def benchmark(args: argparse.Namespace, plan: Path) -> None:
    batches = make_batches(args.steps)
    plan.write_text(
        json.dumps({"threads": args.threads, "vocabulary": VOCABULARY, "batches": batches})
    )
    frames = sum(utterance["frames"] for batch in batches for utterance in batch)
    print(f"\n{cpu_name()}\nPreset tiny, threads {args.threads}; PyTorch {version('torch')}")
    print(
        f"\ntrain: {args.steps} steps of {frames / FRAMES_PER_SECOND / args.steps:.1f} s of audio; "
        f"padding is {padding_of(batches, 'frames'):.1%} of PyTorch's frames "
        f"and {padding_of(batches, 'tokens'):.1%} of its tokens"
    )
    race(args, plan)


def main() -> None:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            benchmark(args, Path(scratch, "plan.json"))
    except (BenchError, ImportError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
