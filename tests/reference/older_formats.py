"""Needs transformers 4. Writes the random Whisper's tokenizer in parts, and a pickled adapter that
uses more of PEFT than plain LoRA, with the logits that it gives.

Run it from the project's root, since the adapter names its base model by a relative path.
"""

import json
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import save_file
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration, WhisperTokenizer
from transformers import WhisperTokenizerFast as FastTokenizer
from whisper_random import KEPT_EVERY, TEXT, signal

BASE = "tests/fixtures/whisper-random"
PARTS, ADAPTER = Path("tests/fixtures/whisper-parts"), Path("tests/fixtures/whisper-dora")


def write_parts() -> None:
    FastTokenizer.from_pretrained(BASE).save_pretrained(PARTS)
    (PARTS / "tokenizer.json").unlink()
    WhisperTokenizer.from_pretrained(PARTS).save_pretrained(PARTS)
    (PARTS / "special_tokens_map.json").unlink()
    for path in PARTS.glob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text())) + "\n")


def write_adapter() -> None:
    torch.manual_seed(3)
    config = LoraConfig(
        r=2,
        target_modules=["q_proj", "fc1", "proj_out"],
        rank_pattern={"fc1": 3, "proj_out": 1},
        alpha_pattern={"decoder.layers.1.fc1": 5, "q_proj": 1},
        modules_to_save=["final_layer_norm"],
        bias="lora_only",
        use_dora=True,
    )
    model = WhisperForConditionalGeneration.from_pretrained(BASE, torch_dtype=torch.float32)
    adapted = get_peft_model(model, config).eval()
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            parameter.data += 0.1 * torch.randn_like(parameter)
    adapted.save_pretrained(ADAPTER, safe_serialization=False, save_embedding_layers=False)
    (ADAPTER / "README.md").unlink()

    model = WhisperForConditionalGeneration.from_pretrained(ADAPTER, torch_dtype=torch.float32)
    mel = WhisperFeatureExtractor()(signal(), sampling_rate=16000, return_tensors="pt")
    logits = model.eval()(mel.input_features, decoder_input_ids=torch.tensor([TEXT])).logits
    save_file({"logits": logits.flatten()[::KEPT_EVERY].clone()}, ADAPTER / "expected.safetensors")


if __name__ == "__main__":
    write_parts()
    write_adapter()
