"""Writes tests/fixtures/whisper-random, and what transformers and PyTorch compute with it."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    GenerationConfig,
    WhisperConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)
from transformers.models.whisper.tokenization_whisper import LANGUAGES

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDER = FIXTURES / "whisper-random"
KEPT_EVERY = 7  # of a large result's values, to keep the fixture small
TEXT = [40, 3, 77, 200, 41, 41, 9, 256, 12]
SECOND_TEXT = [5, 130, 64, 5]
FRAMES = 231, 60  # of the two sequences in the gradient's batch


def write_tokenizer() -> dict[str, int]:
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġt", "he", "Ġthe", "Ġa"]
    merges = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("Ġ", "a")]
    tokenizer = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    names = ["endoftext", "startoftranscript", *list(LANGUAGES)[:99], "translate", "transcribe"]
    names += ["startoflm", "startofprev", "nospeech", "notimestamps"]
    tokenizer.add_special_tokens([AddedToken(f"<|{name}|>", special=True) for name in names])
    tokenizer.save(str(FOLDER / "tokenizer.json"), pretty=False)
    return {name: tokenizer.token_to_id(f"<|{name}|>") for name in names}


def write_model(ids: dict[str, int]) -> WhisperForConditionalGeneration:
    end, first_time = ids["endoftext"], ids["notimestamps"] + 1
    tokens = {"bos_token_id": end, "eos_token_id": end, "pad_token_id": end}
    tokens["decoder_start_token_id"] = ids["startoftranscript"]
    shape = {"model_type": "whisper", "vocab_size": first_time + 1501, "num_mel_bins": 80}
    shape |= {"d_model": 32, "max_source_positions": 1500, "max_target_positions": 448}
    shape |= {"encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": 72}
    shape |= {"decoder_layers": 2, "decoder_attention_heads": 4, "decoder_ffn_dim": 40}
    generation = tokens | {
        "is_multilingual": True,
        "alignment_heads": [[0, 3], [1, 0], [1, 2]],
        "lang_to_id": {f"<|{code}|>": ids[code] for code in list(LANGUAGES)[:99]},
        "task_to_id": {task: ids[task] for task in ("transcribe", "translate")},
        "no_timestamps_token_id": ids["notimestamps"],
        "prev_sot_token_id": ids["startofprev"],
        "max_initial_timestamp_index": 50,
        "suppress_tokens": [1, 2, 7, *range(end + 1, ids["notimestamps"])],
    }
    (FOLDER / "config.json").write_text(json.dumps(shape | tokens) + "\n")
    (FOLDER / "generation_config.json").write_text(json.dumps(generation) + "\n")

    config = WhisperConfig(**shape, **tokens, attn_implementation="eager")
    model = WhisperForConditionalGeneration(config).eval()
    model.generation_config = GenerationConfig(**generation)
    torch.manual_seed(1)
    for name, parameter in model.named_parameters():
        values = torch.randn_like(parameter)
        if "embed_tokens" in name:
            values *= torch.where(torch.arange(len(values)) <= end, 0.7, 0.3)[:, None]
        elif parameter.dim() == 1:
            values = 0.2 * values + name.endswith("norm.weight")
        elif "decoder.embed_positions" in name:
            values *= 5  # or else each token would predict itself
        elif "positions" not in name:
            values /= parameter[0].numel() ** 0.5
        parameter.data = values.half().float()
        parameter.requires_grad = True
    weights = {name: p.detach().half() for name, p in model.named_parameters()}
    save_file(weights, FOLDER / "model.safetensors", {"format": "pt"})
    return model


def signal() -> np.ndarray:
    """tests/support/models.c makes the same."""
    t = np.arange(5 * 16000) / 16000
    chirp = np.sin(2 * np.pi * (200 * t + 150 * t * t)) * (1 + np.sin(2 * np.pi * 3 * t))
    return (0.15 * chirp + 0.05 * np.sin(2 * np.pi * 3100 * t)).astype(np.float32)


def encode_short(model: WhisperForConditionalGeneration, mel: torch.Tensor) -> torch.Tensor:
    """The encoder's own forward pass insists on 30 seconds."""
    encoder, gelu = model.model.encoder, torch.nn.functional.gelu
    x = gelu(encoder.conv2(gelu(encoder.conv1(mel)))).permute(0, 2, 1)
    x = x + encoder.embed_positions.weight[: x.shape[1]]
    for layer in encoder.layers:
        x = layer(x, None)
    return encoder.layer_norm(x)


def gradients(model: WhisperForConditionalGeneration, mel: torch.Tensor) -> dict[str, torch.Tensor]:
    """Of the sum of each logit times the sine of its index, over a batch of two."""
    logits = torch.cat(
        [
            model(
                encoder_outputs=[encode_short(model, part)], decoder_input_ids=torch.tensor([text])
            ).logits.flatten()
            for part, text in zip(
                mel[..., : sum(FRAMES)].split(FRAMES, -1), (TEXT, SECOND_TEXT), strict=True
            )
        ]
    )
    (logits * torch.arange(len(logits)).double().sin().float()).sum().backward()
    return {"batch_logits": logits} | {name: p.grad for name, p in model.named_parameters()}


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    ids = write_tokenizer()
    model = write_model(ids)
    mel = WhisperFeatureExtractor()(signal(), sampling_rate=16000, return_tensors="pt")
    mel = mel.input_features
    output = model(mel, decoder_input_ids=torch.tensor([TEXT]))
    large = {"mel": mel[0, :, :600].T, "encoded": output.encoder_last_hidden_state}
    large |= {"logits": output.logits} | gradients(model, mel)
    expected = {name: values.detach().flatten()[::KEPT_EVERY] for name, values in large.items()}

    options = {"return_timestamps": True, "force_unique_generate_call": True, "max_new_tokens": 224}
    expected["greedy"] = model.generate(mel, language="en", **options)[0]
    prompt = torch.tensor([ids["startofprev"], 258, 259])  # " the a"
    expected["prompted"] = model.generate(
        mel, language="de", task="translate", prompt_ids=prompt, **options
    )[0]
    expected["language"] = model.detect_language(mel)
    expected = {name: values.float().contiguous() for name, values in expected.items()}
    save_file(expected, FIXTURES / "whisper-random-expected.safetensors")


if __name__ == "__main__":
    main()
