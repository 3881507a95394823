"""Parameters and batches by formula. tests/support/synthetic.c makes the same ones."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

BLANK, BOS, EOS, FIRST_TEXT_TOKEN = 0, 2, 3, 4


def mix_all(key: int, values: np.ndarray) -> np.ndarray:
    """random_mix of src/base/random.h."""
    start = np.uint64(key * 0xD1342543DE82EF95 % 2**64)
    z = start + (values.astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31


def mix(key: int, value: int) -> int:
    return int(mix_all(key, np.array([value]))[0])


def uniform(key: int, count: int) -> Tensor:
    """Doubles in [0, 1)."""
    return torch.from_numpy((mix_all(key, np.arange(count)) >> 11) * 2.0**-53)


def in_stored_order(name: str, tensor: Tensor) -> Tensor:
    """A view of a parameter or its gradient, laid out as the C model holds it."""
    if name.endswith("depthwise.weight"):
        return tensor[:, 0, 0].T
    return tensor.permute(0, 2, 3, 1) if tensor.ndim == 4 else tensor


@torch.no_grad()
def set_parameters(network: nn.Module) -> None:
    for name, parameter in network.named_parameters():
        key, view = 0, in_stored_order(name, parameter)
        for letter in name.encode():
            key = mix(key, letter)
        reach = math.sqrt(3 / view[0].numel()) if view.ndim > 1 else 0.25
        is_gain = view.ndim == 1 and name.endswith("weight")
        values = is_gain + reach * (2 * uniform(key, view.numel()) - 1)
        view.copy_(values.float().view(view.shape))


@dataclass(frozen=True)
class Batch:
    mel: Tensor  # [utterance, frame, bin], padded with zeros
    frames: Tensor
    tokens: Tensor  # [utterance, token], padded
    counts: Tensor
    speech: Tensor  # [utterance, begin or end], in frames


def make_batch(key: int, frames: list[int], counts: list[int], bins: int, vocabulary: int) -> Batch:
    mels, texts = [], []
    for i, (length, count) in enumerate(zip(frames, counts, strict=True)):
        values = 2 * uniform(mix(key + i, 0), length * bins) - 1
        mels.append(values.float().view(length, bins).to(torch.get_default_dtype()))
        letters = uniform(mix(key + i, 1), count) * (vocabulary - FIRST_TEXT_TOKEN)
        texts.append(FIRST_TEXT_TOKEN + letters.long())
    return Batch(
        pad_sequence(mels, batch_first=True),
        torch.tensor(frames),
        pad_sequence(texts, batch_first=True),
        torch.tensor(counts),
        torch.tensor([(length // 5, length - length // 8) for length in frames]),
    )
