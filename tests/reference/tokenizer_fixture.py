"""Trains a tiny byte-level BPE with `tokenizers`, and stores the ids it gives to awkward text.

Run from the project's root. To compare on a real table instead:

    tokenizer_fixture.py --tokenizer FILE --count 100000 --cases CASES
    ASR_TOKENIZER=FILE ASR_TOKENIZER_CASES=CASES build/tests/text/tokenizer/test_tokenizer
"""

import argparse
import json
import random
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

FIXTURES = Path("tests/text/tokenizer/fixtures")

SENTENCES = [
    "It's late, we're tired, and they'll say I'd've left; I'm sure it isn't so. IT'S 'tis",
    "Die Straße führt über 1234 Brücken, ½ davon aus Stein.",
    "Вчера шёл дождь. 今日は晴れです。 오늘은 맑다. नमस्ते दुनिया ٣٤٥ مرحبا",
    "aaaaaaa aaaa abababa ....... ♪♪♪ 👩‍👩‍👧 e\u0301",
    "two  spaces   three\t\ttabs \n\n lines\r\n \u00a0\u3000 end  ",
    "<|en|> and <|0.00|> and <|endoftext|> stay text",
]

# Where regular expression engines disagree: what is a space, and letters and digits that
# Unicode 15 and 16 added. The 's after one is a word only if that one is not punctuation.
DISPUTED = (
    "\x0b\x1c\x1f\x85\u180e\u200b\u2028\u202f\ufeff"
    "\u1c89\ua7cb\U00011f04\U00031350\U0002ebf0\U00011f50\U0001ccf0\U000e0080\U0010ffff"
)


def train() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=440, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator([*SENTENCES, "'s's's's  " * 9], trainer)
    tokenizer.add_special_tokens(["<|endoftext|>", "<|en|>"])
    tokenizer.add_tokens(["<|0.00|>"])
    return tokenizer


def random_piece(rng: random.Random) -> str:
    kind = rng.randrange(6)
    if kind == 0:
        return rng.choice([" ", "  ", "\n", "\t", "'s", "'ll", "'", *DISPUTED])
    if kind == 1:
        code = rng.randrange(1, rng.choice([0x80, 0x800, 0x10000, 0x33000]))
        return " " if 0xD800 <= code < 0xE000 else chr(code)
    sentence = rng.choice(SENTENCES)
    start = rng.randrange(len(sentence))
    return sentence[start : start + rng.randint(1, 8)]


def write_cases(source: Path, count: int, target: Path) -> None:
    description = json.loads(source.read_text())
    description["added_tokens"] = []  # our encoder never matches them
    tokenizer = Tokenizer.from_str(json.dumps(description))
    rng = random.Random(1)
    texts = ["", *SENTENCES, *(f"{c}'s a{c}1  {c}x" for c in DISPUTED)]
    texts += ["".join(random_piece(rng) for _ in range(rng.randint(1, 12))) for _ in range(count)]
    cases = (
        json.dumps([text, tokenizer.encode(text, add_special_tokens=False).ids], separators=",:")
        for text in texts
    )
    target.write_text('{"cases": [\n' + ",\n".join(cases) + "\n]}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", type=Path)
    parser.add_argument("--count", type=int, default=80)
    parser.add_argument("--cases", type=Path, default=FIXTURES / "tokenizer_cases.json")
    arguments = parser.parse_args()
    source = arguments.tokenizer or FIXTURES / "tokenizer.json"
    if not arguments.tokenizer:
        train().save(str(source), pretty=False)
    write_cases(source, arguments.count, arguments.cases)


if __name__ == "__main__":
    main()
