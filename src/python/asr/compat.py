"""faster-whisper's usual calls: `from asr.compat import WhisperModel`.

An argument that is left out gets this library's default. One that it cannot honour is an error.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from . import _library as c
from ._audio import Audio
from .model import Model, Transcription

__all__ = [
    "BatchedInferencePipeline",
    "Segment",
    "TranscriptionInfo",
    "WhisperModel",
    "Word",
    "available_models",
]

_SIZES = ("tiny", "base", "small", "medium")
_OPENAI = (*_SIZES, *(f"{size}.en" for size in _SIZES), "large", "turbo", "large-v3-turbo")
_OPENAI_LARGE = ("large-v1", "large-v2", "large-v3")
_DISTILLED = ("small.en", "medium.en", "large-v2", "large-v3", "large-v3.5")
_NAMES = {name: name for name in _OPENAI + _OPENAI_LARGE} | {
    f"distil-{name}": f"distil-whisper/distil-{name}" for name in _DISTILLED
}

# The converted copies stand for the checkpoints that they were made from.
_CONVERTED = (
    {f"Systran/faster-whisper-{name}": name for name in _OPENAI + _OPENAI_LARGE}
    | {f"Systran/faster-distil-whisper-{name}": f"distil-{name}" for name in _DISTILLED}
    | {"mobiuslabsgmbh/faster-whisper-large-v3-turbo": "turbo"}
)

# These have no counterpart here, and are taken only at faster-whisper's default.
_FIXED: dict[str, object] = {
    "log_progress": False,
    "patience": 1,
    "length_penalty": 1,
    "repetition_penalty": 1,
    "no_repeat_ngram_size": 0,
    "compression_ratio_threshold": 2.4,
    "log_prob_threshold": -1.0,
    "no_speech_threshold": 0.6,
    "prompt_reset_on_temperature": 0.5,
    "prefix": None,
    "suppress_blank": True,
    "suppress_tokens": [-1],
    "max_initial_timestamp": 1.0,
    "prepend_punctuations": "\"'“¿([{-",
    "append_punctuations": "\"'.。,，!！?？:：”)]}、",
    "max_new_tokens": None,
    "chunk_length": None,
    "hallucination_silence_threshold": None,
    "language_detection_threshold": 0.5,
    "language_detection_segments": 1,
}
_FIXED_OF_VAD: dict[str, object] = {
    "threshold": 0.5,
    "neg_threshold": None,
    "min_speech_duration_ms": 0,
    "max_speech_duration_s": float("inf"),
}


@dataclass
class Word:
    start: float
    end: float
    word: str
    probability: float

    def _asdict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Segment:
    id: int
    seek: int
    start: float
    end: float
    text: str
    tokens: list[int]
    avg_logprob: float
    compression_ratio: float
    no_speech_prob: float
    words: list[Word] | None
    temperature: float | None

    def _asdict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class TranscriptionInfo:
    language: str
    language_probability: float
    duration: float


def available_models() -> list[str]:
    return list(_NAMES)


def _refuse(name: str, value: object, remedy: str = "leave it out") -> ValueError:
    return ValueError(f"{name}={value!r} is not supported; {remedy}")


def _check_fixed(given: Mapping[str, object], fixed: Mapping[str, object]) -> None:
    for name, value in given.items():
        if name not in fixed:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if (list(value) if isinstance(value, tuple) else value) != fixed[name]:
            raise _refuse(name, value)


def _precision(compute_type: str, device: str) -> Literal["int8", "f32"]:
    if compute_type == "float32":
        return "f32"
    of_gpus = ("float16", "bfloat16", "int8_float16", "int8_bfloat16") if device == "cuda" else ()
    if compute_type in ("default", "auto", "int8", "int8_float32", *of_gpus):
        return "int8"
    raise _refuse("compute_type", compute_type, 'use "int8" or "float32"')


def _search(
    temperature: float | Sequence[float] | None, beam_size: int | None, best_of: int | None
) -> dict[str, object]:
    """The fallback rises in steps of 0.2 to 1, and draws as many samples as the beam is wide."""
    if temperature is None:
        steps = None
    else:
        steps = (
            [float(t) for t in temperature] if isinstance(temperature, Sequence) else [temperature]
        )
        usual = [steps[0] + 0.2 * i for i in range(len(steps))] if steps else [0]
        is_usual = all(abs(a - b) < 1e-6 for a, b in zip(steps, usual, strict=False))
        if not steps or (len(steps) > 1 and not (is_usual and steps[-1] > 0.8 + 1e-6)):
            raise _refuse("temperature", temperature, "give one, or steps of 0.2 up to 1")
    first, falls_back = (steps[0], len(steps) > 1) if steps else (0, True)
    if first > 0:
        return {"temperature": first, "no_fallback": not falls_back, "beam": best_of}
    if falls_back and best_of not in (None, 5, beam_size):
        raise _refuse("best_of", best_of, "make it beam_size")
    return {"no_fallback": not falls_back or None, "beam": beam_size}


def _vad_pause(parameters: object) -> float | None:
    if parameters is None:
        return None
    given = dict(parameters if isinstance(parameters, Mapping) else vars(parameters))
    silence, padding = given.pop("min_silence_duration_ms", 2000), given.pop("speech_pad_ms", 400)
    _check_fixed(given, _FIXED_OF_VAD)
    return float(max(silence, 2 * padding)) / 1000


def _clip(clips: str | Sequence[Any] | None) -> dict[str, object]:
    times = clips.split(",") if isinstance(clips, str) and clips else list(clips or ())
    if len(times) == 1 and isinstance(times[0], Mapping):
        times = [times[0]["start"], times[0]["end"]]
    if len(times) > 2 or any(isinstance(time, Mapping) for time in times):
        raise _refuse("clip_timestamps", clips, "transcribe each clip by itself")
    return dict(zip(("start", "end"), map(float, times), strict=False))


def _segments(transcription: Transcription, with_words: bool) -> Iterator[Segment]:
    with transcription:
        for number, segment in enumerate(transcription, 1):
            words = [Word(w.start, w.end, w.text, w.probability) for w in segment.words]
            yield Segment(
                number,
                segment.seek,
                segment.start,
                segment.end,
                segment.text,
                list(segment.tokens),
                segment.avg_logprob,
                segment.compression_ratio,
                segment.no_speech_prob,
                words if with_words else None,
                segment.temperature,
            )


class WhisperModel:
    """`model` is the asr.Model behind it."""

    def __init__(
        self,
        model_size_or_path: str,
        device: str = "auto",
        device_index: int | list[int] = 0,
        compute_type: str = "default",
        cpu_threads: int = 0,
        num_workers: int = 1,  # calls from any number of threads run together
        download_root: str | None = None,
        local_files_only: bool = False,
        files: dict[str, Any] | None = None,
        revision: str | None = None,
        use_auth_token: str | bool | None = None,
    ) -> None:
        name = os.fspath(model_size_or_path)
        is_folder = os.path.isdir(name)
        is_offline = os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")
        if device not in ("auto", "cpu", "cuda"):
            raise _refuse("device", device, 'use "cpu" or "cuda"')
        if device_index not in (0, [0]):
            raise _refuse("device_index", device_index, "set CUDA_VISIBLE_DEVICES")
        if download_root is not None and not is_folder:
            raise _refuse("download_root", download_root, "set HF_HUB_CACHE")
        if local_files_only and not (is_folder or is_offline):
            raise _refuse("local_files_only", local_files_only, "set HF_HUB_OFFLINE=1")
        if files is not None:
            raise _refuse("files", ..., "give a folder")
        if use_auth_token not in (None, True):
            raise _refuse("use_auth_token", ..., "set HF_TOKEN")
        if is_folder and os.path.exists(os.path.join(name, "model.bin")):
            raise ValueError(f"{name} is a CTranslate2 model; give the one that it was made from")
        if not is_folder:
            name = _CONVERTED.get(name, name)
            name = _NAMES.get(name, name) + (f"@{revision}" if revision else "")
        self.model = Model(
            name,
            device="cuda" if device == "cuda" else "cpu",
            precision=_precision(compute_type, device),
            threads=cpu_threads or None,
        )

    def transcribe(
        self,
        audio: Audio,
        language: str | None = None,
        task: str | None = None,
        *,
        beam_size: int | None = None,
        best_of: int | None = None,
        temperature: float | Sequence[float] | None = None,
        condition_on_previous_text: bool | None = None,
        initial_prompt: str | None = None,
        hotwords: str | None = None,
        word_timestamps: bool = False,
        without_timestamps: bool = False,  # segments have their times either way
        multilingual: bool = False,
        vad_filter: bool | None = None,
        vad_parameters: object = None,
        clip_timestamps: str | Sequence[Any] | None = None,
        **fixed: object,
    ) -> tuple[Iterator[Segment], TranscriptionInfo]:
        """Finds the language at once. The rest is done as the segments are asked for."""
        _check_fixed(fixed, _FIXED)
        if not isinstance(initial_prompt, str | None):
            raise _refuse("initial_prompt", initial_prompt, "give a text, not tokens")
        if condition_on_previous_text and vad_filter:
            raise _refuse("condition_on_previous_text", True, "leave out that or vad_filter")
        options: Any = {
            "language": language,
            "task": task,
            "prompt": " ".join(filter(None, (hotwords, initial_prompt))) or None,
            "word_times": bool(word_timestamps),
            "reference": bool(condition_on_previous_text),
            "mixed_languages": bool(multilingual) and language is None,
            "vad": None if vad_filter is None else bool(vad_filter),
            "vad_pause": None if vad_filter is False else _vad_pause(vad_parameters),
            **_search(temperature, beam_size, best_of),
            **_clip(clip_timestamps),
        }
        transcription = self.model.segments(audio, **options)
        heard, probability = transcription.detect_language()
        info = TranscriptionInfo(heard or "en", probability, transcription.duration)
        return _segments(transcription, word_timestamps), info

    def detect_language(self, audio: Audio) -> tuple[str, float, list[tuple[str, float]]]:
        """The list has only the likeliest."""
        with self.model.segments(audio) as transcription:
            heard, probability = transcription.detect_language()
        return heard or "en", probability, [(heard or "en", probability)]

    @property
    def supported_languages(self) -> list[str]:
        count, codes = self.model.info["languages"], c.LANGUAGE_CODES.values()
        # Cantonese came with large-v3.
        return [code for code in codes if code != "yue" or count > 99] if count > 1 else ["en"]


class BatchedInferencePipeline:
    """A WhisperModel works in batches already, so this only sets their size."""

    def __init__(self, model: WhisperModel) -> None:
        self.model = model

    def transcribe(
        self,
        audio: Audio,
        language: str | None = None,
        task: str | None = None,
        *,
        batch_size: int | None = None,
        condition_on_previous_text: bool | None = None,  # which faster-whisper's overrides too
        **arguments: Any,  # noqa: ANN401
    ) -> tuple[Iterator[Segment], TranscriptionInfo]:
        if batch_size is not None:
            self.model.model._engine.set_batch(batch_size)
        return self.model.transcribe(audio, language, task, **arguments)
