"""Builds our kind of vocabulary with `tokenizers` and brute-force BPE, and stores its answers.

Run from the project's root.
"""

import json
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

FIXTURES = Path("tests/text/tokenizer/fixtures")
SIZE = 150
SPECIAL = ["<|pad|>", "<|unk|>", "<|bos|>", "<|eos|>"]

TEXTS = [
    "the rain in the hills, and then the thin trains in the rain",
    "  Příliš žluťoučký kůň;  pr\u030ci\u0301lis\u030c\u00a0žluťoučký\u3000kůň ",
    "今日は晴れです。今日は雨です。 오늘은 \u110b\u1169\u1102\u1173\u11af",
    'aaaaaaa aaaa aaaaa abababa abab "say" "say" a\\b a\\b \x01 \u2581x \u2581x <unk> <unk>',
]
AWKWARD = "\t\n\x0b\x1c\x85\u00a0\u180e\u2000\u200b\u2028\u202f\ufeff\u0301\u030c\u212bZ😀"


def assemble(tokens: list[str], merges: list[tuple[str, str]]) -> Tokenizer:
    ids = {token: i for i, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, merges, unk_token=SPECIAL[1]))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFC(), normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(replacement=" ")
    tokenizer.decoder = decoders.Metaspace(replacement=" ")
    tokenizer.add_special_tokens(SPECIAL)
    return tokenizer


def merge(word: list[str], pair: tuple[str, str]) -> list[str]:
    merged: list[str] = []
    for token in word:
        if merged and (merged[-1], token) == pair:
            merged[-1] += token
        else:
            merged.append(token)
    return merged


def learn() -> Tokenizer:
    blank = assemble(SPECIAL, [])
    words = [
        list(word)
        for text in TEXTS
        for word, _ in blank.pre_tokenizer.pre_tokenize_str(blank.normalizer.normalize_str(text))
    ]
    tokens = SPECIAL + sorted({character for word in words for character in word})
    merges = []
    while len(tokens) < SIZE:
        counts = Counter(pair for word in words for pair in pairwise(word))
        best = min(counts, key=lambda pair: (-counts[pair], *map(tokens.index, pair)))
        if counts[best] < 2:
            break
        merges.append(best)
        tokens.append("".join(best))
        words = [merge(word, best) for word in words]
    return assemble(tokens, merges)


def random_piece(rng: random.Random) -> str:
    if rng.random() < 0.3:
        return rng.choice(AWKWARD)
    text = rng.choice(TEXTS)
    start = rng.randrange(len(text))
    return text[start : start + rng.randint(1, 9)]


def main() -> None:
    tokenizer = learn()
    tokenizer.save(str(FIXTURES / "vocabulary.json"), pretty=False)
    rng = random.Random(1)
    texts = ["", " \t ", *TEXTS, *(f"{c}a{c}{c}in {c}" for c in AWKWARD)]
    texts += ["".join(random_piece(rng) for _ in range(rng.randint(1, 6))) for _ in range(40)]
    cases = []
    for text in texts:
        ids = tokenizer.encode(text).ids
        cases.append(json.dumps([text, ids, tokenizer.decode(ids)], separators=(",", ":")))
    head = f'{{"size": {SIZE},\n"texts": {json.dumps(TEXTS)},\n"cases": [\n'
    (FIXTURES / "vocabulary_cases.json").write_text(head + ",\n".join(cases) + "\n]}\n")


if __name__ == "__main__":
    main()
