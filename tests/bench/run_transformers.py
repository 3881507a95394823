"""The usual fine-tuning recipe: every clip is padded to a window of its own.

    run_transformers.py MODEL_FOLDER STEPS TOKENS MANIFEST

Prints the seconds of an update on one window of TOKENS tokens, and then those spent on each clip.
"""

import csv
import itertools
import sys
import time
import wave
from collections.abc import Iterable

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

CLIPS_A_STEP, SAME_SHAPE_STEPS = 2, 8
Batch = tuple[torch.Tensor, torch.Tensor]


def seconds_a_step(model: torch.nn.Module, batches: Iterable[Batch]) -> float:
    """The first is not timed, since it touches the memory."""
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    ends = []
    for features, labels in batches:
        model(input_features=features, labels=labels, use_cache=False).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        ends.append(time.perf_counter())
    return (ends[-1] - ends[0]) / (len(ends) - 1)


def prepare(processor: WhisperProcessor, rows: list[dict[str, str]]) -> Batch:
    clips = []
    for row in rows:
        with wave.open(row["audio"]) as file:
            clips.append(np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768)
    features = processor(clips, sampling_rate=16000, return_tensors="pt").input_features
    texts = processor.tokenizer([row["text"] for row in rows], padding=True, return_tensors="pt")
    return features, texts.input_ids.masked_fill(texts.attention_mask == 0, -100)[:, 1:]


def main() -> None:
    folder, steps, tokens, manifest = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
    model = WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32).train()
    window = torch.rand(1, model.config.num_mel_bins, 3000), torch.randint(50000, (1, tokens))
    print(seconds_a_step(model, [window] * (SAME_SHAPE_STEPS + 1)))
    processor = WhisperProcessor.from_pretrained(folder)
    with open(manifest, encoding="utf-8") as file:
        rows = itertools.cycle(list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)))
    batches = [
        prepare(processor, [next(rows) for _ in range(CLIPS_A_STEP)]) for _ in range(steps + 1)
    ]
    print(seconds_a_step(model, batches) / CLIPS_A_STEP)


if __name__ == "__main__":
    main()
