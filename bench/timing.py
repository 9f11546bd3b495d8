"""Runs and times commands."""
import json
import re
import statistics
import subprocess
import sys
import time

import inputs

SYMAUDIT = sys.argv[1]
OUTPUT = f"{inputs.HOME}/output"
# A command runs until it has used this long, and at least once after a run that warms the cache.
SECONDS = 2
MOST_RUNS = 31


def is_asked(name):
    return not sys.argv[2:] or any(part in name for part in sys.argv[2:])


def run(command, **options):
    return subprocess.run(command, shell=isinstance(command, str), text=True, errors="replace", **options)


def measure(command, before=None):
    """The median seconds, the peak resident megabytes, and a run's result."""
    words = ["sh", "-c", command] if isinstance(command, str) else command
    before and run(before, stdout=subprocess.DEVNULL)
    start = time.perf_counter()
    # wild and mold leave the work to a child that nothing waits for, which would hide their memory.
    in_view = ["-Wl,--no-fork"] if any(re.search("as-ld/(wild|mold)", word) for word in words) else []
    first = run(["/usr/bin/time", "-qf%M", f"-o{OUTPUT}.memory", *words, *in_view], capture_output=True)
    warm_up = time.perf_counter() - start
    times = [warm_up] if warm_up > 10 else []
    while sum(times) < SECONDS and len(times) < MOST_RUNS:
        before and run(before, stdout=subprocess.DEVNULL)
        start = time.perf_counter()
        run(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    before and run(before, stdout=subprocess.DEVNULL)
    return statistics.median(times), int(open(f"{OUTPUT}.memory").read()) / 1024, first


def report_of(arguments):
    return json.loads(run([SYMAUDIT, "--format=json", *arguments], capture_output=True).stdout)


def names(report):
    return {symbol["name"] for finding in report["findings"] for symbol in finding["symbols"]}
