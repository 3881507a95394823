"""Writes tests/score/fixtures/expected.json: what jiwer, sacreBLEU and whisper_normalizer give."""

import json
import random
from pathlib import Path

import jiwer
import sacrebleu
from english_agreement import number_phrase, without_known_differences
from whisper_normalizer.english import EnglishTextNormalizer

WORDS = "a the cat sat on mat déjà किताब 猫".split()
PIECES = [*WORDS, *"1 25 . . , - ' ( ? … &amp; lt; &quot; <skipped>".split(), *" " * 9]
SENTENCES = [
    "Mr. and Mrs. O'Neill won't pay Dr. St. John's fee, and I can't blame 'em.",
    "She's been told he'd gone, but they're sure we'll say it ain't so; let's go, y'all.",
    "Uh, I'm gonna (laughs) tell you, um, what I shouldn't've [noise] done <unk>, ma'am.",
    "The neighbours organised a colourful programme at the theatre in the town centre.",
    "A jeweller travelled, analysed the catalogue and cancelled his licence and cheques.",
    "Anaesthetists manoeuvre past mouldy grey ploughs, tyres and aeroplanes.",
    "Our four wise guests promise to advertise an equally cruelly surprising hour's tour.",
    "Łódź, Straße, œuvre, Ærø and a naïve café ﬁnd no.",
    "One of the ones who came first had one hundred and one reasons and hundreds more.",
    "Two and a half million is 2.5 million, twenty 5 is not 20 five, and $0.05 is five cents.",
    "The 21st, the 1990s, an MP3, 3.0 or 3.50, agent 007 and 1,000,000.50 at 10:05.",
    "At this point the double doors had a positive effect per day on the hundred and the rest.",
]


def mistaken(words: list[str], choices: list[str], rng: random.Random) -> list[str]:
    edits = ([[w], [], [rng.choice(choices)], [w, rng.choice(choices)]] for w in words)
    return [word for edit in edits for word in rng.choices(edit, [9, 1, 1, 1])[0]]


def error_case(rng: random.Random, length: int) -> list[object]:
    words = rng.choices(WORDS, k=length)
    said, heard = " ".join(words), " ".join(mistaken(words, WORDS, rng))
    results = jiwer.process_words(said, heard), jiwer.process_characters(said, heard)
    return [said, heard, *([r.substitutions, r.deletions, r.insertions] for r in results)]


def bleu_case(rng: random.Random, length: int) -> list[object]:
    sentences = [rng.choices(PIECES, k=length) for _ in range(2)]
    said = [" ".join("".join(pieces).split()) for pieces in sentences]
    heard = [" ".join("".join(mistaken(pieces, PIECES, rng)).split()) for pieces in sentences]
    scores = sacrebleu.corpus_bleu(heard, [said]), sacrebleu.corpus_chrf(heard, [said])
    return [said, heard, *(round(one.score, 6) for one in scores)]


def english_cases(rng: random.Random) -> list[list[object]]:
    theirs = EnglishTextNormalizer()
    phrases = [[text, theirs(text)] for text in (number_phrase(rng) for _ in range(50))]
    # The differences that docs/scoring.md lists have their own test.
    phrases = [p for p in phrases if "one" not in without_known_differences(p[1])]
    return [[text, theirs(text)] for text in SENTENCES] + [
        p for p in phrases if "ninth" not in p[1]
    ]


def main() -> None:
    rng = random.Random(2)
    sets = {
        "errors": [error_case(rng, length) for length in [*range(1, 21), 70, 140]],
        "bleu": [bleu_case(rng, length) for length in range(2, 42, 2)],
        "english": english_cases(rng),
    }
    parts = [
        f'"{name}": [\n' + ",\n".join(json.dumps(c, ensure_ascii=False) for c in cases) + "\n]"
        for name, cases in sets.items()
    ]
    target = Path(__file__).parents[1] / "score/fixtures/expected.json"
    target.write_text("{" + ",\n".join(parts) + "}\n", "utf-8")


if __name__ == "__main__":
    main()
