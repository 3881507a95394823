"""The keyword arguments, for type checkers. Each is a long flag of the commands, with _ for -."""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict

StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Of one recording, as for `asr transcribe`."""

    language: str | Sequence[str] | None
    mixed_languages: bool
    task: Literal["transcribe", "translate"]
    prompt: str | None
    phrases: StrPath | Sequence[str] | None
    phrase_bonus: float
    word_times: bool
    speakers: int | str | None
    voices: StrPath | None
    channels: Literal["mix", "separate"]
    channel_names: Sequence[str] | None
    channel: int | None
    no_bleed: bool
    track: int | str | None
    start: float | str
    end: float | str | None
    sample_rate: int
    vad: bool
    vad_pause: float
    beam: int
    nbest: int
    temperature: float
    seed: int
    no_fallback: bool
    length_penalty: float
    lm: StrPath | None
    lm_weight: float
    word_bonus: float
    decoder: str
    ctc_weight: float
    passes: int
    length_scale: float
    mask_threshold: float
    attention: Literal["auto", "monotonic", "free"]
    full_context: bool
    reference: bool


class Layout(TypedDict, total=False):
    """Of subtitles and documents, as for `asr convert`."""

    line_length: int
    line_count: int
    min_duration: float
    max_duration: float
    reading_speed: float
    cue_gap: float
    max_delay: float
    no_names: bool
    highlight: bool
    reflow: bool
    paragraph_pause: float
    doubtful: float


class ScoreOptions(TypedDict, total=False):
    """As for `asr score`."""

    normalize: str
    cer: bool
    wer: bool
    ignore_spaces: bool
    bleu: bool
    against: Literal["auto", "text", "translation"]
    speakers: bool
    collar: float
    skip_overlap: bool
    uem: StrPath
    details: bool
    allow_missing: bool
    form: str
    hyp_form: str
    resamples: int
    seed: int
