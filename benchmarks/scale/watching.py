"""Wall time, and the peak memory of a process together with its workers."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass
class Cost:
    seconds: float = 0
    gigabytes: float = 0


@contextmanager
def watched(process):
    cost, ended, start = Cost(), threading.Event(), time.perf_counter()

    def watch():
        while True:
            with suppress(psutil.NoSuchProcess):
                family = (process, *process.children(recursive=True))
                cost.gigabytes = max(cost.gigabytes, sum(each.memory_info().rss for each in family) / 1e9)
            if ended.wait(0.05):
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        ended.set()


def cost_of_command(*arguments, typed=""):
    command = [sys.executable, "-m", "sceneprobe", *map(str, arguments)]
    process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with watched(process) as cost:
        said = process.communicate(typed)[1]
    if process.returncode:
        sys.exit(f"{command[3:]} failed: {said}")
    return cost
