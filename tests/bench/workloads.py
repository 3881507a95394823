"""Makes the audio that every engine gets: 16 kHz mono WAV files with their references."""

import csv
import itertools
import re
import wave
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from process import BenchError, measure

NAMES = ("clip", "files", "long")
RATE = 16000
PAUSE = bytes(2 * RATE // 2)  # half a second between the sentences of the long recording
LIBRIVOX = Path("/usr/share/pocketsphinx/test/data/librivox")


@dataclass(frozen=True)
class Sentence:
    audio: Path
    text: str
    start: str = ""
    end: str = ""


@dataclass(frozen=True)
class Recording:
    audio: Path
    text: str
    seconds: float


def librivox_sentences() -> Iterator[Sentence]:
    """Five sentences, over and over."""
    rows = re.findall(r"<s> (.*) </s> \((.*)\)", (LIBRIVOX / "transcription").read_text())
    return itertools.cycle(Sentence(LIBRIVOX / f"{name}.wav", text) for text, name in rows)


def manifest_sentences(manifest: Path) -> Iterator[Sentence]:
    with manifest.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        if not {"audio", "text"} <= set(rows.fieldnames or ()):
            raise BenchError(f"{manifest}: give a tab-separated file with `audio` and `text`")
        for row in rows:
            audio = manifest.parent / row["audio"]
            yield Sentence(audio, row["text"], row.get("start", ""), row.get("end", ""))


def decode(sentence: Sentence) -> bytes:
    span = ["-ss", sentence.start] if sentence.start else []
    span += ["-to", sentence.end] if sentence.end else []
    source = ["ffmpeg", "-v", "error", *span, "-i", f"file:{sentence.audio}"]
    return measure([*source, "-ac", 1, "-ar", RATE, "-f", "s16le", "-"]).output


def write_wav(path: Path, text: str, pieces: Iterable[bytes]) -> Recording:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for piece in pieces:
            file.writeframes(piece)
        return Recording(path, text, file.getnframes() / RATE)


def with_pauses(recordings: list[Recording]) -> Iterator[bytes]:
    for recording in recordings:
        with wave.open(str(recording.audio)) as file:
            yield file.readframes(file.getnframes()) + PAUSE


def make(manifest: Path | None, seconds: float, folder: Path) -> dict[str, list[Recording]]:
    """Every workload, from the first sentences that add up to `seconds`."""
    files: list[Recording] = []
    for sentence in manifest_sentences(manifest) if manifest else librivox_sentences():
        files.append(write_wav(folder / f"{len(files):05}.wav", sentence.text, [decode(sentence)]))
        seconds -= files[-1].seconds
        if seconds <= 0:
            break
    if not files:
        raise BenchError(f"{manifest}: there are no rows")
    text = " ".join(file.text for file in files)
    long = write_wav(folder / "long.wav", text, with_pauses(files))
    return {"clip": files[:1], "files": files, "long": [long]}
