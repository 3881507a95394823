"""PyTorch's side of device_steps.c: the same shapes in transformers, with generated weights.

    run_pytorch_shapes.py [--device cpu] SHAPE...

A GPU runs in float16. A decoder step takes the leading candidates, and reorders no beams.
"""

import argparse
import time
from collections.abc import Callable

import torch
from transformers import (
    ParakeetEncoder,
    ParakeetEncoderConfig,
    WhisperConfig,
    WhisperForConditionalGeneration,
)

BEAM, WINDOWS, TOKENS, TRIALS, FRAMES = 5, 16, 48, 5, 3000
# Mel bins, width, heads, the layers of each stack, positions and vocabulary.
WHISPERS = {
    "toy": (8, 16, 2, 1, 1, 20, 100),
    "base": (80, 512, 8, 6, 6, 1500, 51865),
    "turbo": (128, 1280, 20, 32, 4, 1500, 51866),
}


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(TRIALS):
        start = time.perf_counter()
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def time_step(model: WhisperForConditionalGeneration, encoded: torch.Tensor, windows: int) -> float:
    """The audio's keys and values are made beforehand, as ours are."""
    audio = (encoded.expand(windows * BEAM, -1, -1),)
    tokens = torch.ones(windows * BEAM, 1, dtype=torch.long)
    cache = model(encoder_outputs=audio, decoder_input_ids=tokens).past_key_values

    def decode() -> None:
        for _ in range(TOKENS):
            step = model(encoder_outputs=audio, decoder_input_ids=tokens, cache=cache)
            step.logits.float().log_softmax(-1).topk(BEAM + 1).indices.cpu()
        if cache.get_seq_length() <= TOKENS:
            raise SystemExit("this transformers ignores `cache`; see requirements.txt")
        cache.crop(-TOKENS)

    return milliseconds(decode) / TOKENS


def time_whisper(name: str) -> str:
    bins, width, heads, encoder_layers, decoder_layers, positions, vocabulary = WHISPERS[name]
    sizes = {"num_mel_bins": bins, "d_model": width, "vocab_size": vocabulary}
    sizes |= {"max_source_positions": positions}
    sizes |= {f"{role}_token_id": 0 for role in ("pad", "bos", "eos", "decoder_start")}
    for stack, layers in ("encoder", encoder_layers), ("decoder", decoder_layers):
        sizes |= {f"{stack}_layers": layers, f"{stack}_ffn_dim": 4 * width}
        sizes |= {f"{stack}_attention_heads": heads}
    model = WhisperForConditionalGeneration(WhisperConfig.from_dict(sizes)).eval()
    mel, encoder = torch.rand(1, bins, 2 * positions), model.get_encoder()
    one, many = (time_step(model, encoder(mel).last_hidden_state, n) for n in (1, WINDOWS))
    return (
        f"encoder {milliseconds(lambda: encoder(mel)):.2f} ms; step at beam {BEAM}, "
        f"{one:.3f} ms for 1 window and {many:.3f} ms for {WINDOWS}"
    )


def time_parakeet() -> str:
    encoder = ParakeetEncoder(ParakeetEncoderConfig.from_dict({"num_mel_bins": 128})).eval()
    mel = torch.rand(2, FRAMES, 128)
    return f"encoder {milliseconds(lambda: encoder(mel)):.2f} ms for 2 windows"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cuda")
    parser.add_argument("shapes", nargs="+", choices=(*WHISPERS, "parakeet"))
    args = parser.parse_args()
    torch.set_default_device(args.device)
    torch.set_default_dtype(torch.float16 if args.device == "cuda" else torch.float32)
    torch.set_grad_enabled(False)
    for name in args.shapes:
        figures = time_parakeet() if name == "parakeet" else time_whisper(name)
        print(f"{name} in PyTorch {torch.__version__}: {figures}", flush=True)


if __name__ == "__main__":
    main()
