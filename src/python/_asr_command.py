"""The `asr` command. It is outside the package, so that it starts without loading the library."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "asr", "asr"), ["asr", *sys.argv[1:]])
