"""Turns what a caller has into a file, so that the library decodes, mixes and resamples it all."""

from __future__ import annotations

import io
import os
import stat
import struct
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING, Any, Protocol

from . import _library as c

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SAMPLE_RATE = 16000
_MOST_CHANNELS = 64


class Samples(Protocol):
    """A NumPy array, or anything that becomes one, such as a tensor."""

    def __array__(self) -> NDArray[Any]: ...


Audio = str | os.PathLike[str] | IO[bytes] | bytes | Samples


def as_floats(samples: Samples) -> NDArray[np.float32]:
    import numpy as np  # only here, since it takes as long as a short recording

    array = np.asarray(samples)
    if array.dtype.kind == "i" and array.itemsize in (2, 4):
        array = np.divide(array, 2 ** (8 * array.itemsize - 1), dtype="f4")
    if array.dtype.kind != "f":
        raise TypeError(f"samples must be floats, int16 or int32, not {array.dtype}")
    array = array.astype("<f4", copy=False)
    if array.size and not max(array.max(), -array.min()) <= 16:
        raise ValueError("float samples must lie from -1 to 1; scale them, or pass integers")
    return array


def live_samples(chunk: Samples | bytes) -> NDArray[np.float32]:
    import numpy as np

    array = as_floats(np.frombuffer(chunk, "<i2") if isinstance(chunk, bytes) else chunk)
    if array.ndim > 2 or (array.ndim == 2 and 1 not in array.shape):
        raise ValueError(f"live audio must be mono, and this has the shape {array.shape}")
    return np.ascontiguousarray(array).reshape(-1)


def whole_rate(rate: float) -> int:
    if not 1000 <= rate <= 768000:
        raise ValueError(f"sample_rate must be from 1000 to 768000 Hz, not {rate}")
    return round(rate)


def _write_wav(file: IO[bytes], samples: Samples, rate: int) -> None:
    """As RF64, which has no limit of 4 GB."""
    array = as_floats(samples)
    shape = array.shape
    if array.ndim == 1:
        array = array[:, None]
    elif array.ndim == 2 and 0 < shape[0] < shape[1]:
        array = array.T
    if array.ndim != 2 or not 1 <= array.shape[1] <= _MOST_CHANNELS:
        raise ValueError(f"samples need one axis of time and at most one of channels, not {shape}")
    frames, channels = array.shape
    block, unknown = 4 * channels, 2**32 - 1
    size = frames * block
    file.write(struct.pack("<4sI4s", b"RF64", unknown, b"WAVE"))
    file.write(struct.pack("<4sIQQQI", b"ds64", 28, size + 72, size, frames, 0))
    file.write(struct.pack("<4sIHHIIHH", b"fmt ", 16, 3, channels, rate, rate * block, block, 32))
    file.write(struct.pack("<4sI", b"data", unknown))
    for first in range(0, frames, 1 << 18):
        file.write(array[first : first + (1 << 18)].tobytes())


def _is_whole_file(file: IO[bytes]) -> bool:
    """A GzipFile has a descriptor too, but of other bytes than it gives."""
    return (
        type(file) in (io.BufferedReader, io.FileIO)
        and isinstance(getattr(file, "raw", file), io.FileIO)
        and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        and file.tell() == 0
    )


def scratch_file(held: ExitStack) -> IO[bytes]:
    import tempfile

    return held.enter_context(tempfile.TemporaryFile())


def scratch_path(file: IO[bytes]) -> bytes:
    file.flush()
    return b"/proc/self/fd/%d" % file.fileno()


def as_file(audio: Audio, rate: int | None, held: ExitStack) -> tuple[bytes, str]:
    """A path that lasts until `held` is closed, and what to call it."""
    given: Any = audio
    is_samples = hasattr(given, "__array__")
    if rate is not None and not is_samples:
        raise TypeError("sample_rate is for arrays; a file says its own")
    if isinstance(audio, str | os.PathLike):
        return c.encode_existing(audio), os.fspath(audio)
    if isinstance(audio, io.TextIOBase):
        raise TypeError("open the recording in binary mode")
    if not (is_samples or isinstance(given, bytes | bytearray) or hasattr(given, "read")):
        raise TypeError(
            f"audio must be a path, a binary file, bytes or an array, not {type(audio).__name__}"
        )
    name = getattr(given, "name", None)
    name = name if isinstance(name, str) else "audio"
    if _is_whole_file(given):
        return scratch_path(held.enter_context(open(os.dup(given.fileno()), "rb"))), name
    file = scratch_file(held)
    if is_samples:
        _write_wav(file, given, SAMPLE_RATE if rate is None else whole_rate(rate))
    elif isinstance(given, bytes | bytearray):
        file.write(given)
    else:
        while block := given.read(1 << 20):
            file.write(block)
    return scratch_path(file), name
