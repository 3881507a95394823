import io
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import asr
import pytest
from conftest import FIXTURES, TONE_MODEL, command

CUES = "1\n00:00:01,000 --> 00:00:02,500\nGood\nmorning.\n\n"


def test_subtitles_are_shifted_and_keep_their_cues() -> None:
    read = asr.Transcript.read(io.StringIO(CUES))
    later = read.with_segments(replace(s, start=s.start + 3, end=s.end + 3) for s in read.segments)
    assert later.format("srt") == "1\n00:00:04,000 --> 00:00:05,500\nGood\nmorning.\n\n"
    assert "\nGood morning.\n" in later.format("srt", reflow=True)


def test_a_corrected_text_reaches_the_words(model: asr.Model, clip: Path) -> None:
    heard = model.transcribe(clip)
    corrected = heard.with_segments([replace(heard.segments[0], text=" bad taxi", speaker="Ann")])
    assert [word.text for word in corrected.words] == [" bad", " taxi"]
    assert corrected.words[0].start == pytest.approx(heard.words[0].start)
    assert "bad taxi" in corrected.format("vtt")
    with pytest.raises(AttributeError):
        heard.text = "lost"


def test_a_transcript_survives_a_pickle_and_a_file(model: asr.Model, clip: Path) -> None:
    heard = model.transcribe(clip)
    heard.write(saved := clip.with_suffix(".json"))
    for copy in pickle.loads(pickle.dumps(heard)), asr.Transcript.read(saved):
        assert copy.format("json") == heard.format("json")


def test_the_guides_app_finds_a_phrase(clip: Path) -> None:
    guide = (FIXTURES.parent.parent / "docs/apps.md").read_text()
    app = guide.split("```python\n")[1].split("```")[0]
    words = [sys.executable, "-c", app, TONE_MODEL, "CAB", clip, "absent.wav"]
    ran = subprocess.run(words, capture_output=True, text=True, check=True)
    assert ran.stdout == f"{clip} 0:00 bad cab\n"
    assert "absent.wav" in ran.stderr


def test_a_transcript_is_made_of_segments() -> None:
    made = asr.Transcript([asr.Segment(2, 3, " b"), asr.Segment(0, 1, " a")], language="de")
    assert (made.text, made.language, made.duration) == ("a b", "de", 3)
    with pytest.raises(ValueError, match="before its start"):
        asr.Transcript([asr.Segment(2, 1, " a")])


def test_a_refusal_leaves_the_file(tmp_path: Path) -> None:
    transcript = asr.Transcript.read(io.BytesIO(CUES.encode("utf-16")))
    (kept := tmp_path / "kept.txt").write_text("mine")
    with pytest.raises(ValueError, match="is for srt"):
        transcript.write(kept, line_length=30)
    assert kept.read_text() == "mine"
    with pytest.raises(ValueError, match="names no format"):
        transcript.write(tmp_path / "a.pdf")
    with pytest.raises(ValueError, match="not text"):
        transcript.format("docx")


def test_scores(tmp_path: Path) -> None:
    assert asr.score("One, two, three.", "one too three")["wer"] == 33.33
    assert asr.score(["abc", "d"], ["abd", "d"], cer=True)["cer"] == 25
    with pytest.raises(ValueError, match="2 references and 1"):
        asr.score(["a", "b"], ["a"])
    (said := tmp_path / "said.txt").write_text("Good evening.\n")
    (heard := tmp_path / "heard.srt").write_text(CUES)
    assert asr.score_files(said, heard) == json.loads(command("score", "--json", said, heard))
