"""The losses and the optimiser of `asr train`, from PyTorch's own parts."""

import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from alignment import stop_lessons
from network import Config, Dropout, Network, mask_of, no_dropout
from synthetic import BLANK, BOS, EOS, Batch, uniform
from torch import Tensor

IGNORED = -100


@dataclass(frozen=True)
class Losses:
    """Sums over a batch."""

    total: Tensor
    attention: Tensor
    ctc: Tensor
    guide: Tensor
    tokens: Tensor
    correct: Tensor
    ctc_skipped: Tensor


def best_states(logprobs: Tensor, frames: Tensor, batch: Batch) -> Tensor:
    """Viterbi on the whole batch: each frame's state, where token i is 2i + 1, or -1 in padding."""
    size, longest, _ = logprobs.shape
    labels = torch.full((size, 2 * batch.tokens.size(1) + 1), BLANK)
    labels[:, 1::2] = batch.tokens
    emissions = logprobs.gather(2, labels[:, None].expand(-1, longest, -1)).numpy()
    skips = np.where(labels == labels.roll(2, 1), -np.inf, 0)
    # Two impossible states come first, so that a step back never leaves the table.
    table = np.full((size, longest, labels.size(1) + 2), -np.inf)
    table[:, 0, 2:4] = emissions[:, 0, :2]
    for t in range(1, longest):
        last = table[:, t - 1]
        best = np.maximum(np.maximum(last[:, 2:], last[:, 1:-1]), last[:, :-2] + skips)
        table[:, t, 2:] = best + emissions[:, t]

    states = np.full((size, longest), -1)
    for i, (length, count) in enumerate(zip(frames.tolist(), batch.counts.tolist(), strict=True)):
        choices = 2 * count, 2 * count - 1
        for t in reversed(range(length)):
            states[i, t] = s = max(choices, key=lambda state: table[i, t, state + 2])
            choices = (s, s - 1) if skips[i, s] else (s, s - 1, s - 2)
    return torch.from_numpy(states)


def ctc_distances(config: Config, logprobs: Tensor, frames: Tensor, batch: Batch) -> Tensor:
    """In deviations, [utterance, token, frame]. Zero for EOS, which has no frames."""
    token_states = 2 * torch.arange(batch.tokens.size(1) + 1) + 1
    held = best_states(logprobs, frames, batch)[:, None] == token_states[:, None]
    places = torch.arange(logprobs.size(1))
    centres = (held * places).sum(2, keepdim=True) / held.sum(2, keepdim=True)
    return (places - centres).nan_to_num(0) / config.guide_ctc_width


def ctc_stops(logprobs: Tensor, frames: Tensor, batch: Batch) -> list[list[int]]:
    """Each token's first frame, and then for EOS one past the last."""
    states = best_states(logprobs, frames, batch)
    return [
        [*(int((own == 2 * i + 1).int().argmax()) for i in range(count)), length]
        for own, count, length in zip(states, batch.counts.tolist(), frames.tolist(), strict=True)
    ]


def diagonal_distances(config: Config, positions: int, batch: Batch) -> Tensor:
    begin, end = batch.speech.T[..., None, None]
    heard = (torch.arange(positions) * config.subsampling - begin) / (end - begin)
    places, counts = torch.arange(batch.tokens.size(1) + 1)[:, None], batch.counts[:, None, None]
    distances = (heard - (places + 0.5) / counts) / config.guide_diagonal_width
    return distances.where(places < counts, 0)


def losses_of(
    network: Network, config: Config, batch: Batch, drop: Dropout, sampling_key: int | None
) -> Losses:
    audio = encoded, heard = network.model.encoder(batch.mel, batch.frames, drop)
    frames, inputs = heard.sum(1), F.pad(batch.tokens, (1, 0), value=BOS)
    valid = mask_of(batch.counts + 1, inputs.size(1))
    targets = F.pad(batch.tokens, (0, 1)).scatter(1, batch.counts[:, None], EOS)
    targets[~valid] = IGNORED

    if config.scheduled_sampling and sampling_key is not None:
        with torch.no_grad():
            guesses = network.decode(inputs, valid, audio, no_dropout, 0)[0].argmax(2)
        replaced = torch.zeros_like(valid)
        replaced[valid] = uniform(sampling_key, int(valid.sum())) < config.scheduled_sampling
        inputs[:, 1:] = torch.where(replaced[:, 1:], guesses[:, :-1], inputs[:, 1:])

    shown = 0 if config.guide == "none" else config.guide_layers
    logits, maps = network.decode(inputs, valid, audio, drop, shown)
    attention = F.cross_entropy(
        logits.flatten(0, 1),
        targets.flatten(),
        ignore_index=IGNORED,
        reduction="sum",
        label_smoothing=config.label_smoothing,
    )
    ctc = guide = quantity = skipped = torch.zeros(())
    if config.ctc_weight:
        logprobs = network.ctc_proj(encoded).log_softmax(2)
        each = F.ctc_loss(
            logprobs.transpose(0, 1), batch.tokens, frames, batch.counts, BLANK, "none", True
        )
        ctc, skipped = each.sum(), each == 0
        blind = math.log(logprobs.size(2)) * batch.counts
        doubted = (skipped | (each > config.guide_ctc_doubt * blind)) & (batch.counts > 0)
    monotonic = config.attention in ("hard", "chunk", "lookback")
    if monotonic:
        blocks = network.model.decoder.layers[config.text_only_layers :]
        layers = [block.encoder_attn for block in blocks]
        stop_heads = len(layers) * config.stop_heads
        quantity = sum(sum(layer.passed) for layer in layers) / stop_heads
    if monotonic and config.guide == "ctc":
        for i, stops in enumerate(ctc_stops(logprobs.detach(), frames, batch)):
            for layer in [] if doubted[i] else layers:
                guide = guide + stop_lessons(layer.logits[i], stops) / stop_heads
    elif maps:
        if config.guide == "ctc":
            distances = ctc_distances(config, logprobs.detach(), frames, batch)
            distances[doubted] = 0
        else:
            distances = diagonal_distances(config, heard.size(1), batch)
        penalties = (1 - torch.exp(-(distances**2) / 2)) * valid[..., None]
        weights = torch.cat([weights[:, : config.guide_heads] for weights in maps], 1)
        guide = (weights.mean(1) * penalties).sum()

    total = attention + config.ctc_weight * (ctc - attention) + config.guide_weight * guide
    total = total + config.quantity_weight * quantity
    correct = (logits.argmax(2) == targets).sum()
    return Losses(total, attention, ctc, guide, valid.sum(), correct, skipped.sum())


def make_optimiser(network: Network, config: Config, epsilon: float) -> torch.optim.AdamW:
    decays = {p: p.ndim > 1 and "bias" not in name for name, p in network.named_parameters()}
    groups = [
        {"params": [p for p in decays if decays[p]]},
        {"params": [p for p in decays if not decays[p]], "weight_decay": 0},
    ]
    betas = config.beta1, config.beta2
    return torch.optim.AdamW(
        groups, config.learning_rate, betas, epsilon, config.weight_decay, fused=True
    )


def update(network: Network, config: Config, optimiser: torch.optim.AdamW) -> Tensor:
    """Returns the gradient's norm before clipping."""
    limit = config.clip or float("inf")
    norm = torch.nn.utils.clip_grad_norm_(network.parameters(), limit, foreach=True)
    optimiser.step()
    optimiser.zero_grad()
    return norm
