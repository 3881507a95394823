"""A model's recogniser, on a thread of its own.

A recogniser belongs to one thread, so callers hand their work to this one. Calls from any threads
then share its batches, and a caller that waits obeys Ctrl-C even in the midst of a long step.
"""

from __future__ import annotations

import ctypes
import json
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from . import _audio
from . import _library as c
from .transcript import Segment, Transcript, segment_at

T = TypeVar("T")
Progress = Callable[[str, int, int], object]

_TURN_SECONDS = 0.02  # that one caller keeps the thread for, apart from the step that it is in
_SIGNAL_SECONDS = 0.1
_CLOSING_SECONDS = 10  # for a read from a stalled pipe, which cannot be interrupted
_OF_MODELS = frozenset({"model", "precision", "device", "threads", "batch", "speaker_model"})


class Reporter:
    """Passes on the progress of downloads, and stops those that nobody waits for any more."""

    def __init__(self, progress: Progress | None) -> None:
        self.abandoned = False
        self.failure: Exception | None = None
        self._progress = progress
        self._callback = c.ProgressCallback(self._report)

    def attach(self, options: int) -> None:
        c.options_set_reporter(options, self._callback, c.log_notice, None)

    def _report(self, _user: object, activity: bytes, done: int, total: int) -> bool:
        try:
            if self._progress and not self.abandoned:
                self._progress(c.decode(activity), done, total)
        except Exception as failure:
            self.failure = failure
        return not self.abandoned and not self.failure


class Run:
    """One recording. Its caller makes it and reads its results, and the engine does the rest."""

    def __init__(self, options: Mapping[str, Any], progress: Progress | None) -> None:
        self.ready: deque[Segment] = deque()
        self.transcript: Transcript | None = None
        self.failure: Exception | None = None
        self.done = False
        self.position = self.duration = self.language_probability = 0.0
        self.language: str | None = None

        self.given = dict(options)
        self.held = ExitStack()
        self.reporter = Reporter(progress)
        self.interval: float | None = None
        self.path, self.name = b"", "live audio"
        self.options = self.recording = self._collected = self._resampler = 0
        self._separate = False
        self._names: bytes | None = None

    def prepare(self, audio: _audio.Audio) -> None:
        """On the caller's thread. Live work has an `interval`, and ignores the audio."""
        given, is_live = self.given, self.interval is not None
        if misplaced := _OF_MODELS & given.keys():
            raise TypeError(f"{min(misplaced)} is an argument of asr.Model, not of a recording")
        self._take_channels(given.pop("channels", "mix"), given.pop("channel_names", None))
        rate = given.pop("sample_rate", None)
        if is_live and self._separate:
            raise ValueError("live audio must be mono")
        if is_live and rate not in (None, _audio.SAMPLE_RATE):
            self._resampler = c.resampler_create(_audio.whole_rate(rate))
            self.held.callback(c.resampler_free, self._resampler)
        if given.get("vad") is False:
            given["no_vad"] = not given.pop("vad")
        given.setdefault("word_times", not given.get("reference"))
        if not isinstance(given.get("phrases"), str | os.PathLike | None):
            given["phrases"] = self._phrase_file(list(given["phrases"]))
        self.options = self.held.enter_context(c.options.holding(given))
        self.reporter.attach(self.options)
        if not is_live:
            self.path, self.name = _audio.as_file(audio, rate, self.held)

    def _take_channels(self, channels: str, names: Any) -> None:  # noqa: ANN401
        if channels not in ("mix", "separate"):
            raise ValueError(f"channels: {channels!r} is not one of mix|separate")
        self._separate = channels == "separate"
        if names is None:
            return
        if not self._separate:
            raise ValueError('channel_names needs channels="separate"')
        if not isinstance(names, str) and any("," in name for name in names):
            raise ValueError("a channel's name cannot hold a comma")
        self._names = c.encode(names if isinstance(names, str) else ",".join(names))

    def _phrase_file(self, phrases: list[str]) -> str | None:
        if not phrases:
            return None
        file = _audio.scratch_file(self.held)
        file.write(c.encode("\n".join(phrases)))
        return c.decode(_audio.scratch_path(file))

    def _explain(self, failure: Exception) -> Exception:
        """With the caller's name for a recording in place of a scratch file's."""
        if self.reporter.failure or not self.path.startswith(b"/proc/self/fd/"):
            return self.reporter.failure or failure
        return type(failure)(str(failure).replace(c.decode(self.path), self.name))

    def submit(self, recognizer: int) -> None:
        start = recognizer, self.options
        try:
            if self.interval is not None:
                self.recording = c.recording_submit_live(*start, self.interval)
            elif self._separate:
                self.recording = c.recording_submit_channels(*start, self.path, self._names)
            else:
                self.recording = c.recording_submit(*start, self.path)
        except Exception as failure:
            raise self._explain(failure) from None
        channels = c.recording_channels(self.recording)
        self._collected = c.transcript_create(channels)
        c.transcript_set_source(self._collected, c.encode(self.name), None)
        jobs = (c.recording_job(self.recording, i) for i in range(channels or 1))
        for notice in dict.fromkeys(filter(None, map(c.job_notice, jobs))):
            c.warn(f"{self.name}: {c.decode(notice)}")
        self.collect()

    @property
    def job(self) -> int:
        """0 once it has ended."""
        return c.recording_job(self.recording, 0) if self.recording else 0

    def push(self, samples: int | None, count: int) -> None:
        """Takes the address of floats, or None at the end of the audio."""
        if self.done:
            raise self.failure or ValueError("the live audio has been ended")
        out, out_count = ctypes.c_void_p(samples), ctypes.c_size_t(count)
        if self._resampler:
            answer = ctypes.byref(out), ctypes.byref(out_count)
            c.resampler_run(self._resampler, samples, count, *answer)
        if out_count:
            c.job_push(self.job, out, out_count)
        if samples is None:
            c.job_end_audio(self.job)

    def _poll(self) -> None:
        while address := c.recording_poll(self.recording):
            c.transcript_add(self._collected, address)
            self.ready.append(segment_at(address))
        self.position = c.recording_position(self.recording)
        self.duration = c.recording_duration(self.recording)
        self.language = c.decode_optional(c.job_language(self.job))
        self.language_probability = c.job_language_probability(self.job)

    def collect(self) -> None:
        try:
            running = c.recording_running(self.recording)
            self._poll()
            if running:
                return
            c.recording_status(self.recording)
        except Exception as failure:
            self.end(failure)
        else:
            self.end(None)

    def end(self, failure: Exception | None) -> None:
        failure = failure and self._explain(failure)
        try:
            c.recording_give_up(self.recording)
            self._poll()
            summary = c.recording_summary(self.recording)
            c.transcript_end(self._collected, summary, failure and c.encode(str(failure)))
            collected, self._collected = self._collected, 0
            self.transcript = Transcript._adopt(collected)
        except MemoryError as lack:
            failure = lack
        if failure:
            vars(failure)["transcript"] = self.transcript
        self.failure = failure
        self.free()

    def free(self) -> None:
        c.recording_free(self.recording)
        c.transcript_free(self._collected)
        self.recording = self._collected = 0
        self.held.close()
        if not self.transcript and not self.failure:
            self.failure = ValueError("the transcription or its model has been closed")
        self.done = True


class Engine:
    """Methods whose names begin with _ run on its thread."""

    def __init__(self, options: Mapping[str, object]) -> None:
        self._options = dict(options)
        self._model = 0
        self._closed = False
        self._start()

    def _start(self) -> None:
        self._process = os.getpid()
        self._recognizer = 0
        self._runs: list[Run] = []
        self._freeing = threading.Lock()
        # Unlike other queues, this one may be used by a finaliser.
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="asr", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        while task := self._tasks.get():
            task()
            del task
        for run in self._runs:
            run.free()
        self._free_recognizer()
        c.model_free(self._model)

    def call(self, work: Callable[[], T]) -> T:
        if threading.current_thread() is self._thread:
            raise RuntimeError("a model cannot be used from its own progress callback")
        if self._process != os.getpid() and not self._closed:
            self._start()  # threads do not outlive a fork, but the weights do
        outcomes: SimpleQueue[tuple[T] | BaseException] = SimpleQueue()

        def task() -> None:
            try:
                outcomes.put((work(),))
            except BaseException as failure:
                outcomes.put(failure)

        self._tasks.put(task)
        if self._closed:
            raise ValueError("the model has been closed")
        # A signal that comes just before a wait does not end it.
        while True:
            try:
                outcome = outcomes.get(timeout=_SIGNAL_SECONDS)
            except Empty:
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome[0]

    def open(self, progress: Progress | None) -> dict[str, Any]:
        reporter = Reporter(progress)

        def work() -> dict[str, Any]:
            with c.options.holding(self._options) as options:
                reporter.attach(options)
                self._model = c.model_open(options, None, None)
            self._ready_recognizer()
            return dict(json.loads(c.model_describe(self._model)))

        try:
            return self.call(work)
        except BaseException as failure:
            reporter.abandoned = True
            self.close(wait=False)
            raise reporter.failure or failure from None

    def close(self, wait: bool = True) -> None:
        was_closed, self._closed = self._closed, True
        if was_closed or self._process != os.getpid():
            return
        self._tasks.put(None)
        if threading.current_thread() is self._thread:
            return
        for run in list(self._runs):
            run.reporter.abandoned = True
        with self._freeing:
            if self._recognizer:
                c.recognizer_interrupt(self._recognizer)
        if wait:
            self._thread.join(_CLOSING_SECONDS)

    def _ready_recognizer(self) -> int:
        if not self._recognizer:
            with c.options.holding(self._options) as options:
                self._recognizer = c.recognizer_create(self._model, options)
        return self._recognizer

    def _free_recognizer(self) -> None:
        with self._freeing:
            recognizer, self._recognizer = self._recognizer, 0
        c.recognizer_free(recognizer)

    def set_batch(self, size: int) -> None:
        """It holds from when no recording is open."""

        def work() -> None:
            with c.options.holding({"batch": size}):
                if self._options.get("batch") != size and not self._runs:
                    self._options["batch"] = size
                    self._free_recognizer()

        self.call(work)

    def submit(self, run: Run) -> None:
        def work() -> None:
            run.submit(self._ready_recognizer())
            if not run.done:
                self._runs.append(run)

        self.call(work)

    def drop(self, run: Run) -> None:
        """Does not wait."""

        def task() -> None:
            run.free()
            self._runs = [other for other in self._runs if other is not run]

        run.reporter.abandoned = True
        if not run.done and self._process == os.getpid():
            self._tasks.put(task)

    def wants_job(self) -> bool:
        """Only within a condition of `advance`."""
        return not self._runs or bool(c.recognizer_wants_job(self._recognizer))

    def advance(self, run: Run, until: Callable[[], object]) -> None:
        """Works until the condition holds or the run has ended."""

        def work() -> bool:
            if not run.done and run not in self._runs:
                raise RuntimeError("a transcription does not go on in a forked process")
            end = time.monotonic() + _TURN_SECONDS
            while not (run.done or until()):
                if time.monotonic() > end:
                    return False
                self._step()
            return True

        while not run.done and not self.call(work):
            pass

    def _step(self) -> None:
        try:
            c.recognizer_step(self._recognizer)
        except Exception as failure:
            for run in self._runs:
                run.end(type(failure)(*failure.args))
            self._free_recognizer()  # it is of no more use, and the next call makes another
        else:
            for run in self._runs:
                run.collect()
        self._runs = [run for run in self._runs if not run.done]
