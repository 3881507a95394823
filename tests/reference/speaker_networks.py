"""The speaker networks in PyTorch.

It writes tiny random ones to tests/fixtures/speakers-random, with what they and Kaldi's filter bank
give for a seeded signal. Needs torch, onnx, safetensors and kaldi-native-fbank.
"""

from pathlib import Path

import kaldi_native_fbank
import numpy as np
import onnx
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

FOLDER = Path(__file__).parents[1] / "fixtures"
SINC = "/sincnet/conv1d.0/Concat_2_output_0"
Weights = dict[str, Tensor]


def filter_bank(samples: Tensor) -> Tensor:
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 80
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(16000, samples.tolist())
    return torch.tensor(np.stack([bank.get_frame(i) for i in range(bank.num_frames_ready)]))


def segment(w: Weights, samples: Tensor) -> Tensor:
    def norm(x: Tensor, name: str) -> Tensor:
        return functional.instance_norm(
            x, weight=w[f"sincnet.{name}.weight"], bias=w[f"sincnet.{name}.bias"]
        )

    def torch_order(gates: Tensor) -> Tensor:
        entry, output, forget, cell = gates.chunk(4)
        return torch.cat([entry, forget, cell, output])

    x = functional.conv1d(norm(samples[None, None], "wav_norm1d"), w[SINC], stride=10).abs()
    for i in range(3):
        if i:
            x = functional.conv1d(x, w[f"sincnet.conv1d.{i}.weight"], w[f"sincnet.conv1d.{i}.bias"])
        x = functional.leaky_relu(norm(functional.max_pool1d(x, 3), f"norm1d.{i}"))
    x = x[0].T
    for number in range(783, 913, 43):
        bias, entry, recurrent = (w[f"onnx::LSTM_{number + i}"] for i in range(3))
        lstm = torch.nn.LSTM(entry.shape[2], recurrent.shape[2], bidirectional=True)
        values = [
            torch_order(part)
            for d in range(2)
            for part in (entry[d], recurrent[d], *bias[d].chunk(2))
        ]
        lstm.load_state_dict(dict(zip(lstm.state_dict(), values, strict=True)))
        x = lstm(x)[0]
    for i in range(2):
        x = functional.leaky_relu(x @ w[f"onnx::MatMul_{915 + i}"] + w[f"linear.{i}.bias"])
    return x @ w["onnx::MatMul_917"] + w["classifier.bias"]


def embed(w: Weights, features: Tensor) -> Tensor:
    def norm(x: Tensor, name: str) -> Tensor:
        parts = (
            w.get(f"{name}.{part}") for part in ("running_mean", "running_var", "weight", "bias")
        )
        return functional.batch_norm(x, *parts)

    def plane(x: Tensor, name: str, norm_name: str, stride: int = 1) -> Tensor:
        weight = w[f"head.{name}.weight"]
        x = functional.conv2d(x, weight, stride=(stride, 1), padding=weight.shape[-1] // 2)
        return norm(x, f"head.{norm_name}")

    def line(x: Tensor, name: str, **how: int) -> Tensor:
        return functional.conv1d(x, w[f"{name}.weight"], w.get(f"{name}.bias"), **how)

    def active(x: Tensor, name: str) -> Tensor:
        return norm(x, f"{name}.batchnorm").relu()

    x = plane((features - features.mean(0)).T[None, None], "conv1", "bn1").relu()
    for at in ("layer1.0", "layer1.1", "layer2.0", "layer2.1"):
        stride = 2 if at.endswith("0") else 1
        inner = plane(
            plane(x, f"{at}.conv1", f"{at}.bn1", stride).relu(), f"{at}.conv2", f"{at}.bn2"
        )
        x = (
            inner + (plane(x, f"{at}.shortcut.0", f"{at}.shortcut.1", 2) if stride == 2 else x)
        ).relu()
    x = plane(x, "conv2", "bn2", 2).relu().flatten(1, 2)
    x = active(line(x, "xvector.tdnn.linear", stride=2, padding=2), "xvector.tdnn.nonlinear")
    for block, dilation in ((1, 1), (2, 2), (3, 2)):
        for at in (f"xvector.block{block}.tdnnd{i}" for i in range(1, 25)):
            if f"{at}.linear1.weight" not in w:
                break
            hidden = active(
                line(active(x, f"{at}.nonlinear1"), f"{at}.linear1"), f"{at}.nonlinear2"
            )
            runs = torch.cat([run.mean(2, True).expand_as(run) for run in hidden.split(100, 2)], 2)
            squeezed = line(runs + hidden.mean(2, True), f"{at}.cam_layer.linear1").relu()
            local = line(
                hidden, f"{at}.cam_layer.linear_local", dilation=dilation, padding=dilation
            )
            x = torch.cat([x, local * line(squeezed, f"{at}.cam_layer.linear2").sigmoid()], 1)
        x = line(active(x, f"xvector.transit{block}.nonlinear"), f"xvector.transit{block}.linear")
    x = active(x, "xvector.out_nonlinear")
    x = line(torch.cat([x.mean(2), x.std(2)], 1)[..., None], "xvector.dense.linear")
    return norm(x, "xvector.dense.nonlinear.batchnorm")[0, :, 0]


def random_segmentation() -> Weights:
    filters = torch.randn(6, 1, 251) / 16
    w = {SINC: torch.cat([filters[:3] + filters[:3].flip(2), filters[3:] - filters[3:].flip(2)])}
    for name, width in (("wav_norm1d", 1), ("norm1d.0", 6), ("norm1d.1", 5), ("norm1d.2", 4)):
        w |= {
            f"sincnet.{name}.weight": 0.5 + torch.rand(width),
            f"sincnet.{name}.bias": torch.randn(width) / 8,
        }
    for i, shape in ((1, (5, 6, 5)), (2, (4, 5, 5))):
        w |= {
            f"sincnet.conv1d.{i}.weight": torch.randn(shape) / 5,
            f"sincnet.conv1d.{i}.bias": torch.randn(shape[0]),
        }
    for number in range(783, 913, 43):
        shapes = (2, 40), (2, 20, 4 if number == 783 else 10), (2, 20, 5)
        w |= {f"onnx::LSTM_{number + i}": torch.randn(shape) / 2 for i, shape in enumerate(shapes)}
    for i, (bias, shape) in enumerate(
        (("linear.0", (10, 9)), ("linear.1", (9, 8)), ("classifier", (8, 7)))
    ):
        w |= {
            f"onnx::MatMul_{915 + i}": torch.randn(shape) / 2,
            f"{bias}.bias": torch.randn(shape[1]) / 8,
        }
    w["classifier.bias"][1] += 4  # so that it hears one person speak, and the embedder has work
    return w


def random_embedder() -> Weights:
    w = {}

    def layer(name: str, *shape: int, bias: bool = False) -> None:
        w[f"{name}.weight"] = torch.randn(shape) * (2 / np.prod(shape[1:])) ** 0.5
        if bias:
            w[f"{name}.bias"] = torch.randn(shape[0]) / 4

    def norm(name: str, width: int, affine: bool = True) -> None:
        w.update(
            {
                f"{name}.running_mean": torch.randn(width) / 4,
                f"{name}.running_var": 0.5 + torch.rand(width),
            }
        )
        if affine:
            w.update(
                {f"{name}.weight": 0.5 + torch.rand(width), f"{name}.bias": torch.randn(width) / 4}
            )

    blocks = [f"head.layer{i}.{j}" for i in (1, 2) for j in (0, 1)]
    for at in ["head", *blocks]:
        for i in (1, 2):
            layer(f"{at}.conv{i}", 2, 1 if (at, i) == ("head", 1) else 2, 3, 3)
            norm(f"{at}.bn{i}", 2)
    for at in blocks[::2]:
        layer(f"{at}.shortcut.0", 2, 2, 1, 1)
        norm(f"{at}.shortcut.1", 2)
    layer("xvector.tdnn.linear", 8, 20, 5)
    norm("xvector.tdnn.nonlinear.batchnorm", 8)
    for block, count in ((1, 1), (2, 2), (3, 1)):
        for i in range(count):
            at = f"xvector.block{block}.tdnnd{i + 1}"
            norm(f"{at}.nonlinear1.batchnorm", 8 + 3 * i)
            layer(f"{at}.linear1", 6, 8 + 3 * i, 1)
            norm(f"{at}.nonlinear2.batchnorm", 6)
            layer(f"{at}.cam_layer.linear1", 4, 6, 1, bias=True)
            layer(f"{at}.cam_layer.linear2", 3, 4, 1, bias=True)
            layer(f"{at}.cam_layer.linear_local", 3, 6, 3)
        norm(f"xvector.transit{block}.nonlinear.batchnorm", 8 + 3 * count)
        layer(f"xvector.transit{block}.linear", 8, 8 + 3 * count, 1)
    norm("xvector.out_nonlinear.batchnorm", 8)
    layer("xvector.dense.linear", 12, 16, 1)
    norm("xvector.dense.nonlinear.batchnorm", 12, affine=False)
    return w


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    segmentation, embedder = random_segmentation(), random_embedder()
    folder = FOLDER / "speakers-random"
    folder.mkdir(exist_ok=True)
    tensors = [
        onnx.numpy_helper.from_array(value.numpy(), name) for name, value in segmentation.items()
    ]
    onnx.save(
        onnx.helper.make_model(onnx.helper.make_graph([], "weights", [], [], tensors)),
        folder / "segmentation.onnx",
    )
    torch.save(embedder, folder / "campplus_cn_en_common.pt")
    time = torch.arange(4000) / 16000
    samples = (
        0.2 * torch.sin(9000 * time**1.5) * torch.sin(40 * time) + 0.02 * torch.randn(4000) + 0.01
    )
    features = filter_bank(samples)
    # Repeated, the inputs are longer than a tile of the sinc filters, and than a context of CAM++.
    expected = {
        "samples": samples,
        "features": features,
        "logits": segment(segmentation, samples.repeat(5)),
        "embedding": embed(
            embedder, features.repeat(11, 1) * torch.linspace(0.5, 1.5, 253)[:, None]
        ),
    }
    save_file(
        {name: value.contiguous() for name, value in expected.items()},
        FOLDER / "speakers-random-expected.safetensors",
    )


if __name__ == "__main__":
    main()
