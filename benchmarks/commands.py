"""Running refbank's commands as a user does, and measuring them from outside."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import psutil

SAMPLE_SECONDS = 0.25  # looking at a process slows it, so a long one is looked at less often


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of all its processes together, with shared pages counted once

    def __str__(self) -> str:
        return f"{self.seconds:8.2f} s {self.megabytes:6.0f} MB"


def cost_of(program: str, *args: object, exits: tuple[int, ...] = (0, 1, 3)) -> Cost:
    line = [str(Path(sys.executable).with_name(program)), *map(str, args)]
    with tempfile.TemporaryFile("w+") as log:
        began, peak = perf_counter(), 0
        process = subprocess.Popen(line, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, _memory(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS if perf_counter() - began < 10 else 4 * SAMPLE_SECONDS)
        seconds = perf_counter() - began
        if process.returncode not in exits:
            log.seek(0)
            sys.exit(f"{' '.join(line)} exited with {process.returncode}:\n{log.read()[-2000:]}")
    return Cost(seconds, peak / 1e6)


def _memory(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total
