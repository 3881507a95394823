import copy
import wave
from pathlib import Path

import asr
import numpy as np
import pytest
from conftest import FIXTURES, command

VOICE, TEXT = FIXTURES / "voice-v1", "Bad cab. Dead ace."


def test_a_voice_says_what_the_command_does_however_the_text_comes(tmp_path: Path) -> None:
    command("speak", "-m", VOICE, "--speed", 1.5, TEXT, "-o", tmp_path / "expected.wav")
    voice = asr.Voice(VOICE, speed=1.5)
    voice.write(TEXT, tmp_path / "written.wav")
    assert (tmp_path / "written.wav").read_bytes() == (tmp_path / "expected.wav").read_bytes()
    with wave.open(str(tmp_path / "expected.wav")) as file:
        expected = np.frombuffer(file.readframes(-1), "<i2") / 32768
    assert voice.speak(TEXT) == pytest.approx(expected, abs=1e-3)
    assert np.array_equal(np.concatenate(list(voice.stream(iter(TEXT)))), voice.speak(TEXT))


def test_a_text_that_fails_leaves_the_file_and_the_voice(tmp_path: Path) -> None:
    voice = asr.Voice(VOICE)
    (kept := tmp_path / "kept.wav").write_text("mine")
    with pytest.raises(asr.FormatError):
        voice.write("", kept)
    assert kept.read_text() == "mine"
    assert voice.speak(TEXT).size


def test_a_name_with_no_extension_gets_wav(tmp_path: Path) -> None:
    asr.Voice(VOICE).write(TEXT, tmp_path / "said")
    assert (tmp_path / "said").read_bytes().startswith(b"RIFF")


def test_bytes_and_a_copy_that_would_share_its_memory_are_refused() -> None:
    voice = asr.Voice(VOICE)
    with pytest.raises(TypeError, match="decode"):
        voice.speak(TEXT.encode())
    with pytest.raises(TypeError, match="copied"):
        copy.copy(voice)
