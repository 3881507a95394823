"""Changes the random Whisper as fine-tunes do, and stores the tokens that transformers then gives.

tests/support/checkpoints.c makes the same changes to the weights.
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration
from whisper_random import FIXTURES, FOLDER, signal

EMBEDDING = "model.decoder.embed_tokens.weight"
GROWN = {"vocab_size": 1870}
DE, FR, TRANSLATE, TRANSCRIBE, UNTIMED, OWN = 264, 268, 361, 362, 366, 1868
PLAIN = {"language": "de", "task": "transcribe"}
FORCED = [[1, FR], [2, TRANSLATE], [3, UNTIMED]]
LENGTH = 80


def cases(plain: list[int], detected: int) -> dict[str, dict[str, Any]]:
    first = plain[4]
    own = {"lang_to_id": {"<|de|>": DE, "<|kab|>": OWN}, "task": "transcribe"}
    return {
        "task": {"generation": PLAIN | {"task": "translate"}},
        "forced": {"generation": {"forced_decoder_ids": FORCED}},
        "forced task": {"generation": {"forced_decoder_ids": [[1, None], [2, TRANSLATE]]}},
        "forced in config": {"config": {"forced_decoder_ids": FORCED}},
        "forced in both": {
            "config": {"forced_decoder_ids": FORCED},
            "generation": {"forced_decoder_ids": [[1, None], [2, TRANSCRIBE]]},
        },
        "forced and silenced": {"generation": {"forced_decoder_ids": FORCED, "task": "transcribe"}},
        "own output": {"generation": PLAIN, "own_output": True},
        "own language": {"config": GROWN, "generation": own | {"language": "<|kab|>"}},
        "own language detected": {"config": GROWN, "generation": own},
        "renamed language": {"generation": own | {"lang_to_id": {"<|kab|>": detected}}},
        "fewer languages": {"generation": own | {"lang_to_id": {"<|de|>": DE, "<|fr|>": FR}}},
        "added word": {"config": GROWN, "generation": PLAIN, "word": True},
        "no suppression": {"generation": PLAIN | {"suppress_tokens": [-1]}},
        "suppression": {"generation": PLAIN | {"suppress_tokens": [first, 5000]}},
        "suppression at first": {"generation": PLAIN | {"begin_suppress_tokens": [first]}},
        "n-grams": {"generation": PLAIN | {"no_repeat_ngram_size": 3, "repetition_penalty": 0.2}},
        "penalty": {"generation": PLAIN | {"repetition_penalty": 3.0}},
        "scaled": {"config": {"scale_embedding": True}, "generation": PLAIN},
    }


def generate(case: dict[str, Any], copied: list[int]) -> list[int]:
    """Without timestamps, which are left out of the running as they are in our decoding."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(FOLDER, name, dirs_exist_ok=True))
        for file, key in (("config.json", "config"), ("generation_config.json", "generation")):
            settings = json.loads((folder / file).read_text()) | case.get(key, {})
            (folder / file).write_text(json.dumps(settings))
        weights = {k: v.float() for k, v in load_file(folder / "model.safetensors").items()}
        if case.get("config") == GROWN:
            weights[EMBEDDING] = torch.cat([weights[EMBEDDING], 1.25 * weights[EMBEDDING][copied]])
        if case.get("own_output"):
            weights["proj_out.weight"] = -weights[EMBEDDING]
        save_file(weights, folder / "model.safetensors", {"format": "pt"})
        model = WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
    model.generation_config.suppress_tokens += range(261, 1869 if case.get("word") else 1870)
    mel = WhisperFeatureExtractor()(signal(), sampling_rate=16000, return_tensors="pt")
    options = {"force_unique_generate_call": True, "max_new_tokens": LENGTH}
    return model.generate(mel.input_features, **options)[0].tolist()


def main() -> None:
    plain = generate({"generation": PLAIN}, [])
    detected = generate({}, [])[1]
    copied = [detected, plain[6]]
    stored = cases(plain, detected)
    for name, case in stored.items():
        case["tokens"] = generate(case, copied)
        print(name, case["tokens"][:12], "as ever" if case["tokens"] == plain else "")
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(case)}" for name, case in stored.items())
    text = f'{{"copied": {copied}, "cases": {{\n{lines}\n}}}}\n'
    (FIXTURES / "whisper-variants.json").write_text(text)


if __name__ == "__main__":
    main()
