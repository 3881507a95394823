"""Races `asr finetune` against the usual recipe in transformers, for `make bench-finetune`.

The peer runs in float32, and pads every clip to a window of its own. A step is one update on a full
window with 200 tokens. Our epoch is the whole command, and the peer's is extrapolated from steps.
"""

import argparse
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import workloads
from process import BenchError, cpu_name, measure, output_of, usable_cores
from workloads import Recording

TOKENS, SAME_SHAPE_STEPS = 200, 8


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asr", type=Path, required=True)
    parser.add_argument("--program", type=Path, required=True, help="finetune_steps.c, built")
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--manifest", type=lambda text: Path(text).expanduser().absolute())
    parser.add_argument("--length", type=float, default=600, help="seconds of speech")
    parser.add_argument("--steps", type=int, default=30)
    return parser.parse_args()


def write_manifest(path: Path, clips: list[Recording]) -> Path:
    rows = (f"{i}\t{clip.audio}\t{clip.text}\n" for i, clip in enumerate(clips))
    path.write_text("id\taudio\ttext\n" + "".join(rows), encoding="utf-8")
    return path


def benchmark(args: argparse.Namespace, scratch: Path) -> None:
    """Our epoch is the whole command, with two validations of one clip, and its files."""
    clips = workloads.make(args.manifest, args.length, scratch)["files"]
    train = write_manifest(scratch / "train.tsv", clips)
    valid = write_manifest(scratch / "valid.tsv", clips[:1])
    model, tuned = output_of([args.asr, "pull", args.model]).strip(), scratch / "model"
    print(cpu_name())
    print(f"Model {args.model}, threads {args.threads}; transformers {version('transformers')}")
    print(f"{len(clips)} clips of {sum(c.seconds for c in clips) / len(clips):.1f} s", flush=True)

    options = ["--train", train, "--valid", valid, "--out", tuned, "-t", args.threads, "epochs=1"]
    epoch = measure([args.asr, "finetune", "-m", model, *options])
    ours = [args.program, model, args.threads, SAME_SHAPE_STEPS, TOKENS]
    first = float(output_of(ours))
    # The tuned folder has the processor's files, which a download may lack.
    script = Path(__file__).with_name("run_transformers.py")
    peer = measure([sys.executable, script, tuned, args.steps, TOKENS, train], args.threads)
    step = max(first, float(output_of(ours)))
    their_step, their_clip = map(float, peer.output.split())
    their_epoch = their_clip * len(clips)
    print(
        f"One window of {TOKENS} tokens: {step:.2f} s against {their_step:.2f}, "
        f"{their_step / step:.2f} times as fast"
    )
    print(
        f"One epoch: {epoch.seconds:.0f} s against {their_epoch:.0f} (from {args.steps} steps), "
        f"{their_epoch / epoch.seconds:.2f} times as fast"
    )
    print(f"Peak MB: {epoch.peak_megabytes:.0f} against {peer.peak_megabytes:.0f}")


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
