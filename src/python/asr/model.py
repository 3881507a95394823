"""Recognition."""

from __future__ import annotations

import os
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from . import _audio
from . import _library as c
from ._audio import Audio, Samples
from ._engine import Engine, Progress, Run
from .transcript import Segment, Transcript

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .options import Options, StrPath

# In transcribe_many, results that are ready wait for the earlier ones.
_MOST_OPEN, _MOST_WAITING = 64, 1024

_Closable = TypeVar("_Closable", bound="_Work")


class _Work:
    def __init__(self, model: Model, options: Mapping[str, Any]) -> None:
        self._model = model  # which must outlast it
        self._engine = model._engine
        self._run = Run(options, model._progress)
        self._drop = weakref.finalize(self, self._engine.drop, self._run)

    def _submit(self, audio: Audio) -> None:
        try:
            self._run.prepare(audio)
            self._engine.submit(self._run)
        except BaseException:
            self.close()
            raise

    def _result(self) -> Transcript:
        if self._run.failure:
            raise self._run.failure
        assert self._run.transcript
        return self._run.transcript

    @property
    def language(self) -> str | None:
        """A code such as "en"; None until it is known."""
        return self._run.language

    @property
    def position(self) -> float:
        """The seconds that have been transcribed."""
        return self._run.position

    def close(self) -> None:
        """Cancels what is left of it, as dropping it does."""
        self._drop()

    def __enter__(self: _Closable) -> _Closable:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Transcription(_Work, Iterator[Segment]):
    """Yields a recording's segments as they are finished."""

    @property
    def duration(self) -> float:
        """Of the recording. Until it has all been read, this is its header's claim."""
        return self._run.duration

    def __next__(self) -> Segment:
        run = self._run
        if not run.ready:
            self._engine.advance(run, until=lambda: run.ready)
        if run.ready:
            return run.ready.popleft()
        self._result()
        raise StopIteration

    def detect_language(self) -> tuple[str | None, float]:
        """Works until the language is known. Returns it and its probability."""
        run = self._run
        self._engine.advance(run, until=lambda: run.language)
        if run.failure and not run.language:
            raise run.failure
        return run.language, run.language_probability

    def finish(self) -> Transcript:
        """Works to the end. The transcript also has the segments that were yielded."""
        self._engine.advance(self._run, until=lambda: False)
        return self._result()


class Live(_Work):
    """Takes audio as it is recorded, and gives text that never changes."""

    _odd_byte, _ended = b"", False

    def push(self, chunk: Samples | bytes | bytearray | memoryview) -> list[Segment]:
        """Takes mono audio: an array, or the bytes of 16-bit little-endian samples.

        Returns the segments that have become sure.
        """
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = self._odd_byte + bytes(chunk)
            even = len(data) - len(data) % 2
            chunk, self._odd_byte = data[:even], data[even:]
        samples, run = _audio.live_samples(chunk), self._run
        self._engine.call(lambda: run.push(samples.ctypes.data, samples.size))
        self._engine.advance(run, until=lambda: c.job_wants_audio(run.job))
        return self._take_ready()

    def end(self) -> list[Segment]:
        """Says that there is no more audio, and returns the last segments."""
        run = self._run
        if not self._ended and not run.done:
            self._ended = True
            self._engine.call(lambda: run.push(None, 0))
        self._engine.advance(run, until=lambda: False)
        return self._take_ready()

    def finish(self) -> Transcript:
        """Ends the audio, and returns all of its text."""
        self.end()
        return self._result()

    def _take_ready(self) -> list[Segment]:
        ready = self._run.ready
        if self._run.failure and not ready:
            raise self._run.failure
        return [ready.popleft() for _ in range(len(ready))]


class Model:
    """A size of Whisper, "parakeet", a hub name or a folder. It is downloaded the first time.

    Any number of threads may use one, and their recordings share its batches. `progress` is called
    on the model's own thread with an activity, the bytes done, and their total or 0.
    """

    info: dict[str, Any]
    """What `asr info` says of it."""

    def __init__(
        self,
        name: StrPath | None = None,
        *,
        device: Literal["cpu", "cuda"] = "cpu",
        precision: Literal["int8", "f32"] = "int8",
        threads: int | None = None,
        batch: int | None = None,
        speaker_model: StrPath | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._progress = progress
        self._engine = Engine(
            {
                "model": name,
                "device": device,
                "precision": precision,
                "threads": threads,
                "batch": batch,
                "speaker_model": speaker_model,
            }
        )
        self._close = weakref.finalize(self, self._engine.close)
        self.info = self._engine.open(progress)

    def transcribe(self, audio: Audio, **options: Unpack[Options]) -> Transcript:
        """`audio` is a path, a binary file, a file's bytes, or an array of samples.

        If it breaks off part-way, the exception's `transcript` has what came before.
        """
        with self.segments(audio, **options) as transcription:
            return transcription.finish()

    def segments(self, audio: Audio, **options: Unpack[Options]) -> Transcription:
        """The same, a segment at a time. The work is done as they are asked for."""
        transcription = Transcription(self, options)
        transcription._submit(audio)
        return transcription

    @overload
    def transcribe_many(
        self,
        recordings: Iterable[Audio],
        *,
        return_exceptions: Literal[False] = False,
        **options: Unpack[Options],
    ) -> Iterator[Transcript]: ...

    @overload
    def transcribe_many(
        self, recordings: Iterable[Audio], *, return_exceptions: bool, **options: Unpack[Options]
    ) -> Iterator[Transcript | Exception]: ...

    def transcribe_many(
        self,
        recordings: Iterable[Audio],
        *,
        return_exceptions: bool = False,
        **options: Unpack[Options],
    ) -> Iterator[Transcript | Exception]:
        """Yields a transcript for each, in order. Their windows share batches.

        A recording that fails raises in its turn, or with `return_exceptions` yields its exception.
        """
        if isinstance(recordings, str | bytes | os.PathLike) or hasattr(recordings, "read"):
            raise TypeError("transcribe_many takes several recordings; use transcribe for one")
        return self._transcribe_many(iter(recordings), return_exceptions, options)

    def _transcribe_many(
        self, recordings: Iterator[Audio], return_exceptions: bool, options: Options
    ) -> Iterator[Transcript | Exception]:
        queue: deque[Transcription | Exception] = deque()
        running: list[Run] = []
        more = True

        def has_room() -> bool:
            running[:] = (run for run in running if not run.done)
            few = len(running) < _MOST_OPEN and len(queue) < _MOST_WAITING
            return more and few and self._engine.wants_job()

        try:
            while more or queue:
                head = queue[0] if queue else None
                if isinstance(head, Transcription):
                    self._engine.advance(head._run, until=has_room)
                    if head._run.done:
                        head = head._run.failure or head
                if isinstance(head, Exception):
                    queue.popleft()
                    if not return_exceptions:
                        raise head
                    yield head
                elif head and head._run.done:
                    queue.popleft()
                    yield head.finish()
                else:
                    more = self._start_next(recordings, options, queue, running)
        finally:
            for left in queue:
                if isinstance(left, Transcription):
                    left.close()

    def _start_next(
        self,
        recordings: Iterator[Audio],
        options: Options,
        queue: deque[Transcription | Exception],
        running: list[Run],
    ) -> bool:
        for audio in recordings:
            try:
                started = self.segments(audio, **options)
            except (OSError, ValueError) as failure:
                queue.append(failure)
            else:
                queue.append(started)
                running.append(started._run)
            return True
        return False

    def live(self, *, interval: float = 1.0, **options: Unpack[Options]) -> Live:
        """For audio that is pushed as it comes. The model looks again after every `interval`."""
        live = Live(self, options)
        live._run.interval = float(interval)
        live._submit(b"")
        return live

    def stream(
        self,
        chunks: Iterable[Samples | bytes],
        *,
        interval: float = 1.0,
        **options: Unpack[Options],
    ) -> Iterator[Segment]:
        """Yields the live text of chunks such as `Live.push` takes."""
        with self.live(interval=interval, **options) as live:
            for chunk in chunks:
                yield from live.push(chunk)
            yield from live.end()
            live.finish()

    def align(
        self,
        audio: Audio,
        text: str | None = None,
        *,
        file: StrPath | None = None,
        verbatim: bool = False,
        **options: Unpack[Options],
    ) -> Transcript:
        """Finds the times of a `text`, or of a script or subtitles in a `file`."""
        if file is not None and text is None:
            script = c.script_read(c.encode_existing(file), verbatim)
        elif file is None and isinstance(text, str):
            if len(text) < 256 and "." in text and os.path.isfile(text):
                raise ValueError(f"{text!r} names a file; pass it as file=")
            data = text.encode()
            script = c.script_parse(data, len(data), b"the text", verbatim)
        else:
            raise TypeError("give either a text, as a str, or file=")
        try:
            with Transcription(self, options) as hearing:
                run = hearing._run
                run.prepare(audio)
                c.script_set_options(script, run.options)
                self._engine.submit(run)
                heard = hearing.finish()
            aligned = Transcript._adopt(c.script_align(script, heard._handle))
            c.script_report(script, c.encode(run.name), c.log_notice, None)
            return aligned
        finally:
            c.script_free(script)

    def close(self) -> None:
        """Cancels its work and frees it, as dropping it does."""
        self._close()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a model cannot be pickled or copied; open one in each process")
