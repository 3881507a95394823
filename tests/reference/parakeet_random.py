"""Writes tests/fixtures/parakeet-{tdt,rnnt,ctc}, and what transformers computes with them.

The weights are random, but the output layers are centred on real speech, so that any speech gives
a mix of tokens, blanks and durations. The speech is from Debian's pocketsphinx-testdata.
"""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import soundfile
import torch
import transformers
from safetensors.torch import save_file
from synthetic import uniform
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from tokenizers.trainers import BpeTrainer
from torch import Tensor, nn

FIXTURES = Path(__file__).parents[1] / "fixtures"
CASES = Path(__file__).parents[1] / "text/tokenizer/fixtures/sentencepiece_cases.json"
LIBRIVOX = Path("/usr/share/pocketsphinx/test/data/librivox")
KEPT_EVERY = 7  # of a large result's values, to keep the fixture small
FRAMES = 1, 9, 192, 193, 801, 1700  # around the tiles of the stem and of attention
GRADIENT_FRAMES = 901, 37
LEAST_MARGIN = 1e-3  # between the two best logits, so that rounding decides no token

CONTROLS = ["<unk>", "<|nospeech|>", "<pad>", "<|en|>"]
DIGITS = list("0123456789")
ENGLISH = "the quick brown fox jumps over the lazy dog and then it's in the other man's house"
EUROPEAN = "Hello, the world. Is it There? It is: café, über. και το σο и да не"
AWKWARD = [
    "In 2024 the 7 dogs",
    "  the\tother \n man  ",
    "cafe\u0301 \ufb01ne \uff54he\u00a0end\u2026 x\u00b2",
    "το σος да ёё 今日は the;; (fox)",
    "<unk> <|en|> <blank>",
]

ENCODER = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 40}
ENCODER |= {"num_hidden_layers": 2, "subsampling_conv_channels": 6}
UNBIASED = {"attention_bias": False, "convolution_bias": False, "scale_input": False}
SMALLER = {"num_hidden_layers": 1, "conv_kernel_size": 5, "subsampling_factor": 4}
# Each has its encoder, the rest of its config, its type on disk, and its share of blanks.
KINDS = {
    "tdt": (UNBIASED | {"num_mel_bins": 128}, {"num_decoder_layers": 2}, torch.float32, 0.35),
    "rnnt": (SMALLER, {"num_decoder_layers": 1, "max_symbols_per_step": 3}, torch.bfloat16, 0.85),
    "ctc": ({}, {}, torch.float16, 0.55),
}


def make_tokenizer(kind: str) -> Tokenizer:
    """As in the published ones, the blank comes last and is only an added token."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.NFKC(),
            normalizers.Replace(Regex(r"\s+"), " "),
            normalizers.Strip(left=False, right=True),
        ]
    )
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    first, text = (CONTROLS + DIGITS, EUROPEAN) if kind == "tdt" else (CONTROLS[:1], "")
    size = 110 if kind == "tdt" else 64
    trainer = BpeTrainer(vocab_size=size, special_tokens=first, show_progress=False)
    tokenizer.train_from_iterator([ENGLISH, text], trainer)
    description = json.loads(tokenizer.to_str())
    for token in description["added_tokens"]:
        token["special"] = token["content"] in {"<unk>", "<pad>"}
    tokenizer = Tokenizer.from_str(json.dumps(description))
    tokenizer.add_special_tokens([AddedToken("<pad>" if kind == "ctc" else "<blank>")])
    return tokenizer


def write_tokenizer_cases(tokenizer: Tokenizer) -> None:
    """We match no added token, since a number would lose its space, and fuse no unknown ones."""
    plain = Tokenizer.from_str(json.dumps(json.loads(tokenizer.to_str()) | {"added_tokens": []}))
    plain.model.fuse_unk = False
    rng, whole = random.Random(1), " ".join([ENGLISH, EUROPEAN, *AWKWARD])
    texts = ["", ENGLISH, EUROPEAN, *AWKWARD]
    for _ in range(40):
        starts = [rng.randrange(len(whole)) for _ in range(4)]
        texts.append("".join(whole[start : start + rng.randint(1, 8)] for start in starts))
    cases = []
    for text in texts:
        ids = plain.encode(text).ids
        cases.append(json.dumps([text, ids, tokenizer.decode(ids)], separators=",:"))
    CASES.write_text('{"cases": [\n' + ",\n".join(cases) + "\n]}\n")


def randomise(model: nn.Module) -> None:
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point():
            continue
        values = torch.randn_like(tensor)
        if name.endswith("running_var"):
            values = (0.7 * values - 1).exp()
        elif tensor.dim() == 1:
            values = 0.2 * values + ("norm" in name and name.endswith("weight"))
        elif "bias_" not in name and "embedding" not in name:
            values *= (2 if "subsampling" in name or "lstm" in name else 1) / tensor[
                0
            ].numel() ** 0.5
        tensor.copy_(values)


def standardise(layer: nn.Module, inputs: Tensor, deviation: float) -> Tensor:
    """Gives each of the layer's outputs a mean of 0 on these inputs, and returns them."""
    weight = layer.weight.view(len(layer.weight), -1)
    weight *= deviation / (inputs @ weight.T).std(0)[:, None]
    layer.bias.copy_(-(inputs @ weight.T).mean(0))
    return inputs @ weight.T + layer.bias


def centre(model: nn.Module, speech: list[Tensor], tokenizer: Tokenizer, blanks: float) -> None:
    blank = tokenizer.get_vocab_size() - 1
    states = torch.cat([model.encoder(features[None]).last_hidden_state[0] for features in speech])
    if hasattr(model, "ctc_head"):
        head = model.ctc_head
    else:
        decoder, head = model.decoder, model.joint.head
        decoder.embedding.weight[blank] = 0
        history = decoder.lstm(decoder.embedding(torch.randint(blank, (1, len(states)))))[0][0]
        text = standardise(decoder.decoder_projector, history, 0.8)
        states = (standardise(model.encoder_projector, states, 1) + text).relu()
    logits = standardise(head, states, 4)
    word_starts = [token for piece, token in tokenizer.get_vocab().items() if piece[0] == "▁"]
    head.bias[word_starts] += 2
    logits[:, word_starts] += 2
    head.bias[blank + 1 : blank + 2] -= 2  # a duration of 0
    head.bias[0] -= 20  # the unknown token, whose meaning depends on its neighbours
    head.bias[blank] += (logits[:, 1:blank].amax(1) - logits[:, blank]).quantile(blanks)


def greedy(model: nn.Module, features: Tensor, blank: int) -> Tensor | None:
    """Rows of a token and its position, unless they would make a poor test."""
    is_ctc, seen = hasattr(model, "ctc_head"), []
    head = model.ctc_head if is_ctc else model.joint.head
    with head.register_forward_hook(lambda _layer, _inputs, logits: seen.append(logits)):
        output = model.generate(input_features=features[None])
    logits = torch.cat([step.flatten(0, -2) for step in seen])
    parts = [part for part in logits.tensor_split([blank + 1], 1) if part.numel()]
    margins = [-part.topk(2).values.diff().max() for part in parts]
    if is_ctc:  # a token is placed where it is likeliest
        tokens, durations = output[0].unique_consecutive(return_counts=True)
        runs = logits.log_softmax(1).amax(1).split(durations.tolist())
        peaks = torch.stack([run.argmax() for run in runs])
    else:
        tokens, durations, peaks = output.sequences[0], output.durations[0], 0
    rows = torch.stack([tokens, durations.cumsum(0) - durations + peaks], 1)
    rows = rows[tokens != blank]
    # In transformers, unlike NeMo, a TDT may write any number of tokens in one frame.
    is_fair = len(rows) >= len(features) / 30 and rows[:, 1].bincount().max() < 6
    is_fair = is_fair and rows[:, 0].unique_consecutive(return_counts=True)[1].max() < 7
    return rows if is_fair and min(margins) > LEAST_MARGIN else None


def narrowband() -> np.ndarray:
    """Its upper bands hold only what leaks from the window, as those of a phone call do."""
    t = np.arange(16000) / 16000
    return (0.3 * np.sin(np.pi * t) ** 2 * np.sin(2 * np.pi * 900 * t * t)).astype(np.float32)


def made_up_features(frames: int, bins: int) -> Tensor:
    return (2 * uniform(frames, frames * bins) - 1).float().view(1, frames, bins)


def gradients(encoder: nn.Module, bins: int) -> dict[str, Tensor]:
    """Of the sum of each output times the sine of its index, over a batch of two."""
    with torch.enable_grad():
        parts = [encoder(made_up_features(n, bins)).last_hidden_state for n in GRADIENT_FRAMES]
        states = torch.cat([part.flatten() for part in parts])
        (states * torch.arange(len(states)).double().sin().float()).sum().backward()
    return {f"model.encoder.{name}": p.grad for name, p in encoder.named_parameters()}


def write_kind(kind: str) -> dict[str, Tensor]:
    encoder, rest, dtype, blanks = KINDS[kind]
    folder = FIXTURES / f"parakeet-{kind}"
    folder.mkdir(exist_ok=True)
    tokenizer = make_tokenizer(kind)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    blank = tokenizer.get_vocab_size() - 1
    if kind == "ctc":
        rest = rest | {"pad_token_id": blank}
    else:
        rest = rest | {"blank_token_id": blank, "decoder_hidden_size": 16}
    config = getattr(transformers, f"Parakeet{kind.upper()}Config")(
        encoder_config=ENCODER | encoder, vocab_size=blank + 1, **rest
    )
    (folder / "config.json").write_text(json.dumps(config.to_diff_dict()) + "\n")
    bins = config.encoder_config.num_mel_bins
    extractor = transformers.ParakeetFeatureExtractor(feature_size=bins)
    if kind == "tdt":
        write_tokenizer_cases(tokenizer)
        processor = {"feature_extractor": extractor.to_dict()}
        (folder / "processor_config.json").write_text(json.dumps(processor) + "\n")
    elif kind == "ctc":
        (folder / "preprocessor_config.json").write_text(json.dumps(extractor.to_dict()) + "\n")
    recordings = [
        soundfile.read(path, dtype="float32")[0] for path in sorted(LIBRIVOX.glob("*.wav"))
    ]

    def features_of(samples: np.ndarray) -> Tensor:
        return extractor(samples, sampling_rate=16000, return_tensors="pt").input_features[0, :-1]

    speech = [features_of(samples) for samples in recordings]

    model = getattr(transformers, f"ParakeetFor{kind.upper()}")(config).eval()
    if kind != "ctc":
        model.generation_config.decoder_start_token_id = blank
        model.generation_config.suppress_tokens = list(range(blank + 1, len(model.joint.head.bias)))
    for seed in itertools.count():
        torch.manual_seed(seed)
        randomise(model)
        centre(model, speech, tokenizer, blanks)
        weights = {
            n: t.to(dtype) if t.is_floating_point() else t for n, t in model.state_dict().items()
        }
        model.load_state_dict(weights)
        texts = [greedy(model, features, blank) for features in speech]
        if all(rows is not None for rows in texts):
            break
    save_file(weights, folder / "model.safetensors", {"format": "pt"})

    large = {"features": speech[1]}
    if kind == "ctc":
        # In floats, the rounding of such a band's mean is as large as its deviation.
        log_mel = extractor._torch_extract_fbank_features
        extractor._torch_extract_fbank_features = lambda *inputs: log_mel(*inputs).double()
        large["narrowband"] = features_of(narrowband())
    for frames in FRAMES:
        large[f"encoded.{frames}"] = model.encoder(made_up_features(frames, bins)).last_hidden_state
    if kind == "ctc":
        large |= gradients(model.encoder, bins)
    expected = {name: values.flatten()[::KEPT_EVERY] for name, values in large.items()}
    for i, rows in enumerate(texts):
        expected[f"greedy.{i}"] = rows
        print(kind, tokenizer.decode(rows[:, 0].tolist()))
    return {f"{kind}.{name}": values.float().contiguous() for name, values in expected.items()}


@torch.no_grad()
def main() -> None:
    expected = {name: values for kind in KINDS for name, values in write_kind(kind).items()}
    save_file(expected, FIXTURES / "parakeet-expected.safetensors")


if __name__ == "__main__":
    main()
