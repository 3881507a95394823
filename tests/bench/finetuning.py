"""Races `asr finetune` against the usual recipe in transformers, for `make bench-finetune`.

The peer runs in float32, and its epoch is extrapolated from steps. With Parakeet both train the
same LoRA adapters, and our epochs are timed as metrics.tsv has them. With Whisper both train every
weight, the peer pads every clip to a window of its own, and our epoch is the whole command.
"""

import argparse
import configparser
import csv
import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import workloads
from process import BenchError, Command, cpu_name, measure, output_of, usable_cores
from workloads import Recording

TOKENS, SAME_SHAPE_STEPS = 200, 8


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asr", type=Path, required=True)
    parser.add_argument("--program", type=Path, required=True, help="finetune_steps.c, built")
    parser.add_argument("--model", default="parakeet")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--manifest", type=lambda text: Path(text).expanduser().absolute())
    parser.add_argument("--length", type=float, default=600, help="seconds of speech")
    parser.add_argument("--steps", type=int, default=30)
    return parser.parse_args()


def write_manifest(path: Path, clips: list[Recording]) -> Path:
    rows = (f"{i}\t{clip.audio}\t{clip.text}\n" for i, clip in enumerate(clips))
    path.write_text("id\taudio\ttext\n" + "".join(rows), encoding="utf-8")
    return path


def race_parakeet(args: argparse.Namespace, command: Command, scratch: Path, speech: float) -> None:
    """Our second epoch finds the frozen blocks' results kept. Each includes validating one clip."""
    ours = measure([*command, "--lora", "epochs=2", "valid_every=2"])
    tuned, keys = scratch / "model", configparser.ConfigParser(inline_comment_prefixes="#")
    with (tuned / "metrics.tsv").open() as file:
        first, both = (float(row["seconds"]) for row in csv.DictReader(file, delimiter="\t"))
    keys.read_string("[run]\n" + (tuned / "train.ini").read_text())
    sizes = [args.steps, keys["run"]["batch_seconds"], scratch / "train.tsv"]
    script = Path(__file__).with_name("run_peft.py")
    peer = measure([sys.executable, script, args.folder, tuned, *sizes], args.threads)
    theirs = float(peer.output) * speech
    print(f"The peer's epoch: {theirs:.0f} s, from up to {args.steps} steps")
    for name, seconds in ("first", first), ("second", both - first):
        print(f"Our {name} epoch: {seconds:.0f} s, {theirs / seconds:.2f} times as fast")
    print(f"Our whole command, which loads and writes the model too: {ours.seconds:.0f} s")
    print(f"Peak MB: {ours.peak_megabytes:.0f} against {peer.peak_megabytes:.0f}")


def race_whisper(args: argparse.Namespace, command: Command, scratch: Path, clips: int) -> None:
    """A step is one update on a full window. Our epoch has two validations of one clip."""
    epoch, tuned, train = measure([*command, "epochs=1"]), scratch / "model", scratch / "train.tsv"
    ours = [args.program, args.folder, args.threads, SAME_SHAPE_STEPS, TOKENS]
    first = float(output_of(ours))
    # The tuned folder has the processor's files, which a download may lack.
    script = Path(__file__).with_name("run_transformers.py")
    peer = measure([sys.executable, script, tuned, args.steps, TOKENS, train], args.threads)
    step = max(first, float(output_of(ours)))
    their_step, their_clip = map(float, peer.output.split())
    their_epoch = their_clip * clips
    print(
        f"One window of {TOKENS} tokens: {step:.2f} s against {their_step:.2f}, "
        f"{their_step / step:.2f} times as fast"
    )
    print(
        f"One epoch: {epoch.seconds:.0f} s against {their_epoch:.0f} (from {args.steps} steps), "
        f"{their_epoch / epoch.seconds:.2f} times as fast"
    )
    print(f"Peak MB: {epoch.peak_megabytes:.0f} against {peer.peak_megabytes:.0f}")


def benchmark(args: argparse.Namespace, scratch: Path) -> None:
    clips = workloads.make(args.manifest, args.length, scratch)["files"]
    train = write_manifest(scratch / "train.tsv", clips)
    valid = write_manifest(scratch / "valid.tsv", clips[:1])
    args.folder = Path(output_of([args.asr, "pull", args.model]).strip())
    print(cpu_name())
    print(f"Model {args.model}, threads {args.threads}; transformers {version('transformers')}")
    print(f"{len(clips)} clips of {sum(c.seconds for c in clips) / len(clips):.1f} s", flush=True)

    command = [args.asr, "finetune", "-m", args.folder, "-t", args.threads]
    command += ["--train", train, "--valid", valid, "--out", scratch / "model"]
    if json.loads((args.folder / "config.json").read_text())["model_type"] == "whisper":
        race_whisper(args, command, scratch, len(clips))
    else:
        race_parakeet(args, command, scratch, sum(clip.seconds for clip in clips))


def main() -> None:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            benchmark(args, Path(scratch))
    except (BenchError, ImportError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
