"""Writes the losses and gradients of the random Parakeets, from transformers and PEFT.

TDT's loss is transformers' own, CTC's is PyTorch's, and RNN-T's is the recursion written out.
"""

import json

import peft
import torch
import transformers
from parakeet_random import FIXTURES, KEPT_EVERY, made_up_features
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers.loss.loss_tdt import tdt_loss

# Frames and tokens. One text is empty, and one has a token for nearly every position.
UTTERANCES = [(301, [14, 40, 40, 21, 55, 17, 33]), (37, [20, 31, 45, 19]), (90, [])]
MODULES = ["q_proj", "k_proj", "v_proj", "o_proj", "linear1", "linear2"]
ADAPTER = FIXTURES / "parakeet-lora"


def rnnt_loss(scores: Tensor, tokens: list[int], blank: int) -> Tensor:
    reached = {(0, 0): torch.zeros(())}
    for t in range(len(scores)):
        for u in range(len(tokens) + 1):
            ways = [reached[t - 1, u] + scores[t - 1, u, blank]] if t else []
            ways += [reached[t, u - 1] + scores[t, u - 1, tokens[u - 1]]] if u else []
            reached[t, u] = torch.stack(ways).logsumexp(0) if ways else reached[0, 0]
    return -(reached[len(scores) - 1, len(tokens)] + scores[-1, -1, blank])


def loss_of(model: nn.Module, kind: str, frames: int, tokens: list[int]) -> Tensor:
    config = model.config
    features, size = made_up_features(frames, config.encoder_config.num_mel_bins), config.vocab_size
    labels, length = torch.tensor([tokens], dtype=torch.long), torch.tensor([len(tokens)])
    if kind == "ctc":
        scores = model(input_features=features).logits.log_softmax(2).transpose(0, 1)
        positions = torch.tensor([len(scores)])
        return nn.functional.ctc_loss(scores, labels, positions, length, size - 1, "sum")
    fed = torch.tensor([[size - 1, *tokens]])
    logits = model(input_features=features, decoder_input_ids=fed).logits
    logits = logits.view(1, logits.shape[1], len(tokens) + 1, -1)
    if kind == "rnnt":
        return rnnt_loss(logits[0].log_softmax(2), tokens, size - 1)
    of_tokens, of_durations = logits.tensor_split([size], 3)
    positions = torch.tensor([logits.shape[1]])
    return tdt_loss(
        of_tokens, of_durations, labels, positions, length, size - 1, config.durations, 0, "sum"
    )


def results(model: nn.Module, kind: str) -> dict[str, Tensor]:
    loss = torch.stack([loss_of(model, kind, *utterance) for utterance in UTTERANCES]).sum()
    loss.backward()
    found = {"loss": loss.detach()}
    for name, parameter in model.named_parameters():
        if parameter.grad is not None and "subsampling" not in name:
            found[name.removeprefix("base_model.model.").replace(".default", "")] = parameter.grad
    assert all(values.isfinite().all() for values in found.values())
    return found


def load(kind: str) -> nn.Module:
    family = getattr(transformers, f"ParakeetFor{kind.upper()}")
    return family.from_pretrained(FIXTURES / f"parakeet-{kind}", dtype=torch.float32).eval()


def adapt(model: nn.Module) -> nn.Module:
    torch.manual_seed(1)
    settings = peft.LoraConfig(r=2, lora_alpha=3, target_modules=MODULES, init_lora_weights=False)
    adapted = peft.get_peft_model(model, settings).eval()
    adapted.save_pretrained(ADAPTER)
    (ADAPTER / "README.md").unlink()
    described = ADAPTER / "adapter_config.json"
    own = {"base_model_name_or_path": "tests/fixtures/parakeet-tdt", "target_modules": MODULES}
    described.write_text(json.dumps(json.loads(described.read_text()) | own) + "\n")
    return adapted


def main() -> None:
    cases = {kind: results(load(kind), kind) for kind in ("tdt", "rnnt", "ctc")}
    cases["lora"] = results(adapt(load("tdt")), "tdt")
    expected = {
        f"{case}.{name}": values.flatten()[::KEPT_EVERY].contiguous()
        for case, found in cases.items()
        for name, values in found.items()
    }
    save_file(expected, FIXTURES / "parakeet-tuning-expected.safetensors")


if __name__ == "__main__":
    main()
