"""Writes tests/fixtures/whisper-lora with PEFT, and the losses and gradients of a fine-tuning.

Run it from the project's root, since the adapter names its base model by a relative path.
"""

import json
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import save_file
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration
from whisper_random import signal

BASE, ADAPTER = "tests/fixtures/whisper-random", Path("tests/fixtures/whisper-lora")
KEPT_EVERY = 23
INPUTS = [364, 40, 3, 261, 262, 362, 367, 77, 200, 41, 41, 400]
TARGETS = [-100, -100, -100, 262, -100, 367, 77, 200, 41, 41, 400, 260]
WHOLE, CLOSING, STRIDE = 356, 16, 8  # positions kept for 6 s of audio


def load() -> WhisperForConditionalGeneration:
    return WhisperForConditionalGeneration.from_pretrained(BASE, dtype=torch.float32).eval()


def encode_sampled(model: WhisperForConditionalGeneration, mel: torch.Tensor) -> torch.Tensor:
    """A sample that counts for eight positions is the same as eight copies of it."""
    encoder, gelu = model.model.encoder, torch.nn.functional.gelu
    x = gelu(encoder.conv2(gelu(encoder.conv1(mel)))).permute(0, 2, 1)
    rows = torch.arange(x.shape[1])
    padding = rows[WHOLE:-CLOSING]
    rows[WHOLE:-CLOSING] = padding - (padding - WHOLE) % STRIDE + STRIDE // 2
    x = (x + encoder.embed_positions.weight)[:, rows]
    for layer in encoder.layers:
        x = layer(x, None)
    return encoder.layer_norm(x)


def learn(case: str, model: torch.nn.Module, **audio: object) -> dict[str, torch.Tensor]:
    logits = model(**audio, decoder_input_ids=torch.tensor([INPUTS])).logits[0]
    loss = torch.nn.functional.cross_entropy(
        logits, torch.tensor(TARGETS), reduction="sum", label_smoothing=0.1
    )
    loss.backward()
    results = {"loss": loss} | {
        name.removeprefix("base_model.model.").replace(".default", ""): parameter.grad
        for name, parameter in model.named_parameters()
        if parameter.grad is not None
    }
    return {
        f"{case}.{name}": values.detach().flatten()[::KEPT_EVERY].clone()
        for name, values in results.items()
    }


def main() -> None:
    mel = WhisperFeatureExtractor()(signal(), sampling_rate=16000, return_tensors="pt")
    mel = mel.input_features
    expected = learn("full", load(), input_features=mel)
    model = load()
    expected |= learn("sampled", model, encoder_outputs=[encode_sampled(model, mel)])

    torch.manual_seed(2)
    targets = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"]
    config = LoraConfig(r=2, lora_alpha=3, target_modules=targets, init_lora_weights=False)
    adapted = get_peft_model(load(), config).eval()
    expected |= learn("lora", adapted, input_features=mel)
    adapted.save_pretrained(ADAPTER)
    (ADAPTER / "README.md").unlink()
    described = ADAPTER / "adapter_config.json"
    described.write_text(
        json.dumps(json.loads(described.read_text()) | {"target_modules": targets})
    )
    save_file(expected, "tests/fixtures/whisper-tuning-expected.safetensors")


if __name__ == "__main__":
    main()
