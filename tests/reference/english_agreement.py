"""Measures how often `--normalize english` agrees with the whisper_normalizer package.

usage: english_agreement.py [--show N] [MANIFEST...]

It compares the two on the package's spelling table, on generated number phrases and on the `text`
column of each manifest. $ASR_PROGRAM names the program (default build/asr).
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

from whisper_normalizer.english import EnglishTextNormalizer

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
ORDINALS |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}


def ours(texts: list[str]) -> list[str]:
    """The normalised texts, from a report in which every utterance is wrong."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "ref.txt"), Path(folder, "hyp.txt")]
        files[0].write_text("nosuchword\n" * len(texts), "utf-8")
        files[1].write_text("".join(text + "\n" for text in texts), "utf-8")
        options = "score --normalize english --form lines --resamples 0 --details --json".split()
        command = [os.environ.get("ASR_PROGRAM", "build/asr"), *options, *files]
        report = json.loads(subprocess.check_output(command))
    return [row["hypothesis"] for row in report["differences"]]


def cardinal(n: int, joint: str) -> str:
    if n < 20:
        return SMALL[n]
    if n < 100:
        return TENS[n // 10 - 2] + (f"-{SMALL[n % 10]}" if n % 10 else "")
    scale = next(scale for scale in SCALES if n >= scale)
    head, rest = f"{cardinal(n // scale, joint)} {SCALES[scale]}", n % scale
    return head + (joint if rest < 100 else " ") + cardinal(rest, joint) if rest else head


def ordinal(words: str) -> str:
    last = re.split("[ -]", words)[-1]
    return words.removesuffix(last) + ORDINALS.get(last, re.sub("y$", "ie", last) + "th")


def number_phrase(rng: random.Random) -> str:
    n, small = rng.randrange(1, 10 ** rng.randint(1, 11)), rng.randrange(1, 100)
    said, pair = cardinal(n, rng.choice([" ", " and "])), cardinal(small, " ")
    digits = " ".join(rng.choices([*SMALL[:10], "oh", "double six"], k=rng.randint(1, 7)))
    phrases = [
        said,
        ordinal(said),
        f"{cardinal(rng.randint(11, 20), ' ')} {'oh ' * (small < 10)}{pair}",
        f"the nineteen {rng.choice(TENS)[:-1]}ies",
        digits,
        f"{said} point {digits}",
        f"{pair} point {rng.choice(SMALL[1:10])} {rng.choice(['million', 'billion'])}",
        f"{pair} and a half",
        f"{rng.choice(['minus', 'plus'])} {said}",
        f"{said} {rng.choice(['dollars', 'pounds', 'euros', 'percent', 'per cent'])}",
        f"{said} dollars and {pair} cents",
        f"{n:,}",
        f"${n:,}.{small:02}",
        f"${small} million",
        f"{small}.{n % 100}%",
        f"{small % 12 + 1}:{n % 60:02} p.m.",
    ]
    return f"It was {rng.choice(phrases)} in all."


def without_known_differences(text: str) -> str:
    """The package writes 1 as "one" even inside a number, and does not read "ninth"."""
    text = re.sub(r"[$£€¢]?\b(1|one)\b%?", "one", text)
    text = re.sub(r"\b(\d*)0 (and )?ninth\b", r"\g<1>9th", text)
    return " ".join(text.replace("ninth", "9th").split())


def compare(name: str, texts: list[str], show: int) -> None:
    theirs = EnglishTextNormalizer()
    rows = [(t, " ".join(theirs(t).split()), o) for t, o in zip(texts, ours(texts), strict=True)]
    unequal = [row for row in rows if row[1] != row[2]]
    other = [
        r for r in unequal if without_known_differences(r[1]) != without_known_differences(r[2])
    ]
    print(
        f"{name}: {len(rows)} texts, {len(rows) - len(unequal)} identical, "
        f"{len(unequal) - len(other)} differ only in 'one' or 'ninth', {len(other)} otherwise"
    )
    for text, expected, got in other[:show]:
        print(f"  {text!r}: theirs {expected!r}, ours {got!r}")


def compare_spellings(show: int) -> None:
    table = EnglishTextNormalizer().standardize_spellings.mapping
    compare("British spellings", list(table), show)
    pairs = zip(table, ours(list(table)), ours(list(table.values())), strict=True)
    apart = [word for word, british, american in pairs if british != american]
    print(f"spelling pairs: {len(table) - len(apart)} of {len(table)} become equal", *apart[:show])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", type=int, default=0, help="disagreements to print from each set")
    parser.add_argument("manifests", nargs="*", type=Path)
    arguments = parser.parse_args()
    compare_spellings(arguments.show)
    rng = random.Random(1)
    compare("number phrases", [number_phrase(rng) for _ in range(10000)], arguments.show)
    for manifest in arguments.manifests:
        with manifest.open(encoding="utf-8") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            compare(str(manifest), [row["text"] for row in rows], arguments.show)


if __name__ == "__main__":
    main()
