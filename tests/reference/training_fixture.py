"""Writes tests/fixtures/training/expected.safetensors: each case there, trained in doubles."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import torch
from network import Config, Network, no_dropout, read_config
from objective import Losses, losses_of, make_optimiser, update
from safetensors.torch import save_file
from synthetic import Batch, in_stored_order, make_batch, mix, set_parameters, uniform
from torch import Tensor

FOLDER = Path(__file__).parents[1] / "fixtures" / "training"
# These are also in tests/support/cases.c and tests/train/test_pytorch_parity.c.
VOCABULARY, POSITIONS, EPSILON = 9, 128, 1e-4
FRAMES, COUNTS = [61, 9, 1, 210, 24], [5, 6, 0, 17, 1]
STEPS, PROJECTIONS = 10, 3


class HashedDropout:
    """The C model's masks, which count elements without the padding."""

    def __init__(self, rate: float, key: int) -> None:
        self.rate, self.key = float(np.float32(rate)), key

    def next_key(self) -> int:
        self.key = mix(self.key, 0)
        return self.key

    def __call__(self, x: Tensor, valid: Tensor) -> Tensor:
        if not self.rate:
            return x
        bits = np.arange(x[valid].numel(), dtype=np.uint32) + self.next_key() % 2**32
        bits = (bits ^ bits >> 16) * 0x7FEB352D
        bits = (bits ^ bits >> 15) * 0x846CA68B
        kept = torch.zeros_like(x, dtype=torch.bool)
        kept[valid] = torch.from_numpy(bits ^ bits >> 16 >= self.rate * 2**32).view(-1, x.size(2))
        return x * kept / (1 - self.rate)


def digests(tensors: dict[str, Tensor]) -> Tensor:
    """In order of name, each tensor's length and then its products with random signs."""
    rows = []
    for name in sorted(tensors):
        values = in_stored_order(name, tensors[name]).flatten()
        signs = [(uniform(key, len(values)) - 0.5).sign() for key in range(PROJECTIONS)]
        rows.append([values.norm(), *(values @ sign for sign in signs)])
    return torch.tensor(rows)


def figures(losses: Losses) -> Tensor:
    return torch.tensor([getattr(losses, field.name).item() for field in fields(losses)])


def batch_of(config: Config, number: int) -> Batch:
    """Odd batches lack the last two utterances, so that accumulated ones differ in weight."""
    size = len(FRAMES) - 2 * (number % 2)
    return make_batch(100 * number, FRAMES[:size], COUNTS[:size], config.mel_bins, VOCABULARY)


def train(config: Config) -> dict[str, Tensor]:
    network = Network(config, VOCABULARY, POSITIONS)
    set_parameters(network)
    parameters = dict(network.named_parameters())
    first = {name: parameter.detach().clone() for name, parameter in parameters.items()}
    optimiser = make_optimiser(network, config, EPSILON)
    results, steps = {}, []
    for step in range(STEPS):
        parts = []
        for number in range(step * config.accumulate, (step + 1) * config.accumulate):
            drop = HashedDropout(config.dropout, mix(number, 0))
            parts.append(losses_of(network, config, batch_of(config, number), drop, mix(number, 1)))
        tokens = sum(part.tokens for part in parts)
        (sum(part.total for part in parts) / tokens).backward()
        if step == 0:
            results["gradients"] = digests({n: p.grad * tokens for n, p in parameters.items()})
        norm = update(network, config, optimiser)
        steps.append(torch.cat([sum(figures(part) for part in parts), norm[None]]))
    with torch.no_grad():
        results["changes"] = digests({name: p - first[name] for name, p in parameters.items()})
        losses = losses_of(network, config, batch_of(config, 0), no_dropout, None)
    return {**results, "steps": torch.stack(steps), "evaluation": figures(losses)}


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    expected = {}
    for line in (FOLDER / "cases.txt").read_text().splitlines():
        case, *overrides = line.split()
        results = train(read_config((FOLDER / "base.ini").read_text(), overrides))
        expected |= {f"{case}.{name}": values.float() for name, values in results.items()}
    save_file(expected, FOLDER / "expected.safetensors")


if __name__ == "__main__":
    main()
