"""Races `asr transcribe` against other engines. `make bench` runs this.

Downloading, converting, packing and one untimed run of each engine come before the clock starts.
All read the same 16 kHz WAV files. asr runs before and after the peers, so that drift shows.
faster-whisper runs with its defaults, in int8 or on a GPU in float16, once sequentially and once in
batches of 8, which span files when none is longer than 30 seconds; it imports neither PyTorch nor
transformers. The peer of Parakeet TDT is ONNX Runtime in int8, on the CPU only. WER comes from
`asr score --normalize english`, and a MB is 2^20 bytes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path

import engines
import workloads
from process import BenchError, Measurement, cpu_name, output_of, usable_cores
from workloads import Recording

Engine = Callable[[list[Path]], engines.Result]
NAMES = (*workloads.NAMES, "floor", "threads")
BATCH = 8
ROW = "{:<30}{:>9}{:>13}{:>10}{:>8}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asr", type=Path, required=True)
    parser.add_argument("--floor", type=Path, required=True, help="the program in floor.c")
    parser.add_argument("--folder", type=Path, required=True, help="keeps converted models")
    parser.add_argument("--model", default="base")
    parser.add_argument("--beam", type=int, help="default 5, or 1 for Parakeet")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--work", type=lambda text: text.split(","), default=NAMES)
    parser.add_argument("--manifest", type=user_path)
    parser.add_argument("--length", type=float, default=240, help="seconds of speech")
    parser.add_argument("--whisper-cpp", type=user_path)
    parser.add_argument("--whisper-cpp-model", type=user_path)
    args = parser.parse_args()
    args.work = [name for name in args.work if name != "train"]  # that one is training.py's
    if args.device == "cuda":
        args.work = [name for name in args.work if name not in ("floor", "threads")]
    if not set(args.work) <= set(NAMES):
        parser.error(f"WORK takes some of {','.join(NAMES)},train")
    if bool(args.whisper_cpp) != bool(args.whisper_cpp_model):
        parser.error("WHISPER_CPP and WHISPER_CPP_MODEL go together")
    return args


def user_path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def word_error_rate(asr: Path, recordings: list[Recording], texts: list[str]) -> float | None:
    with tempfile.TemporaryDirectory() as folder:
        tables = Path(folder, "references.tsv"), Path(folder, "hypotheses.tsv")
        for table, column in zip(tables, ([r.text for r in recordings], texts), strict=True):
            rows = (f"{i}\t{' '.join(text.split())}\n" for i, text in enumerate(column))
            table.write_text("id\ttext\n" + "".join(rows), encoding="utf-8")
        report = output_of([asr, "score", "--normalize", "english", "--json", *tables])
    return json.loads(report).get("wer")


def run_row(asr: Path, name: str, engine: Engine, recordings: list[Recording]) -> Measurement:
    cost, texts = engine([recording.audio for recording in recordings])
    wer = word_error_rate(asr, recordings, texts)
    figures = f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", f"{cost.peak_megabytes:.0f}"
    print(ROW.format(name, *figures, "-" if wer is None else f"{wer:.2f}"), flush=True)
    return cost


def race(asr: Path, ours: Engine, peers: dict[str, Engine], recordings: list[Recording]) -> None:
    """We run first and last, so that drift in the machine shows, and count our slower run."""
    print(ROW.format("", "seconds", "CPU seconds", "peak MB", "WER"), flush=True)
    first = run_row(asr, "asr", ours, recordings).seconds
    times = {name: run_row(asr, name, peer, recordings).seconds for name, peer in peers.items()}
    last = run_row(asr, "asr, again", ours, recordings).seconds
    fastest = min(times, key=times.__getitem__)
    ratio = times[fastest] / max(first, last)
    print(f"asr is {ratio:.2f} times as fast as the fastest peer ({fastest}).")


def compare_threads(asr: Path, model: Path, settings: engines.Settings, audio: Path) -> None:
    """Both sides take the recording once for each thread. They take turns, to even out drift."""
    count, alone = settings.threads, engines.Settings(settings.beam, 1)
    together = apart = 0.0
    for _ in range(2):
        together += engines.run_asr(asr, model, settings, [audio] * count)[0].seconds
        with ThreadPoolExecutor(count) as pool:
            runs = pool.map(partial(engines.run_asr, asr, model, alone), [[audio]] * count)
            apart += max(cost.seconds for cost, _ in runs)
    print(f"\n{count} threads have {apart / together:.0%} of the throughput of {count} processes.")


def prepare_peers(
    args: argparse.Namespace, facts: dict, settings: engines.Settings
) -> dict[str, Engine]:
    model = Path(facts["folder"])
    if facts["architecture"] == "parakeet_tdt" and args.device == "cpu":
        exported = engines.convert_for_onnxruntime(model, args.folder)
        return {"ONNX Runtime": partial(engines.run_onnxruntime, exported, settings)}
    if facts["architecture"] != "whisper":
        raise BenchError("there are peers only for Whisper, and for Parakeet TDT on the CPU")
    converted = engines.convert_for_ctranslate2(model, facts["mel_bins"], args.folder)
    peers: dict[str, Engine] = {
        name: partial(engines.run_faster_whisper, converted, batch, settings)
        for name, batch in (("faster-whisper", 0), (f"faster-whisper, batches of {BATCH}", BATCH))
    }
    if args.whisper_cpp:
        peers["whisper.cpp"] = partial(
            engines.run_whisper_cpp, args.whisper_cpp, args.whisper_cpp_model, settings
        )
    return peers


def benchmark(args: argparse.Namespace, scratch: Path) -> None:
    work = workloads.make(args.manifest, args.length, scratch)
    # This downloads and packs the model, with its progress and errors on the terminal.
    info = subprocess.run([args.asr, "info", "--json", args.model], stdout=subprocess.PIPE)
    if info.returncode:
        sys.exit(info.returncode)
    facts = json.loads(info.stdout)
    is_whisper = facts["architecture"] == "whisper"
    packages = ("faster-whisper", "ctranslate2") if is_whisper else ("onnxruntime",)
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    args.beam = args.beam or (5 if is_whisper else 1)
    model, settings = Path(facts["folder"]), engines.Settings(args.beam, args.threads, args.device)
    ours = partial(engines.run_asr, args.asr, model, settings)
    print(f"{cpu_name()}, {facts['kernels']} kernels")
    print(f"Model {args.model}, beam {args.beam}, threads {args.threads}; {versions}", flush=True)
    if "floor" in args.work and is_whisper:
        print("\n" + output_of([args.floor, model, args.threads, args.beam]), end="")
    if "threads" in args.work:
        compare_threads(args.asr, model, settings, work["long"][0].audio)
    races = [name for name in args.work if name in work]
    if not races:
        return

    peers = prepare_peers(args, facts, settings)
    # An untimed run brings each engine's code and weights into the page cache.
    for engine in ours, *peers.values():
        engine([work["clip"][0].audio])
    for name in races:
        count, seconds = len(work[name]), sum(recording.seconds for recording in work[name])
        print(f"\n{name}: {seconds:.1f} s of audio in {count} file{'s' * (count > 1)}")
        race(args.asr, ours, peers, work[name])


def main() -> None:
    args = parse_arguments()
    if not args.work:
        return
    try:
        args.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=args.folder) as scratch:
            benchmark(args, Path(scratch))
    except (BenchError, ImportError, OSError, UnicodeError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
