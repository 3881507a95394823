"""Writes transformers' features of a made-up signal, for test_log_mel.c."""

from pathlib import Path

import numpy as np
from transformers import ParakeetFeatureExtractor, WhisperFeatureExtractor

SAMPLES = 4030
FOLDER = Path(__file__).parent.parent / "frontend" / "features"


def signal() -> np.ndarray:
    """A sweep through every band, over noise that fades to below the clamp."""
    state, noise = 1, []
    for _ in range(SAMPLES):
        state = (state * 1664525 + 1013904223) % 2**32
        noise.append(state / 2**31 - 1)
    i = np.arange(SAMPLES)
    sweep = 0.5 * np.cos(np.pi * i * i / (2 * SAMPLES))
    return (sweep + 0.2 * np.array(noise) * np.exp(-i / 400)).astype(np.float32)


def main() -> None:
    for bins in 80, 128:
        features = WhisperFeatureExtractor(feature_size=bins)(signal(), sampling_rate=16000)
        frames = np.asarray(features["input_features"][0]).T[: SAMPLES // 160]
        frames.astype("<f4").tofile(FOLDER / f"log_mel_{bins}.f32")
    features = ParakeetFeatureExtractor(feature_size=128)(signal(), sampling_rate=16000)
    frames = np.asarray(features["input_features"][0])[: SAMPLES // 160]
    frames.astype("<f4").tofile(FOLDER / "log_mel_parakeet.f32")


if __name__ == "__main__":
    main()
