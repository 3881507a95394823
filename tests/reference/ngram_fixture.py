"""Writes tests/search/fixtures: a pruned 4-gram model from IRSTLM, and KenLM's scores with it."""

import random
import subprocess
import tempfile
from pathlib import Path

import kenlm

FOLDER = Path(__file__).parents[1] / "search" / "fixtures"
WORDS = ["a", "at", "the", "cat", "don't", "žába", "well-known"]


def sentence(chance: random.Random, words: list[str]) -> str:
    weights = [1 / (1 + i) for i in range(len(words))]
    return " ".join(chance.choices(words, weights, k=chance.randint(1, 9)))


def main() -> None:
    chance, model = random.Random(0), FOLDER / "irstlm.arpa"
    FOLDER.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as text:
        text.writelines(f"<s> {sentence(chance, WORDS)} </s>\n" for _ in range(60))
        text.flush()
        subprocess.run(
            ["irstlm", "tlm", f"-tr={text.name}", "-n=4", "-lm=wb", f"-o={model}"], check=True
        )
    scorer = kenlm.Model(str(model))
    cases = (sentence(chance, WORDS + ["absent"] * (i % 2) * 4) for i in range(60))
    rows = "".join(f"{scorer.score(case):.6f} {case}\n" for case in cases)
    (FOLDER / "kenlm-scores.txt").write_text(rows, encoding="utf-8")


if __name__ == "__main__":
    main()
