import json

import pytest
from asr.compat import BatchedInferencePipeline, WhisperModel
from conftest import SPEECH, WHISPER, command

QUICK = {"beam_size": 1, "temperature": 0, "vad_filter": False}


@pytest.fixture(scope="module")
def whisper() -> WhisperModel:
    return WhisperModel(str(WHISPER), device="cpu", compute_type="int8", cpu_threads=1)


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        ({}, ""),
        ({"beam_size": 3, "language": "de"}, "--beam 3 -l de"),
        ({"task": "translate"}, "--task translate"),
        ({"initial_prompt": "cards"}, "--prompt cards"),
        ({"temperature": [0.7], "best_of": 2}, "--temperature 0.7 --beam 2"),
        ({"condition_on_previous_text": True}, "--reference"),
        ({"clip_timestamps": "1,2.5", "patience": 1.0}, "--start 1 --end 2.5"),
    ],
)
def test_arguments_mean_what_flags_do(whisper: WhisperModel, arguments: dict, flags: str) -> None:
    quick = ["-m", WHISPER, "--beam", 1, "--no-fallback", "--no-vad", "-f", "json"]
    expected = json.loads(command("transcribe", *quick, *flags.split(), SPEECH))["segments"]
    segments, _ = whisper.transcribe(str(SPEECH), **QUICK | arguments)
    assert expected
    assert [(s.id - 1, s.tokens, round(s.start, 3)) for s in segments] == [
        (s["id"], s["tokens"], s["start"]) for s in expected
    ]


def test_the_language_is_known_before_any_segment(whisper: WhisperModel) -> None:
    segments, info = whisper.transcribe(SPEECH, **QUICK)
    assert 0 < info.language_probability < 1
    assert info.duration == pytest.approx((SPEECH.stat().st_size - 44) / 32000)
    assert next(segments).words is None
    _, info = whisper.transcribe(SPEECH, language="de", **QUICK)
    assert (info.language, info.language_probability) == ("de", 1)


def test_batches_give_the_same_words(whisper: WhisperModel) -> None:
    alone = list(whisper.transcribe(SPEECH, word_timestamps=True, **QUICK)[0])
    pipeline = BatchedInferencePipeline(model=whisper)
    assert (
        list(pipeline.transcribe(SPEECH, batch_size=16, word_timestamps=True, **QUICK)[0]) == alone
    )
    assert "".join(word.word for word in alone[0].words) == alone[0].text


@pytest.mark.parametrize(
    "arguments",
    [
        {"patience": 2},
        {"prefix": "Well"},
        {"suppress_tokens": []},
        {"temperature": [0, 0.5]},
        {"best_of": 2},
        {"initial_prompt": [1, 2]},
        {"clip_timestamps": "0,1,2,3"},
        {"condition_on_previous_text": True, "vad_filter": True},
    ],
)
def test_what_cannot_be_honoured_is_an_error(whisper: WhisperModel, arguments: dict) -> None:
    with pytest.raises(ValueError, match=f"{next(iter(arguments))}=.* is not supported"):
        whisper.transcribe(SPEECH, **arguments)


def test_so_too_of_the_detector_and_the_model(whisper: WhisperModel) -> None:
    with pytest.raises(ValueError, match="threshold=0.9"):
        whisper.transcribe(SPEECH, vad_parameters={"threshold": 0.9})
    with pytest.raises(ValueError, match="vad-pause: '9.0' is not"):
        whisper.transcribe(SPEECH, vad_parameters={"min_silence_duration_ms": 9000})
    with pytest.raises(TypeError, match="beam"):
        whisper.transcribe(SPEECH, beam=2)
    with pytest.raises(ValueError, match="HF_HUB_CACHE"):
        WhisperModel("tiny", download_root="models")
    with pytest.raises(ValueError, match="compute_type"):
        WhisperModel("tiny", compute_type="float16")
    with pytest.raises(OSError, match="distil-whisper/distil-large-v3.5"):
        WhisperModel("distil-large-v3.5", revision="0" * 40)
