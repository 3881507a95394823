import gc
import gzip
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asr
import numpy as np
import pytest
from asr import _library
from conftest import COMMAND, FIXTURES, SPEECH, TONE_MODEL, WHISPER, command, pcm, save, tones

TEXTS = ["bad cab", "dec", "ace bed", "cab", "dab ace"]


def test_a_transcript_has_text_segments_and_words(model: asr.Model, clip: Path) -> None:
    transcript = model.transcribe(clip)
    assert transcript.text == str(transcript) == "bad cab"
    assert [word.text for word in transcript.words] == [" bad", " cab"]
    assert transcript.words[1].start == pytest.approx(5 * 0.16, abs=0.2)
    assert transcript.duration == pytest.approx(9 * 0.16)
    assert (transcript.audio, transcript.model) == (str(clip), "tones-v1")


@pytest.mark.parametrize("format", [name for name in asr.FORMATS if name != "rttm"])
def test_each_format_is_the_commands(model: asr.Model, clip: Path, format: str) -> None:
    expected = command("transcribe", "-m", TONE_MODEL, "--word-times", "-f", format, clip)
    assert model.transcribe(clip).to_bytes(format) == expected


def test_files_and_bytes_are_read(model: asr.Model, clip: Path) -> None:
    packed = clip.with_suffix(".gz")
    packed.write_bytes(gzip.compress(clip.read_bytes()))
    later = clip.with_suffix(".bin")
    later.write_bytes(b"junk" + clip.read_bytes())
    video = subprocess.check_output(["ffmpeg", "-v", "error", "-i", clip, "-f", "matroska", "-"])
    with clip.open("rb") as plain, gzip.open(packed) as unpacked, later.open("rb") as moved:
        moved.seek(4)
        for audio in str(clip), plain, unpacked, moved, io.BytesIO(video), clip.read_bytes():
            assert model.transcribe(audio).text == "bad cab"


def test_arrays_of_any_usual_type_shape_and_rate_are_read(model: asr.Model) -> None:
    mono = tones("bad cab")
    stereo = np.stack([mono, mono])
    for array in mono, mono.astype(float), pcm(mono), stereo, stereo.T, mono.repeat(2)[::2]:
        assert model.transcribe(array).text == "bad cab"
    assert model.transcribe(tones("bad cab", 44100), sample_rate=44100).text == "bad cab"
    assert model.transcribe(mono[:0]).segments == ()


def test_faults_are_ordinary_exceptions(model: asr.Model, clip: Path) -> None:
    for audio, options, kind, message in [
        ("absent.wav", {}, FileNotFoundError, "absent.wav"),
        (b"<html>" * 99, {}, asr.FormatError, "^audio: "),
        (None, {}, TypeError, "not NoneType"),
        (io.StringIO(), {}, TypeError, "binary mode"),
        (np.array([0.0, np.nan]), {}, ValueError, "from -1 to 1"),
        (pcm(tones("a")).astype(float), {}, ValueError, "from -1 to 1"),
        (np.zeros((2, 2, 2)), {}, ValueError, "one axis of time"),
        (np.zeros(9, int), {}, TypeError, "int64"),
        (clip, {"beam": 99}, ValueError, "beam: '99' is not"),
        (clip, {"word_time": True}, TypeError, "did you mean word_times"),
        (clip, {"threads": 1}, TypeError, "argument of asr.Model"),
        (clip, {"sample_rate": 8000}, TypeError, "for arrays"),
        (clip, {"prompt": "a\0b"}, ValueError, "null byte"),
    ]:
        with pytest.raises(kind, match=message):
            model.transcribe(audio, **options)
    with pytest.raises(OSError, match="absent"):
        asr.Model("./absent")


def test_a_recording_that_breaks_off_leaves_its_text(model: asr.Model, tmp_path: Path) -> None:
    whole = save(tmp_path / "whole.wav", np.tile(tones("  dec ace  "), 20))
    flac = subprocess.check_output(["ffmpeg", "-v", "error", "-i", whole, "-f", "flac", "-"])
    middle = len(flac) // 2
    with pytest.raises(asr.FormatError) as raised:
        model.transcribe(flac[:middle] + bytes(20000) + flac[middle:])
    assert raised.value.transcript.text.startswith("dec ace")
    assert raised.value.transcript.error == str(raised.value)


def test_segments_come_before_the_end(model: asr.Model, long_samples: np.ndarray) -> None:
    with model.segments(long_samples) as transcription:
        assert next(transcription).text == " dec ace"
        assert transcription.position < transcription.duration / 2
    with pytest.raises(ValueError, match="closed"):
        transcription.finish()


def test_nothing_is_left_open(model: asr.Model, clip: Path, long_samples: np.ndarray) -> None:
    model.transcribe(clip)
    before = os.listdir("/proc/self/fd"), threading.active_count()
    next(model.segments(long_samples))
    next(model.transcribe_many([clip, long_samples, long_samples]))
    assert asr.Model(TONE_MODEL).transcribe(clip).text == "bad cab"
    gc.collect()
    model.transcribe(clip)
    assert (os.listdir("/proc/self/fd"), threading.active_count()) == before


def test_many_come_in_order_and_are_opened_as_needed(model: asr.Model) -> None:
    taken = []

    def recordings() -> Iterator[np.ndarray]:
        for text in TEXTS * 40:
            taken.append(text)
            yield tones(text)

    results = model.transcribe_many(recordings())
    assert next(results).text == TEXTS[0]
    assert 1 < len(taken) < 100
    assert [result.text for result in results] == taken[1:]


def test_one_of_many_fails_in_its_turn(model: asr.Model, clip: Path) -> None:
    recordings = [clip, "absent.wav", b"<html>" * 99, clip]
    kinds = [type(r) for r in model.transcribe_many(recordings, return_exceptions=True)]
    assert kinds == [asr.Transcript, FileNotFoundError, asr.FormatError, asr.Transcript]
    results = model.transcribe_many(recordings)
    assert next(results).text == "bad cab"
    with pytest.raises(FileNotFoundError):
        next(results)


def test_threads_share_a_model(model: asr.Model) -> None:
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda t: model.transcribe(tones(t)).text, TEXTS * 4)) == TEXTS * 4


def test_closing_a_model_ends_its_work(long_samples: np.ndarray) -> None:
    model = asr.Model(TONE_MODEL)
    transcription = model.segments(long_samples)
    model.close()
    with pytest.raises(ValueError, match="closed"):
        transcription.finish()
    with pytest.raises(ValueError, match="closed"):
        model.transcribe(long_samples[:999])


def test_ctrl_c_is_obeyed_within_a_step(model: asr.Model, clip: Path, tmp_path: Path) -> None:
    """The library waits for a pipe, and another thread can only act if the GIL is free."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    os.mkfifo(pipe := tmp_path / "pipe")
    interrupted = threading.Event()

    def stall() -> None:
        with pipe.open("wb"):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            assert interrupted.wait(20)

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            stalling = pool.submit(stall)
            model.transcribe(pipe)
        interrupted.set()
        stalling.result()
    assert model.transcribe(clip).text == "bad cab"


def test_a_program_may_fork_and_may_exit_with_work_open(clip: Path) -> None:
    program = f"""
import asr, os
model = asr.Model({str(TONE_MODEL)!r})
left = model.segments({str(clip)!r})
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
print(model.transcribe({str(clip)!r}))
"""
    words = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", program]
    ran = subprocess.run(words, capture_output=True, text=True, timeout=60, check=True)
    assert (ran.stdout, ran.stderr) == ("bad cab\n" * 2, "")


def test_live_text_is_the_commands_however_it_is_pushed(model: asr.Model) -> None:
    """It is nonsense, since the model knows only tones, but live text needs real speech."""
    data = SPEECH.read_bytes()[44:] + bytes(96000)
    words = [COMMAND, "stream", "-m", TONE_MODEL]
    expected = subprocess.run(words, input=data, capture_output=True, check=True).stdout.decode()
    odd = (data[at : at + 999] for at in range(0, len(data), 999))
    assert "".join(s.text for s in model.stream(odd)).split() == expected.split()
    with model.live() as live:
        early = live.push(np.frombuffer(data, "<i2")[:, None])
        assert early and early[0] == live.finish().segments[0]
        assert live.finish().text.split() == expected.split()
        with pytest.raises(ValueError, match="ended"):
            live.push(b"")


def test_live_audio_may_have_another_rate(model: asr.Model) -> None:
    samples = np.frombuffer(SPEECH.read_bytes()[44:], "<i2")
    usual = list(model.stream([samples]))[-1].end
    with model.live(sample_rate=48000) as live:
        for chunk in np.array_split(samples.repeat(3), 50):
            live.push(chunk)
        assert live.finish().duration == pytest.approx(samples.size / 16000)
        assert live.finish().segments[-1].end == pytest.approx(usual, abs=0.5)


def test_channels_are_kept_apart(model: asr.Model) -> None:
    call = np.stack([np.pad(tones("bad"), (0, 80000)), np.pad(tones("dec"), (48000, 32000))])
    transcript = model.transcribe(call, channels="separate", channel_names=["Ann", "Bo"])
    assert transcript.format("txt") == "Ann: bad\nBo: dec\n"
    assert [segment.channel for segment in transcript.segments] == [1, 2]


def test_speakers_are_labelled() -> None:
    """The random networks hear one person throughout."""
    model = asr.Model(TONE_MODEL, speaker_model=FIXTURES / "speakers-random")
    transcript = model.transcribe(SPEECH, speakers="auto")
    assert {part.speaker for part in transcript.segments + transcript.turns} == {"Speaker 1"}
    assert transcript.turns == pickle.loads(pickle.dumps(transcript)).turns != ()


def test_a_list_of_phrases_is_as_a_file_of_them(tmp_path: Path) -> None:
    model = asr.Model(WHISPER, threads=1)
    (tmp_path / "phrases").write_text("Ada Lovelace\n")
    options = {"vad": False, "beam": 2, "no_fallback": True, "phrase_bonus": 20}
    listed = model.transcribe(SPEECH, phrases=["Ada Lovelace"], **options).text
    assert "Ada Lovelace" in listed
    assert listed == model.transcribe(SPEECH, phrases=tmp_path / "phrases", **options).text


def test_a_text_is_aligned(model: asr.Model, clip: Path, tmp_path: Path) -> None:
    aligned = model.align(clip, "Bad, CAB!")
    assert aligned.text == "Bad, CAB!"
    assert aligned.words[1].start == pytest.approx(model.transcribe(clip).words[1].start, abs=0.05)
    late = tmp_path / "late.srt"
    late.write_text("7\n00:00:09,000 --> 00:00:10,000\n<i>Bad</i> cab.\n")
    expected = command("align", "-m", TONE_MODEL, clip, late)
    assert model.align(clip, file=late).to_bytes("srt") == expected
    with pytest.raises(ValueError, match="names a file"):
        model.align(clip, str(late))


def test_the_typed_options_are_the_librarys() -> None:
    own = {"channels", "channel_names", "sample_rate"}
    assert set(asr.Options.__annotations__) - own <= _library.options.names
    assert set(asr.Layout.__annotations__) - {"reflow"} == _library.layouts.names
    assert set(asr.ScoreOptions.__annotations__) | {"json"} == _library.scorers.names
