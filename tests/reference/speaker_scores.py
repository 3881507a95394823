"""Writes tests/score/fixtures/speakers.json: what pyannote.metrics, meeteval and jiwer give."""

import collections
import itertools
import json
import random
from pathlib import Path

import jiwer
from meeteval.io import SegLST
from meeteval.wer import cp_word_error_rate
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

Turn = tuple[str, float, float, str]  # speaker, start, end, text
WORDS = "yes no well the a cat sat on mat so".split()


def dialogue(rng: random.Random, speakers: int) -> list[Turn]:
    """Turns may overlap, even those of one speaker."""
    turns, now = [], 1.0
    for _ in range(rng.randint(3, 9)):
        now += rng.uniform(0.2, 4)
        text = " ".join(rng.choices(WORDS, k=rng.randint(1, 6)))
        end = now + rng.uniform(0.3, 5)
        turns.append((f"r{rng.randrange(speakers)}", round(now, 2), round(end, 2), text))
    return turns


def mistaken(rng: random.Random, turns: list[Turn], speakers: int) -> list[Turn]:
    heard = []
    for speaker, start, end, text in turns:
        label = int(speaker[1:]) + 1 if rng.random() < 0.7 else rng.randrange(speakers)
        words = [w if rng.random() < 0.8 else rng.choice([*WORDS, ""]) for w in text.split()]
        times = round(start + rng.uniform(-0.6, 0.1), 3), round(end + rng.uniform(-0.1, 0.6), 3)
        if rng.random() < 0.9:
            heard.append((f"h{label % speakers}", *times, " ".join(" ".join(words).split())))
    return sorted(heard, key=lambda turn: turn[1])


def annotation(turns: list[Turn]) -> Annotation:
    result = Annotation()
    for track, (speaker, start, end, _) in enumerate(turns):
        result[Segment(start, end), track] = speaker
    return result


def der(said: list[Turn], heard: list[Turn], collar: float, skip: bool, end: float) -> list[object]:
    metric = DiarizationErrorRate(collar=2 * collar, skip_overlap=skip)
    uem = Timeline([Segment(0, end)])
    parts = metric(annotation(said), annotation(heard), uem=uem, detailed=True)
    names = "total", "missed detection", "false alarm", "confusion"
    return [collar, skip, end, *(round(parts[name], 6) for name in names)]


def cp_errors(said: list[Turn], heard: list[Turn]) -> list[int]:
    keys = "speaker", "start_time", "end_time", "words"
    sides = (
        SegLST([dict(zip(keys, t, strict=True), session_id="s") for t in side])
        for side in (said, heard)
    )
    result = cp_word_error_rate(*sides)
    return [result.errors, result.length]


def wder(said: list[Turn], heard: list[Turn]) -> list[int]:
    """By trying every naming."""
    ours, theirs = ([(w, t[0]) for t in side for w in t[3].split()] for side in (said, heard))
    texts = (" ".join(word for word, _ in side) for side in (ours, theirs))
    pairs = collections.Counter(
        (ours[c.ref_start_idx + i][1], theirs[c.hyp_start_idx + i][1])
        for c in jiwer.process_words(*texts).alignments[0]
        if c.type in ("equal", "substitute")
        for i in range(c.ref_end_idx - c.ref_start_idx)
    )
    people, labels = sorted({p for p, _ in pairs}), sorted({label for _, label in pairs})
    namings = itertools.permutations(labels + [""] * len(people), len(people))
    best = max(sum(pairs[pair] for pair in zip(people, naming, strict=True)) for naming in namings)
    return [pairs.total() - best, pairs.total()]


def main() -> None:
    rng, cases = random.Random(1), []
    for i in range(24):
        said = dialogue(rng, 1 + i % 4)
        heard = mistaken(rng, said, 1 + i % 5)
        rules = (0, False, 99), (0.25, False, 99), (0, True, 99), (0.25, True, 12)
        cases.append(
            {
                "reference": said,
                "hypothesis": heard,
                "der": [der(said, heard, *rule) for rule in rules],
                "cpwer": cp_errors(said, heard),
                "wder": wder(said, heard),
            }
        )
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    target = Path(__file__).parents[1] / "score/fixtures/speakers.json"
    target.write_text(f'{{"cases": [\n{lines}\n]}}\n', "utf-8")


if __name__ == "__main__":
    main()
