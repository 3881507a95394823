"""libasr through ctypes: its structs, its functions and its errors. asr.h is their manual."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from itertools import count
from typing import Any


def warn(notice: str) -> None:
    import logging  # only here, like others that a short program would spend its time importing

    logging.getLogger("asr").warning("%s", notice)


class FormatError(ValueError):
    """A recording, a text or a model is damaged, unsupported or beyond a limit."""


_EXCEPTIONS: dict[int, type[Exception]] = {
    1: ValueError,
    2: OSError,
    3: FormatError,
    4: ConnectionError,
    5: MemoryError,
    6: InterruptedError,
}


class _Error(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", ctypes.c_char * 1020)]


class _OptionInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("letter", ctypes.c_char), ("argument", c_char_p)]


class _Language(ctypes.Structure):
    _fields_ = [("code", c_char_p), ("name", c_char_p)]


class _Format(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("extension", c_char_p), ("is_binary", c_bool)]


class WordStruct(ctypes.Structure):
    _fields_ = [
        ("next", c_void_p),
        ("text", c_char_p),
        ("start", c_double),
        ("end", c_double),
        ("figure", c_double),  # an asr_word's probability, or an asr_alternative's score
    ]


class SegmentStruct(ctypes.Structure):
    _fields_ = [
        ("id", c_int),
        ("seek", ctypes.c_int64),
        ("start", c_double),
        ("end", c_double),
        ("text", c_char_p),
        ("tokens", POINTER(ctypes.c_int32)),
        ("token_count", c_size_t),
        ("temperature", c_double),
        ("avg_logprob", c_double),
        ("compression_ratio", c_double),
        ("no_speech_prob", c_double),
        ("words", c_void_p),
        ("alternatives", c_void_p),
        ("language", c_char_p),
        ("speaker", c_char_p),
        ("channel", c_int),
    ]


class _Range(ctypes.Structure):
    _fields_ = [("start", c_double), ("end", c_double)]


class _Turn(ctypes.Structure):
    _fields_ = [("start", c_double), ("end", c_double), ("speaker", c_char_p)]


class _Summary(ctypes.Structure):
    _fields_ = [
        ("task", c_char_p),
        ("language", c_char_p),
        ("duration", c_double),
        ("fault", c_char_p),
        ("left_out", POINTER(_Range)),
        ("left_out_count", c_size_t),
        ("model", c_char_p),
        ("turns", POINTER(_Turn)),
        ("turn_count", c_size_t),
    ]


class SpeechStruct(ctypes.Structure):
    _fields_ = [("samples", c_void_p), ("count", c_size_t)]


ProgressCallback = ctypes.CFUNCTYPE(c_bool, c_void_p, c_char_p, ctypes.c_uint64, ctypes.c_uint64)
NotifyCallback = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)

# A call through CDLL lets go of the GIL. One through PyDLL keeps it, which suits those that return
# at once: beside a busy thread, getting it back takes 5 ms.
_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libasr.so")
_slow, _quick = ctypes.CDLL(_PATH), ctypes.PyDLL(_PATH)


def _declare(library: ctypes.CDLL, name: str, result: object, *types: object) -> Callable[..., Any]:
    function: Any = library[name]
    function.restype, function.argtypes = result, types
    return function  # type: ignore[no-any-return]


def _plain(name: str, result: object, *types: object) -> Callable[..., Any]:
    return _declare(_quick, "asr_" + name, result, *types)


def _checked(library: ctypes.CDLL, name: str, *types: object) -> Callable[..., None]:
    """A function that returns a status, as one that raises."""
    function = _declare(library, "asr_" + name, c_int, *types, c_void_p)

    def call(*arguments: object) -> None:
        error = _Error()
        if function(*arguments, byref(error)):
            raise _EXCEPTIONS.get(error.status, RuntimeError)(decode(error.message))

    return call


def _making(library: ctypes.CDLL, name: str, *types: object) -> Callable[..., int]:
    """The same for one that hands out a pointer, which it returns."""
    function = _checked(library, name, *types, c_void_p)

    def call(*arguments: object) -> int:
        made = c_void_p()
        function(*arguments, byref(made))
        return made.value or 0

    return call


_P, _S = c_void_p, c_char_p

free = _declare(_quick, "free", None, _P)
version = _plain("version", _S)
_language_at = _plain("language_at", POINTER(_Language), c_size_t)

options_set_reporter = _plain("options_set_reporter", None, _P, _P, _P, _P)
model_open = _making(_slow, "model_open", _P, _P, _P)
model_describe = _plain("model_describe", _S, _P)
model_free = _declare(_slow, "asr_model_free", None, _P)
recognizer_create = _making(_slow, "recognizer_create", _P, _P)
recognizer_step = _checked(_slow, "recognizer_step", _P)
recognizer_wants_job = _plain("recognizer_wants_job", c_bool, _P)
recognizer_interrupt = _plain("recognizer_interrupt", None, _P)
recognizer_free = _declare(_slow, "asr_recognizer_free", None, _P)

job_push = _checked(_slow, "job_push", _P, _P, c_size_t)
job_wants_audio = _plain("job_wants_audio", c_bool, _P)
job_end_audio = _checked(_slow, "job_end_audio", _P)
job_language = _plain("job_language", _S, _P)
job_language_probability = _plain("job_language_probability", c_double, _P)
job_notice = _plain("job_notice", _S, _P)

resampler_create = _making(_quick, "resampler_create", c_int)
resampler_run = _checked(_slow, "resampler_run", _P, _P, c_size_t, _P, _P)
resampler_free = _plain("resampler_free", None, _P)

recording_submit = _making(_slow, "recording_submit", _P, _P, _S)
recording_submit_channels = _making(_slow, "recording_submit_channels", _P, _P, _S, _S)
recording_submit_live = _making(_slow, "recording_submit_live", _P, _P, c_double)
recording_channels = _plain("recording_channels", c_int, _P)
recording_job = _plain("recording_job", _P, _P, c_int)
recording_poll = _plain("recording_poll", _P, _P)
recording_running = _plain("recording_running", c_bool, _P)
recording_status = _checked(_quick, "recording_status", _P)
recording_position = _plain("recording_position", c_double, _P)
recording_duration = _plain("recording_duration", c_double, _P)
recording_give_up = _plain("recording_give_up", None, _P)
recording_summary = _plain("recording_summary", _P, _P)
recording_free = _declare(_slow, "asr_recording_free", None, _P)

_format_at = _plain("format_at", POINTER(_Format), c_size_t)
format_find = _making(_quick, "format_find", _S)
layout_check = _checked(_quick, "layout_check", _P, _P, c_size_t)
layout_reflow = _plain("layout_reflow", None, _P)

transcript_create = _making(_quick, "transcript_create", c_int)
transcript_read = _making(_slow, "transcript_read", _S)
transcript_parse = _making(_slow, "transcript_parse", _S, c_size_t, _S)
transcript_add = _checked(_quick, "transcript_add", _P, _P)
transcript_end = _checked(_quick, "transcript_end", _P, _P, _S)
transcript_audio = _plain("transcript_audio", _S, _P)
transcript_set_source = _checked(_quick, "transcript_set_source", _P, _S, _S)
transcript_has_cues = _plain("transcript_has_cues", c_bool, _P)
transcript_set_has_cues = _plain("transcript_set_has_cues", None, _P, c_bool)
transcript_next = _plain("transcript_next", _P, _P, _P)
transcript_summary = _plain("transcript_summary", POINTER(_Summary), _P)
transcript_text = _making(_quick, "transcript_text", _P)
transcript_check = _checked(_quick, "transcript_check", _P, _P, _P)
transcript_write = _checked(_slow, "transcript_write", _P, _P, _P, _P, _P)
transcript_save = _checked(_slow, "transcript_save", _P, _S, _P, _P)
transcript_free = _plain("transcript_free", None, _P)

script_read = _making(_slow, "script_read", _S, c_bool)
script_parse = _making(_slow, "script_parse", _S, c_size_t, _S, c_bool)
script_set_options = _checked(_quick, "script_set_options", _P, _P)
script_align = _making(_slow, "script_align", _P, _P)
script_report = _plain("script_report", None, _P, _S, _P, _P)
script_free = _plain("script_free", None, _P)

voice_open = _making(_slow, "voice_open", _S, _P, _P)
voice_set = _checked(_slow, "voice_set", _P, _S, _S)
voice_push = _checked(_slow, "voice_push", _P, _S, c_size_t, c_bool)
voice_next = _making(_slow, "voice_next", _P)
voice_cancel = _plain("voice_cancel", None, _P)
voice_free = _plain("voice_free", None, _P)
sound_writer_open = _making(_slow, "sound_writer_open", c_int, _S)
sound_writer_add = _checked(_slow, "sound_writer_add", _P, _S, c_size_t)
sound_writer_close = _checked(_slow, "sound_writer_close", _P)

score_files = _making(_slow, "score_files", _P, _P, c_size_t, _P, _P)
score_texts = _making(_slow, "score_texts", _P, _P, _P, c_size_t)


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def decode_optional(text: bytes | None) -> str | None:
    return None if text is None else decode(text)


def encode(text: str | os.PathLike[str]) -> bytes:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in data:
        raise ValueError("embedded null byte")
    return data


def encode_existing(path: str | os.PathLike[str]) -> bytes:
    """Raises FileNotFoundError and its kind, as open does, and keeps "-" from meaning stdin."""
    os.stat(path)
    data = os.fsencode(path)
    return b"./-" if data == b"-" else data


def take_text(pointer: int) -> str:
    try:
        return decode(ctypes.string_at(pointer))
    finally:
        free(pointer)


def _listed(item_at: Callable[..., Any]) -> Iterator[Any]:
    for index in count():
        if not (item := item_at(index)):
            return
        yield item.contents


LANGUAGE_CODES = {decode(item.name): decode(item.code) for item in _listed(_language_at)}
FORMAT_IS_BINARY = {decode(item.name): bool(item.is_binary) for item in _listed(_format_at)}


log_notice = NotifyCallback(lambda _user, line: warn(decode(line)))


class OptionSet:
    """One of the library's sets of options, which keyword arguments name with _ for -."""

    def __init__(self, prefix: str, lister: str) -> None:
        self._create = _making(_quick, prefix + "_create")
        self._set = _checked(_quick, prefix + "_set", _P, _S, _S)
        self._free = _plain(prefix + "_free", None, _P)
        listed = _listed(_plain(lister, POINTER(_OptionInfo), c_size_t))
        self.names = frozenset(decode(option.name).replace("-", "_") for option in listed)

    @contextmanager
    def holding(self, values: Mapping[str, object]) -> Iterator[int]:
        """A value of None leaves the default."""
        handle = self._create()
        try:
            for name, value in values.items():
                if value is not None or name not in self.names:
                    self._apply(handle, name, value)
            yield handle
        finally:
            self._free(handle)

    def _apply(self, handle: int, name: str, value: object) -> None:
        if isinstance(value, bool):
            value = "true" if value else "false"
        elif isinstance(value, list | tuple) and name == "language":
            value = ",".join(value)
        elif isinstance(value, bytes | list | tuple | set | dict):
            raise TypeError(f"{name} cannot be of type {type(value).__name__}")
        text = encode(value if isinstance(value, os.PathLike) else str(value))
        try:
            self._set(handle, encode(name.replace("_", "-")), text)
        except ValueError as error:
            if name in self.names:
                raise
            raise TypeError(str(error).replace("-", "_")) from None


options = OptionSet("options", "option_at")
layouts = OptionSet("layout", "layout_option_at")
scorers = OptionSet("scorer", "scorer_option_at")
