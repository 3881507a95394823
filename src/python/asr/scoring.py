"""Error rates. A report is the JSON of `asr score`, with rates in percent."""

from __future__ import annotations

import ctypes
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _library as c
from .transcript import Transcript

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .options import ScoreOptions, StrPath

Texts = str | Transcript | Iterable[str | Transcript]


def _texts(texts: Texts) -> ctypes.Array[ctypes.c_char_p]:
    several = [texts] if isinstance(texts, str | Transcript) else list(texts)
    if not all(isinstance(text, str | Transcript) for text in several):
        raise TypeError("score takes texts or transcripts; use score_files for files")
    return (ctypes.c_char_p * len(several))(*(c.encode(str(text)) for text in several))


def score(references: Texts, hypotheses: Texts, **options: Unpack[ScoreOptions]) -> dict[str, Any]:
    """Of one text against another, or of two lists that pair in order."""
    said, heard = _texts(references), _texts(hypotheses)
    if len(said) != len(heard):
        raise ValueError(f"there are {len(said)} references and {len(heard)} hypotheses")
    with c.scorers.holding({**options, "json": True}) as scorer:
        return dict(json.loads(c.take_text(c.score_texts(scorer, said, heard, len(said)))))


def score_files(
    references: StrPath,
    hypotheses: StrPath,
    second: StrPath | None = None,
    **options: Unpack[ScoreOptions],
) -> dict[str, Any]:
    """Of files or folders, as `asr score` takes them. A `second` system is compared."""
    paths = [c.encode_existing(p) for p in (references, hypotheses, second) if p is not None]
    listed = (ctypes.c_char_p * len(paths))(*paths)
    with c.scorers.holding({**options, "json": True}) as scorer:
        report = c.score_files(scorer, listed, len(paths), c.log_notice, None)
    return dict(json.loads(c.take_text(report)))
