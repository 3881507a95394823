"""Runs and measures whole processes."""

import os
import platform
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | int | float | Path]


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    # Linux counts the parent's size at the launch too, so keep large libraries out of the caller.
    peak_megabytes: float
    output: bytes


def measure(command: Command, threads: int | None = None) -> Measurement:
    """Runs a command from start to exit. `threads` caps the pools of its numerical libraries."""
    words = [str(word) for word in command]
    environment = dict(os.environ)
    if threads:
        for library in "OMP", "OPENBLAS", "MKL":
            environment[f"{library}_NUM_THREADS"] = str(threads)
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            cause = errors.read().decode(errors="replace")[-2000:].strip()
            shown = shlex.join(words[:12])
            raise BenchError(f"{shown}: ended with status {child.returncode}\n{cause}")
        return Measurement(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read()
        )


def output_of(command: Command) -> str:
    return measure(command).output.decode()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def cpu_name() -> str:
    # lscpu knows the names of Arm cores, which /proc/cpuinfo gives only as numbers.
    found = re.search(r"Model name:\s*(.+)", output_of(["env", "LC_ALL=C", "lscpu"]))
    return found[1] if found else platform.machine()
