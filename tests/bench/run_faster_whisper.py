"""Transcribes English with faster-whisper, and prints a JSON list of the files' texts."""

import argparse
import bisect
import itertools
import json
import sys

# Inference needs neither, but some versions of CTranslate2 import them if they are installed.
sys.modules.update(torch=None, transformers=None)

import numpy as np  # noqa: E402
from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio  # noqa: E402

RATE = 16000
WINDOW = 30 * RATE


def one_by_one(
    engine: WhisperModel | BatchedInferencePipeline, files: list[str], **options: int | str
) -> list[str]:
    return ["".join(s.text for s in engine.transcribe(file, **options)[0]) for file in files]


def in_batches(model: WhisperModel, files: list[str], **options: int | str) -> list[str]:
    """The pipeline batches within one recording, so short files go to it as clips of one."""
    pipeline = BatchedInferencePipeline(model)
    if len(files) == 1:
        return one_by_one(pipeline, files, **options)
    clips = [decode_audio(file) for file in files]
    if max(map(len, clips)) > WINDOW:
        return one_by_one(pipeline, files, **options)
    edges = [n / RATE for n in itertools.accumulate(map(len, clips), initial=0)]
    spans = [{"start": start, "end": end} for start, end in itertools.pairwise(edges)]
    texts = [""] * len(files)
    for segment in pipeline.transcribe(np.concatenate(clips), clip_timestamps=spans, **options)[0]:
        # A segment starts with its clip, to the nearest millisecond.
        texts[bisect.bisect(edges, segment.start + 0.002, hi=len(files)) - 1] += segment.text
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beam", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--batch", type=int, required=True, help="0 for the sequential algorithm")
    parser.add_argument("--device", choices=("cpu", "cuda"), required=True)
    parser.add_argument("model")
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()

    precision = "float16" if args.device == "cuda" else "int8"
    model = WhisperModel(args.model, args.device, compute_type=precision, cpu_threads=args.threads)
    options = {"language": "en", "beam_size": args.beam}
    if args.batch:
        print(json.dumps(in_batches(model, args.files, batch_size=args.batch, **options)))
    else:
        print(json.dumps(one_by_one(model, args.files, **options)))


if __name__ == "__main__":
    main()
