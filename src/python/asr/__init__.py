"""Speech to text.

>>> import asr
>>> transcript = asr.Model("base").transcribe("talk.mp3")
>>> transcript.write("talk.srt")
"""

from . import _library
from ._audio import SAMPLE_RATE, Audio
from ._library import FormatError
from .model import Live, Model, Transcription
from .options import Layout, Options, ScoreOptions
from .scoring import score, score_files
from .transcript import FORMATS, Alternative, Segment, Transcript, Turn, Word
from .voice import Voice

__version__: str = _library.decode(_library.version())

__all__ = [
    "FORMATS",
    "SAMPLE_RATE",
    "Alternative",
    "Audio",
    "FormatError",
    "Layout",
    "Live",
    "Model",
    "Options",
    "ScoreOptions",
    "Segment",
    "Transcript",
    "Transcription",
    "Turn",
    "Voice",
    "Word",
    "score",
    "score_files",
]
