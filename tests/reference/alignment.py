"""Location-aware and monotonic attention, for one utterance: [head, token, frame]."""

import math

import torch
import torch.nn.functional as F
from synthetic import mix, uniform
from torch import Tensor

LOCATION_GAIN, STOP_OFFSET = 8, -2


def at_first_frame(like: Tensor) -> Tensor:
    return F.one_hot(torch.tensor(0), like.size(2)).to(like).expand(like.size(0), -1)


def locate(scores: Tensor, filters: Tensor) -> Tensor:
    rows = [at_first_frame(scores)]
    for row in scores.unbind(1):
        seen = F.conv1d(rows[-1], filters[:, None], padding="same", groups=len(filters))
        rows.append((row + LOCATION_GAIN * seen).softmax(1))
    return torch.stack(rows[1:], 1)


def expected_stops(logits: Tensor) -> Tensor:
    """Multiplies by each token's matrix of chances from one stop to the next."""
    rows, frames = [at_first_frame(logits)], logits.size(2)
    onward = torch.ones(frames, frames, dtype=torch.bool).triu()
    for row in logits.unbind(1):
        passing = F.logsigmoid(-row).cumsum(1) - F.logsigmoid(-row)
        moves = (passing + F.logsigmoid(row))[:, None] - passing[:, :, None]
        rows.append((rows[-1][:, None] @ moves.masked_fill(~onward, -math.inf).exp())[:, 0])
    return torch.stack(rows[1:], 1)


def ending_at_last_frame(stops: Tensor) -> Tensor:
    return stops + F.pad(1 - stops.sum(2, keepdim=True), (stops.size(2) - 1, 0))


def chunked(stops: Tensor, scores: Tensor, width: int) -> Tensor:
    """Weighs one softmax for every possible stop."""
    behind = torch.arange(scores.size(2))[:, None] - torch.arange(scores.size(2))
    chunks = scores[:, :, None].masked_fill((behind < 0) | (behind >= width), -math.inf).softmax(3)
    stops = stops.repeat_interleave(len(scores) // len(stops), 0)
    return (stops[:, :, None] @ chunks)[:, :, 0]


def stop_noise(key: int, first_row: int, like: Tensor) -> Tensor:
    """The C model's, whose rows count through the whole batch."""
    heads, rows, frames = like.shape
    keys = (mix(key, first_row * heads + i) for i in range(rows * heads))
    draws = torch.stack([uniform(key, 2 * frames) for key in keys]).view(rows, heads, frames, 2)
    normals = (-2 * (1 - draws[..., 0]).log()).sqrt() * (2 * math.pi * draws[..., 1]).cos()
    return normals.transpose(0, 1)


def stop_lessons(logits: Tensor, targets: list[int]) -> Tensor:
    """Cross-entropy with passing each frame from the last target, and stopping at the next."""
    total = logits.new_zeros(())
    for row, begin, stop in zip(logits.unbind(1), [0, *targets], targets, strict=False):
        total = total - F.logsigmoid(-row[:, begin:stop]).sum()
        total = total - F.logsigmoid(row[:, stop : stop + 1]).sum()
    return total
