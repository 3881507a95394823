"""The installed package is tested with two tiny models: one that has learned a language of tones
(see tests/support/tones.h), and a Whisper with random weights."""

import os
import subprocess
import sys
import wave
from collections.abc import Iterator
from pathlib import Path

import asr
import numpy as np
import pytest

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
TONE_MODEL, WHISPER = FIXTURES / "tones-v1", FIXTURES / "whisper-random"
SPEECH = Path("/usr/share/pocketsphinx/test/data/cards/005.wav")
COMMAND = Path(sys.executable).with_name("asr")


def tones(text: str, rate: int = 16000) -> np.ndarray:
    each = round(0.16 * rate)
    at = np.arange(each * 3 // 4)
    samples = np.random.default_rng(0).uniform(-0.001, 0.001, (len(text) + 2, each))
    for place, letter in enumerate(text, 1):
        if letter != " ":
            pitch = 400 * 1.8 ** "abcde".index(letter)
            envelope = 0.3 * np.sin(np.pi * at / at.size)
            samples[place, : at.size] += envelope * np.sin(2 * np.pi * pitch * at / rate)
    return samples.reshape(-1).astype(np.float32)


def pcm(samples: np.ndarray) -> np.ndarray:
    return np.round(samples * 32767).astype("<i2")


def save(path: Path, samples: np.ndarray) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.size // len(samples), 2, 16000, 0, "NONE", ""))
        file.writeframes(pcm(samples).tobytes())
    return path


def command(*words: object) -> bytes:
    return subprocess.check_output([COMMAND, *map(str, words)])


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory: pytest.TempPathFactory) -> None:
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def model() -> Iterator[asr.Model]:
    with asr.Model(TONE_MODEL, threads=1) as opened:
        yield opened


@pytest.fixture
def clip(tmp_path: Path) -> Path:
    return save(tmp_path / "clip.wav", tones("bad cab"))


@pytest.fixture(scope="session")
def long_samples() -> np.ndarray:
    return np.tile(tones("  dec ace  "), 300)
