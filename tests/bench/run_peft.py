"""Parakeet with LoRA in transformers and PEFT, on the modules that `asr finetune` adapted.

    run_peft.py MODEL_FOLDER TUNED_FOLDER STEPS BATCH_SECONDS MANIFEST

Batches hold clips of like length, so that there is little padding. Prints the seconds that a second
of speech takes, over STEPS batches that are spread evenly.
"""

import csv
import sys
import time
import wave

import numpy as np
import peft
import torch
import transformers

RATE = 16000
Clip = tuple[np.ndarray, str]


def read_clips(manifest: str) -> list[Clip]:
    clips = []
    with open(manifest, encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            with wave.open(row["audio"]) as file:
                samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
            clips.append((samples.astype(np.float32) / 32768, row["text"]))
    return clips


def make_batches(clips: list[Clip], seconds: float) -> list[list[Clip]]:
    batches: list[list[Clip]] = [[]]
    for clip in sorted(clips, key=lambda clip: len(clip[0])):
        if sum(len(samples) for samples, _ in batches[-1]) + len(clip[0]) / 2 > seconds * RATE:
            batches.append([])
        batches[-1].append(clip)
    return [batch for batch in batches if batch]


def main() -> None:
    original, tuned, manifest = sys.argv[1], sys.argv[2], sys.argv[5]
    kind = transformers.AutoConfig.from_pretrained(original).model_type.split("_")[1].upper()
    family = getattr(transformers, f"ParakeetFor{kind}")
    base = family.from_pretrained(original, dtype=torch.float32)
    # As in asr, there is no dropout, and batch norm keeps its statistics.
    model = peft.PeftModel.from_pretrained(base, f"{tuned}/adapter", is_trainable=True).eval()
    learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(learning, lr=1e-4, fused=True)
    processor = transformers.AutoProcessor.from_pretrained(tuned)
    batches = make_batches(read_clips(manifest), float(sys.argv[4]))
    steps = min(int(sys.argv[3]), len(batches))
    chosen = [batches[(2 * i + 1) * len(batches) // (2 * steps)] for i in range(steps)]
    ends = []
    for batch in [chosen[0], *chosen]:  # the first only touches the memory
        audio, texts = (list(part) for part in zip(*batch, strict=True))
        inputs = processor(audio, text=texts, sampling_rate=RATE)
        if kind == "CTC":
            del inputs["decoder_input_ids"]
        model(**inputs).loss.backward()
        torch.nn.utils.clip_grad_norm_(learning, 1)
        optimizer.step()
        optimizer.zero_grad()
        ends.append(time.perf_counter())
    print((ends[-1] - ends[0]) * RATE / sum(len(clip[0]) for batch in chosen for clip in batch))


if __name__ == "__main__":
    main()
