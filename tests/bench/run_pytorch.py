"""PyTorch's side of training.py, which mirrors train_steps.c. Needs tests/reference on the path."""

import json
import math
import resource
import sys
import time
from pathlib import Path

import torch
import torch.nn.functional as F
from network import Config, Network, no_dropout, read_config
from objective import losses_of, make_optimiser, update
from synthetic import Batch, make_batch, set_parameters


def batch_of(plan: dict, config: Config, number: int) -> Batch:
    frames, counts = ([row[key] for row in plan["batches"][number]] for key in ("frames", "tokens"))
    return make_batch(number, frames, counts, config.mel_bins, plan["vocabulary"])


def take_steps(plan: dict, config: Config, network: Network, optimiser: torch.optim.AdamW) -> float:
    """Returns their mean time."""
    seconds = 0.0
    for number in range(len(plan["batches"])):
        batch = batch_of(plan, config, number)
        start = time.perf_counter()
        losses = losses_of(
            network, config, batch, lambda x, _: F.dropout(x, config.dropout), number
        )
        (losses.total / losses.tokens).backward()
        update(network, config, optimiser)
        seconds += time.perf_counter() - start
    return seconds / len(plan["batches"])


def main() -> None:
    imported = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    plan = json.loads(Path(sys.argv[1]).read_text())
    config = read_config(Path(sys.argv[2]).read_text(), [])
    torch.set_flush_denormal(True)
    torch.set_num_threads(plan["threads"])
    positions = math.ceil(100 * config.longest_seconds / config.subsampling)
    network = Network(config, plan["vocabulary"], positions)
    set_parameters(network)
    optimiser = make_optimiser(network, config, 1e-8)
    with torch.no_grad():
        first = losses_of(network, config, batch_of(plan, config, 0), no_dropout, None)

    take_steps(plan, config, network, optimiser)
    result = {
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "first_loss": float(first.total / first.tokens),
        "seconds": take_steps(plan, config, network, optimiser),
        "imported_megabytes": imported,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
