"""How each engine is prepared and run. Each returns its cost, and a text for each file."""

import hashlib
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from process import Measurement, measure, output_of

Result = tuple[Measurement, list[str]]


@dataclass(frozen=True)
class Settings:
    beam: int
    threads: int
    device: str = "cpu"


def run_asr(program: Path, model: Path, settings: Settings, files: list[Path]) -> Result:
    options = ["-m", model, "-l", "en", "--beam", settings.beam, "-t", settings.threads]
    options += ["--device", settings.device]
    cost = measure([program, "transcribe", *options, "-f", "json", *files], settings.threads)
    return cost, [json.loads(line)["text"] for line in cost.output.splitlines()]


def run_faster_whisper(model: Path, batch: int, settings: Settings, files: list[Path]) -> Result:
    script = Path(__file__).with_name("run_faster_whisper.py")
    options = ["--beam", settings.beam, "--threads", settings.threads, "--batch", batch]
    options += ["--device", settings.device]
    cost = measure([sys.executable, script, *options, model, *files], settings.threads)
    return cost, json.loads(cost.output)


def run_onnxruntime(model: Path, settings: Settings, files: list[Path]) -> Result:
    script = Path(__file__).with_name("run_onnxruntime.py")
    command = [sys.executable, script, "--threads", settings.threads, model, *files]
    cost = measure(command, settings.threads)
    return cost, json.loads(cost.output)


def run_whisper_cpp(program: Path, model: Path, settings: Settings, files: list[Path]) -> Result:
    options = ["-m", model, "-l", "en", "-bs", settings.beam, "-t", settings.threads, "-otxt"]
    cost = measure([program, *options, *files], settings.threads)
    outputs = [Path(f"{file}.txt") for file in files]
    texts = [output.read_text(encoding="utf-8", errors="replace") for output in outputs]
    for output in outputs:
        output.unlink()
    return cost, texts


def conversion_folder(model: Path, engine: str, cache: Path) -> Path:
    """A conversion is redone only if the checkpoint changes."""
    stamps = [(file.resolve(), file.stat().st_mtime_ns) for file in sorted(model.iterdir())]
    return cache / f"{engine}-{hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]}"


def convert_for_onnxruntime(model: Path, cache: Path) -> Path:
    target = conversion_folder(model, "onnx", cache)
    if not target.exists():
        print(f"Converting {model} for ONNX Runtime", file=sys.stderr)
        partial = target.with_suffix(".partial")
        output_of([sys.executable, Path(__file__).with_name("export_parakeet.py"), model, partial])
        partial.rename(target)
    return target


def convert_for_ctranslate2(model: Path, mel_bins: int, cache: Path) -> Path:
    target = conversion_folder(model, "ctranslate2", cache)
    if not target.exists():
        print(f"Converting {model} for CTranslate2", file=sys.stderr)
        partial = target.with_suffix(".partial")
        converter = [sys.executable, "-m", "ctranslate2.converters.transformers", "--force"]
        output_of([*converter, "--model", model, "--output_dir", partial, "--quantization", "int8"])
        shutil.copyfile(model / "tokenizer.json", partial / "tokenizer.json")
        (partial / "preprocessor_config.json").write_text(json.dumps({"feature_size": mel_bins}))
        partial.rename(target)
    return target
