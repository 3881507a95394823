"""Prints a model folder's fingerprints, as models/weights/weight_files.c takes them.

The first holds in any precision that torch saves, and the second where BF16 was made by cutting
bits off. models/whisper/whisper.c has those of openai/whisper-large-v3-turbo.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import safe_open


def both(*modules: str) -> list[str]:
    return [f"{module}.{part}" for module in modules for part in ("weight", "bias")]


def attention(name: str) -> list[str]:
    first = both(f"{name}_layer_norm", f"{name}.q_proj")
    return [*first, f"{name}.k_proj.weight", *both(f"{name}.v_proj", f"{name}.out_proj")]


def names(config: dict[str, int]) -> Iterator[str]:
    """In the order of models/layers/declare.c."""
    yield from both("encoder.conv1", "encoder.conv2")
    for stack in ("encoder", "decoder"):
        yield f"{stack}.embed_positions.weight"
        parts = attention("self_attn") + (attention("encoder_attn") if stack == "decoder" else [])
        parts += both("final_layer_norm", "fc1", "fc2")
        for layer in range(config[f"{stack}_layers"]):
            yield from (f"{stack}.layers.{layer}.{part}" for part in parts)
        yield from both(f"{stack}.layer_norm")
    yield "decoder.embed_tokens.weight"


def fingerprint(values: torch.Tensor) -> str:
    result = 0xCBF29CE484222325
    for bits in (values.bfloat16() + 0).view(torch.uint16).tolist():
        result = (result ^ bits) * 0x100000001B3 % 2**64
    return hex(result)


def main(folder: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    with safe_open(folder / "model.safetensors", "pt") as file:
        parts = (file.get_slice(f"model.{name}") for name in names(config))
        rows = [part[:1] if len(part.get_shape()) > 1 else part[:] for part in parts]
    values = torch.cat([row.flatten() for row in rows]).float()
    print(fingerprint(values), fingerprint((values.view(torch.int32) & -65536).view(torch.float32)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
