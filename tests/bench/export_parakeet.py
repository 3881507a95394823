"""Exports a Parakeet TDT for run_onnxruntime.py, with int8 products as the usual exports have."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoFeatureExtractor, AutoModelForTDT, AutoTokenizer

Tensors = tuple[torch.Tensor, ...]


class Part(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model


class Encoder(Part):
    def forward(self, mel: torch.Tensor) -> torch.Tensor:
        return self.model.encoder_projector(self.model.encoder(mel).last_hidden_state)[0]


class Predictor(Part):
    def forward(self, token: torch.Tensor, hidden: torch.Tensor, cell: torch.Tensor) -> Tensors:
        decoder = self.model.decoder
        text, state = decoder.lstm(decoder.embedding(token), (hidden, cell))
        return decoder.decoder_projector(text[0]), *state


class Joint(Part):
    def forward(self, sums: torch.Tensor) -> torch.Tensor:
        return self.model.joint.head(sums.relu())


def export(part: Part, inputs: dict[str, torch.Tensor], target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        exact = f"{folder}/exact.onnx"  # a Path is taken for a stream, which holds only 2 GB
        axes = {"mel": {1: "frames"}} if "mel" in inputs else None
        values, names = tuple(inputs.values()), list(inputs)
        torch.onnx.export(
            part.eval(), values, exact, input_names=names, dynamic_axes=axes, dynamo=False
        )
        # Without VNNI, full-range weights would saturate.
        quantize_dynamic(
            exact,
            target,
            ["MatMul", "Gemm", "LSTM"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("target", type=Path)
    args = parser.parse_args()
    args.target.mkdir(exist_ok=True)
    model = AutoModelForTDT.from_pretrained(args.model, attn_implementation="eager").float()
    config = model.config
    state = torch.zeros(config.num_decoder_layers, 1, config.decoder_hidden_size)
    start = {"token": torch.tensor([[0]]), "hidden": state, "cell": state.clone()}
    mel = torch.zeros(1, 200, config.encoder_config.num_mel_bins)
    export(Encoder(model), {"mel": mel}, args.target / "encoder.onnx")
    export(Predictor(model), start, args.target / "predictor.onnx")
    export(Joint(model), {"sums": state[0]}, args.target / "joint.onnx")
    np.save(
        args.target / "filters.npy", AutoFeatureExtractor.from_pretrained(args.model).mel_filters
    )
    ids = list(range(config.blank_token_id))
    facts = {
        "pieces": AutoTokenizer.from_pretrained(args.model).convert_ids_to_tokens(ids),
        "durations": config.durations,
        "most_in_a_frame": config.max_symbols_per_step,
        "state": list(state.shape),
    }
    (args.target / "facts.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main()
