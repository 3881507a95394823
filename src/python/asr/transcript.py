"""Transcripts as values, which need no model."""

from __future__ import annotations

import ctypes
import json
import math
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import IO, TYPE_CHECKING, Any

from . import _library as c

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .options import Layout, StrPath

FORMATS = tuple(c.FORMAT_IS_BINARY)


@dataclass(frozen=True, slots=True)
class Word:
    """Its text has its punctuation, and a leading space where the script has spaces."""

    start: float
    end: float
    text: str
    probability: float = math.nan


@dataclass(frozen=True, slots=True)
class Alternative:
    """One hypothesis of a whole window, with `nbest`."""

    start: float
    end: float
    text: str
    score: float


@dataclass(frozen=True, slots=True)
class Turn:
    """A stretch in which one person speaks."""

    start: float
    end: float
    speaker: str


@dataclass(frozen=True, slots=True)
class Segment:
    """A sentence or a cue. Its text has a leading space where the script has spaces."""

    start: float
    end: float
    text: str
    speaker: str | None = None
    channel: int | None = None
    language: str | None = None
    words: tuple[Word, ...] = field(default=(), repr=False)
    alternatives: tuple[Alternative, ...] = field(default=(), repr=False)
    tokens: tuple[int, ...] = field(default=(), repr=False)
    # These are of the window that it was decoded in.
    seek: int = field(default=0, repr=False)
    temperature: float = field(default=math.nan, repr=False)
    avg_logprob: float = field(default=math.nan, repr=False)
    compression_ratio: float = field(default=math.nan, repr=False)
    no_speech_prob: float = field(default=math.nan, repr=False)


def _linked(address: int | None) -> Iterator[tuple[float, float, str, float]]:
    while address:
        item = c.WordStruct.from_address(address)
        yield item.start, item.end, c.decode(item.text), item.figure
        address = item.next


def segment_at(address: int) -> Segment:
    segment = c.SegmentStruct.from_address(address)
    return Segment(
        segment.start,
        segment.end,
        c.decode(segment.text),
        c.decode_optional(segment.speaker),
        segment.channel or None,
        c.decode_optional(segment.language),
        tuple(Word(*item) for item in _linked(segment.words)),
        tuple(Alternative(*item) for item in _linked(segment.alternatives)),
        tuple(segment.tokens[: segment.token_count]),
        segment.seek,
        segment.temperature,
        segment.avg_logprob,
        segment.compression_ratio,
        segment.no_speech_prob,
    )


def _as_json(item: Segment | Word | Alternative) -> dict[str, object]:
    """As our JSON has it, where NaN is null and a word's text is "word"."""
    fields = {name: getattr(item, name) for name in item.__dataclass_fields__}
    described = {name: None if v != v else v for name, v in fields.items() if v is not None}
    if isinstance(item, Word):
        described["word"] = item.text
    if isinstance(item, Segment):
        described["words"] = [_as_json(word) for word in item.words]
        described["alternatives"] = [_as_json(other) for other in item.alternatives]
    return described


def _parse_segments(segments: Iterable[Segment], summary: Mapping[str, object]) -> int:
    described = {"segments": [_as_json(segment) for segment in segments], **summary}
    data = json.dumps(described, default=float).encode()
    return c.transcript_parse(data, len(data), b"the transcript")


@contextmanager
def _layout(values: Mapping[str, object]) -> Iterator[int]:
    with c.layouts.holding({k: v for k, v in values.items() if k != "reflow"}) as layout:
        if values.get("reflow"):
            c.layout_reflow(layout)
        yield layout


def _restore(segments: Iterable[Segment], summary: Mapping[str, object], cues: bool) -> Transcript:
    handle = _parse_segments(segments, summary)
    c.transcript_set_has_cues(handle, cues)
    return Transcript._adopt(handle)


class Transcript:
    """All that was said in one recording. It never changes; `with_segments` makes another."""

    text: str
    segments: tuple[Segment, ...]
    language: str | None
    """A code such as "en"."""
    duration: float
    turns: tuple[Turn, ...]
    """Who speaks when, if speakers were told by their voices."""
    left_out: tuple[tuple[float, float], ...]
    """The start and end of each stretch that may be speech, and has no text."""
    audio: str | None
    model: str | None
    task: str | None
    error: str | None
    """Why it is incomplete, if it is."""

    def __init__(self, segments: Iterable[Segment] = (), *, language: str | None = None) -> None:
        names = {code: name for name, code in c.LANGUAGE_CODES.items()}
        self._take(_parse_segments(segments, {"language": names.get(language or "", language)}))

    @classmethod
    def _adopt(cls, handle: int) -> Transcript:
        transcript = cls.__new__(cls)
        transcript._take(handle)
        return transcript

    def _take(self, handle: int) -> None:
        self._handle = handle
        # Not at exit, when another handler may yet write it.
        weakref.finalize(self, c.transcript_free, handle).atexit = False
        segments, address = [], None
        while address := c.transcript_next(handle, address):
            segments.append(segment_at(address))
        summary = c.transcript_summary(handle).contents
        self._language_name = name = c.decode_optional(summary.language)
        self.text = c.take_text(c.transcript_text(handle))
        self.segments = tuple(segments)
        self.language = name and c.LANGUAGE_CODES.get(name, name)
        self.duration = summary.duration
        self.turns = tuple(
            Turn(turn.start, turn.end, c.decode(turn.speaker))
            for turn in summary.turns[: summary.turn_count]
        )
        self.left_out = tuple((r.start, r.end) for r in summary.left_out[: summary.left_out_count])
        self.audio = c.decode_optional(c.transcript_audio(handle))
        self.model = c.decode_optional(summary.model)
        self.task = c.decode_optional(summary.task)
        self.error = c.decode_optional(summary.fault)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise AttributeError("a transcript never changes; use with_segments")
        super().__setattr__(name, value)

    @classmethod
    def read(cls, file: StrPath | IO[str] | IO[bytes]) -> Transcript:
        """From JSON, SubRip, WebVTT or a TextGrid."""
        if isinstance(file, str | os.PathLike):
            return cls._adopt(c.transcript_read(c.encode_existing(file)))
        content = file.read()
        data = content.encode() if isinstance(content, str) else content
        name = str(getattr(file, "name", "the transcript"))
        return cls._adopt(c.transcript_parse(data, len(data), c.encode(name)))

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for segment in self.segments for word in segment.words)

    def _summary(self) -> dict[str, object]:
        return {
            "file": self.audio,
            "language": self._language_name,
            "duration": self.duration,
            "model": self.model,
            "task": self.task,
            "error": self.error,
        }

    def with_segments(self, segments: Iterable[Segment]) -> Transcript:
        """Of the same recording. Where a text was changed, its words are fitted to it."""
        return _restore(segments, self._summary(), c.transcript_has_cues(self._handle))

    def __reduce__(self) -> tuple[Any, ...]:
        summary = self._summary() | {
            "turns": [asdict(turn) for turn in self.turns],
            "left_out": [{"start": start, "end": end} for start, end in self.left_out],
        }
        return _restore, (self.segments, summary, c.transcript_has_cues(self._handle))

    def to_bytes(self, format: str, **layout: Unpack[Layout]) -> bytes:
        """The content of a file in one of FORMATS."""
        found = c.format_find(c.encode(format))
        data, size = ctypes.c_void_p(), ctypes.c_size_t()
        with _layout(layout) as chosen:
            c.layout_check(chosen, ctypes.byref(ctypes.c_void_p(found)), 1)
            c.transcript_check(self._handle, found, chosen)
            c.transcript_write(self._handle, found, chosen, ctypes.byref(data), ctypes.byref(size))
        try:
            return ctypes.string_at(data, size.value)
        finally:
            c.free(data)

    def format(self, format: str, **layout: Unpack[Layout]) -> str:
        """The same as text."""
        if c.FORMAT_IS_BINARY.get(format.lower()):
            raise ValueError(f"{format} is not text; use to_bytes or write")
        return self.to_bytes(format, **layout).decode()

    def write(self, path: StrPath, format: str | None = None, **layout: Unpack[Layout]) -> None:
        """Replaces the file whole or not at all. Its extension chooses the format by default."""
        found = None if format is None else c.format_find(c.encode(format))
        with _layout(layout) as chosen:
            c.transcript_save(self._handle, c.encode(path), found, chosen)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        text = self.text if len(self.text) <= 60 else self.text[:57] + "..."
        return f"<Transcript of {self.duration:.1f} s, {len(self.segments)} segments: {text!r}>"
