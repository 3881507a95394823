"""The network in ordinary PyTorch, on padded batches. The benchmark times it too."""

import math
import re
from collections.abc import Callable
from types import SimpleNamespace

import alignment
import torch
import torch.nn.functional as F
from synthetic import uniform
from torch import Tensor, nn

Config = SimpleNamespace
# Takes values [utterance, position, channel], and which positions are not padding. One that has
# `next_key` also supplies the noise and the dropped heads of monotonic attention.
Dropout = Callable[[Tensor, Tensor], Tensor]


def read_config(ini: str, overrides: list[str]) -> Config:
    """The keys of `asr train`, with overrides of the form KEY=VALUE."""
    texts = dict(re.findall(r"^(\w+) *= *(\S+)", ini, re.MULTILINE))
    texts.update(override.split("=") for override in overrides)
    return Config(**{key: typed(text) for key, text in texts.items()})


def typed(text: str) -> int | float | bool | str:
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False}.get(text, text)


def no_dropout(x: Tensor, valid: Tensor) -> Tensor:
    return x


def mask_of(lengths: Tensor, size: int) -> Tensor:
    return torch.arange(size) < lengths[:, None]


def angles(count: int, width: int) -> Tensor:
    return torch.outer(torch.arange(count), 10000 ** (-torch.arange(0, width, 2) / width))


def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(1, (heads, -1)).transpose(0, 1)


def products(queries: Tensor, keys: Tensor, heads: int) -> Tensor:
    scale = math.sqrt(heads / keys.size(1))
    return scale * split_heads(queries, heads) @ split_heads(keys, heads).mT


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, context: int = 0) -> None:
        super().__init__()
        self.heads, self.context = heads, context
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(3))
        self.k_proj = nn.Linear(width, width, bias=False)

    def forward(
        self,
        x: Tensor,
        source: Tensor,
        valid: Tensor | None,
        turn: tuple[Tensor, Tensor] | None = None,
        maps: list[Tensor] | None = None,
    ) -> Tensor:
        """Causal if there is no mask of the source. The weights are appended to `maps`."""
        q, k, v = (
            y.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for y in (self.q_proj(x), self.k_proj(source), self.v_proj(source))
        )
        if turn:
            q, k = (torch.addcmul(y * turn[0], y.roll(y.size(3) // 2, 3), turn[1]) for y in (q, k))
        mask = None if valid is None else valid[:, None, None]
        if self.context:
            behind = torch.arange(q.size(2))[:, None] - torch.arange(q.size(2))
            mask = (behind.abs() <= self.context) & (behind >= 0 if mask is None else mask)
            mask = mask | (behind == 0)  # Padding must see something.
        if maps is None:
            mixed = F.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
        else:
            scores = q / math.sqrt(q.size(3)) @ k.mT
            maps.append(scores.masked_fill(~mask, -math.inf).softmax(3))
            mixed = maps[-1] @ v
        return self.out_proj(mixed.transpose(1, 2).flatten(2))


class MovingAttention(nn.Module):
    """Location-aware or monotonic. The stops of its latest call stay in `logits` and `passed`."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.v_proj, self.out_proj = nn.Linear(width, width), nn.Linear(width, width)
        if config.attention != "hard":
            self.q_proj, self.k_proj = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        if config.attention == "location":
            shape = config.decoder_heads, config.location_taps
            self.location_filters = nn.Parameter(torch.zeros(shape))
        else:
            self.stop_q_proj, self.stop_k_proj = nn.Linear(width, width), nn.Linear(width, width)

    def weigh(
        self, x: Tensor, source: Tensor, first_row: int, noise_key: int | None
    ) -> tuple[Tensor, Tensor]:
        """For one utterance: the weights that a guide sees, and those that mix the values."""
        config = self.config
        if config.attention != "hard":
            scores = products(self.q_proj(x), self.k_proj(source), config.decoder_heads)
        if config.attention == "location":
            return (alignment.locate(scores, self.location_filters),) * 2
        logits = products(self.stop_q_proj(x), self.stop_k_proj(source), config.stop_heads)
        logits = logits + alignment.STOP_OFFSET
        if noise_key is not None:
            logits = logits + config.stop_noise * alignment.stop_noise(noise_key, first_row, logits)
        stops = alignment.expected_stops(logits)
        self.logits.append(logits)
        self.passed.append((1 - stops[:, :-1].sum(2)).sum())
        stops = alignment.ending_at_last_frame(stops)
        if config.attention == "hard":
            return stops, stops
        width = config.chunk_width if config.attention == "chunk" else len(source)
        return stops, alignment.chunked(stops, scores, width)

    def forward(
        self,
        x: Tensor,
        valid: Tensor,
        audio: tuple[Tensor, Tensor],
        drop: Dropout,
        maps: list[Tensor] | None,
    ) -> Tensor:
        config, (source, heard) = self.config, audio
        random = config.attention != "location" and hasattr(drop, "next_key")
        noise_key = drop.next_key() if random and config.stop_noise else None
        self.logits, self.passed, guided, mixed = [], [], [], []
        for i in range(len(x)):
            own = source[i, heard[i]]
            seen, weights = self.weigh(x[i, valid[i]], own, int(valid[:i].sum()), noise_key)
            rows = x.size(1) - seen.size(1)
            guided.append(F.pad(seen, (0, source.size(1) - len(own), 0, rows)))
            result = weights @ split_heads(self.v_proj(own), len(weights))
            mixed.append(F.pad(result.transpose(0, 1).flatten(1), (0, 0, 0, rows)))
        if maps is not None:
            maps.append(torch.stack(guided))
        y = torch.stack(mixed)
        if random and config.head_drop:
            kept = (uniform(drop.next_key(), config.stop_heads) >= config.head_drop).to(y)
            scales = kept * len(kept) / kept.sum().clamp(min=1)
            y = y * scales.repeat_interleave(config.width // len(kept))
        return self.out_proj(y)


class ConvolutionModule(nn.Module):
    def __init__(self, width: int, taps: int) -> None:
        super().__init__()
        self.value_proj, self.gate_proj, self.out_proj = (nn.Linear(width, width) for _ in range(3))
        # One row high, since only Conv2d takes channels last without a copy.
        self.depthwise = nn.Conv2d(width, width, (1, taps), padding=(0, taps // 2), groups=width)
        self.layer_norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        x = self.value_proj(x) * self.gate_proj(x).sigmoid() * valid[..., None]
        x = self.depthwise(x[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).squeeze(1)
        return self.out_proj(F.gelu(self.layer_norm(x)))


class Block(nn.Module):
    def __init__(self, config: Config, stack: str, listens: bool) -> None:
        super().__init__()
        width, self.pre_norm = config.width, config.norm == "pre"
        heads, hidden, context = (
            getattr(config, f"{stack}_{key}") for key in ("heads", "feed_forward", "context")
        )
        self.self_attn = Attention(width, heads, context)
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.conv = self.encoder_attn = None
        if listens:
            ordinary = config.attention == "ordinary"
            self.encoder_attn = Attention(width, heads) if ordinary else MovingAttention(config)
            self.encoder_attn_layer_norm = nn.LayerNorm(width)
        if stack == "encoder" and config.convolution_taps:
            self.conv = ConvolutionModule(width, config.convolution_taps)
            self.conv_layer_norm = nn.LayerNorm(width)
        self.fc1, self.fc2 = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.final_layer_norm = nn.LayerNorm(width)

    def forward(
        self,
        x: Tensor,
        valid: Tensor,
        turn: tuple[Tensor, Tensor] | None,
        drop: Dropout,
        audio: tuple[Tensor, Tensor] | None,
        maps: list[Tensor] | None,
    ) -> Tensor:
        def residual(x: Tensor, norm: nn.Module, layer: Callable[[Tensor], Tensor]) -> Tensor:
            if self.pre_norm:
                return x + drop(layer(norm(x)), valid)
            return norm(x + drop(layer(x), valid))

        keys = None if audio else valid
        x = residual(x, self.self_attn_layer_norm, lambda y: self.self_attn(y, y, keys, turn))
        if isinstance(self.encoder_attn, MovingAttention):
            norm = self.encoder_attn_layer_norm
            x = residual(x, norm, lambda y: self.encoder_attn(y, valid, audio, drop, maps))
        elif self.encoder_attn:
            norm = self.encoder_attn_layer_norm
            x = residual(x, norm, lambda y: self.encoder_attn(y, *audio, maps=maps))
        if self.conv:
            x = residual(x, self.conv_layer_norm, lambda y: self.conv(y, valid))
        norm = self.final_layer_norm
        return residual(x, norm, lambda y: self.fc2(drop(F.gelu(self.fc1(y)), valid)))


class RelativeAttention(nn.Module):
    def __init__(self, width: int, heads: int, context: int) -> None:
        super().__init__()
        self.heads, self.context = heads, context
        self.q_proj, self.v_proj, self.o_proj = (nn.Linear(width, width) for _ in range(3))
        self.k_proj, self.relative_k_proj = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.bias_u, self.bias_v = (nn.Parameter(torch.zeros(heads, width // heads)) for _ in "uv")

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        _, length, width = x.shape
        behind = torch.arange(length)[:, None] - torch.arange(length)
        angle = angles(length, width)[behind.abs()] * behind.sign()[..., None]
        distances = self.relative_k_proj(torch.stack([angle.sin(), angle.cos()], 3).flatten(2))
        q, k, v, p = (
            y.unflatten(2, (self.heads, -1))
            for y in (self.q_proj(x), self.k_proj(x), self.v_proj(x), distances)
        )
        scores = torch.einsum("bihc,bjhc->bhij", q + self.bias_u, k)
        scores = scores + torch.einsum("bihc,ijhc->bhij", q + self.bias_v, p)
        seen = valid[:, None, None] & (behind.abs() <= (self.context or length)) | (behind == 0)
        weights = (scores / math.sqrt(q.size(3))).masked_fill(~seen, -math.inf).softmax(3)
        return self.o_proj(torch.einsum("bhij,bjhc->bihc", weights, v).flatten(2))


class ConformerBlock(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, hidden, taps = config.width, config.encoder_feed_forward, config.convolution_taps
        self.feed_forward1, self.feed_forward2 = (
            nn.ModuleDict(
                {"linear1": nn.Linear(width, hidden), "linear2": nn.Linear(hidden, width)}
            )
            for _ in range(2)
        )
        self.self_attn = RelativeAttention(width, config.encoder_heads, config.encoder_context)
        self.conv = nn.Module()
        self.conv.pointwise_conv1 = nn.Conv1d(width, 2 * width, 1)
        self.conv.depthwise_conv = nn.Conv1d(width, width, taps, padding=taps // 2, groups=width)
        self.conv.norm = nn.LayerNorm(width)
        self.conv.pointwise_conv2 = nn.Conv1d(width, width, 1)
        for name in "feed_forward1", "self_att", "conv", "feed_forward2", "out":
            self.add_module(f"norm_{name}", nn.LayerNorm(width))

    def forward(self, x: Tensor, valid: Tensor, _turn: None, drop: Dropout, *_: None) -> Tensor:
        def half(layer: nn.Module, y: Tensor) -> Tensor:
            return drop(layer.linear2(drop(F.silu(layer.linear1(y)), valid)), valid) / 2

        x = x + half(self.feed_forward1, self.norm_feed_forward1(x))
        x = x + drop(self.self_attn(self.norm_self_att(x), valid), valid)
        y = F.glu(self.conv.pointwise_conv1(self.norm_conv(x).mT), 1) * valid[:, None]
        y = F.silu(self.conv.norm(self.conv.depthwise_conv(y).mT))
        x = x + drop(self.conv.pointwise_conv2(y.mT).mT, valid)
        return self.norm_out(x + half(self.feed_forward2, self.norm_feed_forward2(x)))


class SeparableStem(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        channels, bins = config.stem_channels, math.ceil(config.mel_bins / config.subsampling)
        self.layers = nn.ModuleList([nn.Conv2d(1, channels, 3, 2, 1), nn.ReLU()])
        for _ in range(1, int(math.log2(config.subsampling))):
            self.layers.append(nn.Conv2d(channels, channels, 3, 2, 1, groups=channels))
            self.layers += [nn.Conv2d(channels, channels, 1), nn.ReLU()]
        self.linear = nn.Linear(channels * bins, config.width)

    def forward(self, mel: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x = mel[:, None]
        for layer in self.layers:
            x = layer(x)
            if isinstance(layer, nn.Conv2d):
                lengths = (lengths - 1) // layer.stride[0] + 1
                x = x * mask_of(lengths, x.size(2))[:, None, :, None]
        return self.linear(x.transpose(1, 2).flatten(2)), mask_of(lengths, x.size(2))


class Stack(nn.Module):
    def __init__(self, config: Config, name: str, positions: int) -> None:
        super().__init__()
        layers, self.heads, self.kind = (
            getattr(config, f"{name}_{key}") for key in ("layers", "heads", "positions")
        )
        if self.kind == "learned":
            self.embed_positions = nn.Embedding(positions, config.width)
        self.layers = nn.ModuleList(
            ConformerBlock(config)
            if self.kind == "relative"
            else Block(config, name, name == "decoder" and i >= config.text_only_layers)
            for i in range(layers)
        )
        ends_in_norm = config.norm == "pre" and self.kind != "relative"
        self.layer_norm = nn.LayerNorm(config.width) if ends_in_norm else nn.Identity()

    def run_blocks(
        self,
        x: Tensor,
        valid: Tensor,
        drop: Dropout,
        audio: tuple[Tensor, Tensor] | None = None,
        shown: int = 0,
    ) -> tuple[Tensor, list[Tensor]]:
        """Also returns the cross-attention weights of the last `shown` layers."""
        _, length, width = x.shape
        x, turn, maps = drop(x * math.sqrt(width), valid), None, []
        if self.kind == "learned":
            x = x + self.embed_positions.weight[:length]
        elif self.kind == "sinusoidal":
            angle = angles(length, width)
            x = x + torch.cat([angle.sin(), angle.cos()], 1)
        elif self.kind == "rotary":
            angle = angles(length, width // self.heads)
            turn = angle.cos().repeat(1, 2), torch.cat([-angle.sin(), angle.sin()], 1)
        for i, layer in enumerate(self.layers):
            x = layer(x, valid, turn, drop, audio, maps if i + shown >= len(self.layers) else None)
        return self.layer_norm(x), maps


class Encoder(Stack):
    def __init__(self, config: Config, positions: int) -> None:
        super().__init__(config, "encoder", positions)
        halvings, width, bins = int(math.log2(config.subsampling)), config.width, config.mel_bins
        self.planar = config.stem == "2d"
        if config.stem == "separable":
            self.subsampling, self.stem = SeparableStem(config), []
        elif self.planar:
            channels = config.stem_channels
            self.stem = [
                nn.Conv2d(channels if i else 1, channels, 3, 2, 1) for i in range(halvings)
            ]
            self.conv_out = nn.Linear(math.ceil(bins / config.subsampling) * channels, width)
        else:
            self.stem = [nn.Conv1d(bins, width, 3, 1, 1)]
            self.stem += [nn.Conv1d(width, width, 3, 2, 1) for _ in range(halvings)]
        for number, layer in enumerate(self.stem, 1):
            self.add_module(f"conv{number}", layer)

    def forward(self, mel: Tensor, lengths: Tensor, drop: Dropout) -> tuple[Tensor, Tensor]:
        """The states, and which of them are not padding."""
        if not self.stem:
            x, valid = self.subsampling(mel, lengths)
            return self.run_blocks(x, valid, drop)[0], valid
        x = mel[..., None].permute(0, 3, 1, 2) if self.planar else mel.mT
        for layer in self.stem:
            x = layer(x)
            lengths = (lengths - 1) // layer.stride[0] + 1
            valid = mask_of(lengths, x.size(2))
            if layer is not self.stem[-1]:
                x.mul_(valid[:, None, :, None] if self.planar else valid[:, None])
            x = F.gelu(x)
        x = self.conv_out(x.permute(0, 2, 3, 1).flatten(2)) if self.planar else x.mT
        return self.run_blocks(x, valid, drop)[0], valid


class Network(nn.Module):
    def __init__(self, config: Config, vocabulary: int, positions: int) -> None:
        super().__init__()
        decoder = Stack(config, "decoder", positions)
        decoder.embed_tokens = nn.Embedding(vocabulary, config.width)
        self.model = nn.ModuleDict({"encoder": Encoder(config, positions), "decoder": decoder})
        self.proj_out = nn.Linear(config.width, vocabulary, bias=False)
        if config.tied_output:
            self.proj_out.weight = decoder.embed_tokens.weight
        if config.ctc_weight:
            self.ctc_proj = nn.Linear(config.width, vocabulary)
        self.to(memory_format=torch.channels_last)

    def decode(
        self, tokens: Tensor, valid: Tensor, audio: tuple[Tensor, Tensor], drop: Dropout, shown: int
    ) -> tuple[Tensor, list[Tensor]]:
        decoder = self.model.decoder
        states, maps = decoder.run_blocks(decoder.embed_tokens(tokens), valid, drop, audio, shown)
        return self.proj_out(states), maps
