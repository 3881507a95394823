"""Decodes greedily with what export_parakeet.py wrote, and prints a JSON list of the files' texts.

A long recording is cut at the quietest tenth of a second between 20 and 30 s.
"""

import argparse
import json
import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime

RATE, HOP, WINDOW, FFT = 16000, 160, 400, 512
TENTH = RATE // 10


def read_pieces(path: str) -> Iterator[np.ndarray]:
    with wave.open(path) as file:
        rest = np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32768)
    while len(rest) > 30 * RATE:
        loudness = np.abs(rest[20 * RATE : 30 * RATE]).reshape(-1, TENTH).mean(axis=1)
        piece, rest = np.split(rest, [20 * RATE + int(loudness.argmin()) * TENTH + TENTH // 2])
        yield piece
    if len(rest) >= TENTH:
        yield rest


class Recognizer:
    def __init__(self, folder: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Each session has threads of its own, which would spin on the others' cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.encoder, self.predictor, self.joint = (
            onnxruntime.InferenceSession(folder / f"{name}.onnx", options)
            for name in ("encoder", "predictor", "joint")
        )
        self.filters = np.load(folder / "filters.npy")
        self.facts = json.loads((folder / "facts.json").read_text())

    def features(self, samples: np.ndarray) -> np.ndarray:
        emphasised = samples.copy()
        emphasised[1:] -= 0.97 * samples[:-1]
        places = np.arange(len(samples) // HOP)[:, None] * HOP + np.arange(WINDOW)
        frames = np.pad(emphasised, WINDOW // 2)[places] * np.hanning(WINDOW)
        levels = np.log(np.square(np.abs(np.fft.rfft(frames, FFT))) @ self.filters.T + 2.0**-24)
        levels -= levels.mean(axis=0)
        return (levels / (levels.std(axis=0, ddof=1) + 1e-5)).astype(np.float32)

    def predict(self, token: int, hidden: np.ndarray, cell: np.ndarray) -> list[np.ndarray]:
        return self.predictor.run(None, {"token": [[token]], "hidden": hidden, "cell": cell})

    def decode(self, samples: np.ndarray) -> Iterator[str]:
        pieces, zeros = self.facts["pieces"], np.zeros(self.facts["state"], np.float32)
        blank = len(pieces)
        (audio,) = self.encoder.run(None, {"mel": self.features(samples)[None]})
        text, *state = self.predict(blank, zeros, zeros)
        frame = written = 0
        while frame < len(audio):
            logits = self.joint.run(None, {"sums": audio[frame] + text})[0][0]
            token = int(logits[: blank + 1].argmax())
            step = self.facts["durations"][logits[blank + 1 :].argmax()]
            if token != blank:
                yield pieces[token].replace("\N{LOWER ONE EIGHTH BLOCK}", " ")
                text, *state = self.predict(token, *state)
                written += 1
            if step or token == blank or written == self.facts["most_in_a_frame"]:
                frame, written = frame + max(step, 1), 0

    def transcribe(self, path: str) -> str:
        return " ".join("".join(self.decode(piece)) for piece in read_pieces(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("model", type=Path)
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()
    recognizer = Recognizer(args.model, args.threads)
    print(json.dumps([recognizer.transcribe(file) for file in args.files]))


if __name__ == "__main__":
    main()
