"""Synthesis."""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from typing import TYPE_CHECKING

from . import _audio
from . import _library as c

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .options import StrPath


class Voice:
    """What `asr train voice` makes, with the options of `asr speak`. It says one text at a time."""

    def __init__(
        self,
        folder: StrPath,
        *,
        speed: float | None = None,
        seed: int | None = None,
        no_noise: bool = False,
        language: str | None = None,
        pronouncer: StrPath | None = None,
    ) -> None:
        self._handle = c.voice_open(c.encode_existing(folder), c.log_notice, None)
        weakref.finalize(self, c.voice_free, self._handle).atexit = False
        self._speaking = threading.Lock()
        given = {"speed": speed, "seed": seed, "language": language, "pronouncer": pronouncer}
        for name, value in (given | {"no-noise": "true" if no_noise else None}).items():
            if value is not None:
                c.voice_set(self._handle, c.encode(name), c.encode(str(value)))

    def _sentences(self, text: str | Iterable[str]) -> Generator[bytes, None, None]:
        if isinstance(text, bytes | bytearray):
            raise TypeError("the text must be a str; decode it")
        if not self._speaking.acquire(blocking=False):
            raise RuntimeError("this voice is saying another text; open one for each")
        try:
            for piece in chain([text] if isinstance(text, str) else text, [None]):
                data = b"" if piece is None else piece.encode()
                c.voice_push(self._handle, data, len(data), piece is None)
                while address := c.voice_next(self._handle):
                    speech = c.SpeechStruct.from_address(address)
                    yield ctypes.string_at(speech.samples, 4 * speech.count)
        finally:
            c.voice_cancel(self._handle)
            self._speaking.release()

    def stream(self, text: str | Iterable[str]) -> Iterator[NDArray[np.float32]]:
        """Yields each sentence's samples, at SAMPLE_RATE. The text may come in pieces."""
        import numpy as np

        with closing(self._sentences(text)) as sentences:
            for samples in sentences:
                yield np.frombuffer(bytearray(samples), np.float32)

    def speak(self, text: str | Iterable[str]) -> NDArray[np.float32]:
        """All of its samples, at SAMPLE_RATE."""
        import numpy as np

        return np.frombuffer(bytearray().join(self._sentences(text)), np.float32)

    def write(self, text: str | Iterable[str], path: StrPath) -> None:
        """In the format of the extension. The file is not touched until all has been spoken."""
        with ExitStack() as held:
            scratch = _audio.scratch_file(held)
            extension = os.path.splitext(path)[1][1:] or "wav"
            writer = c.sound_writer_open(scratch.fileno(), c.encode(extension))
            try:
                for samples in held.enter_context(closing(self._sentences(text))):
                    c.sound_writer_add(writer, samples, len(samples) // 4)
            finally:
                c.sound_writer_close(writer)
            scratch.seek(0)
            with open(path, "wb") as file:
                while block := scratch.read(1 << 20):
                    file.write(block)

    def __reduce__(self) -> str:
        raise TypeError("a voice cannot be pickled or copied; open another")
