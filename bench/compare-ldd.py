#!/usr/bin/env python3
"""Compares `symaudit load` with `ldd -r` on every ELF file in some folders.

Usage: compare-ldd.py SYMAUDIT [FOLDER...]    The default is the system's library and bin folders.

`ldd` runs the loader on each file, so give it only folders that you trust.
"""
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

FOLDERS = ["/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/bin", "/usr/sbin", "/usr/local"]


def is_loadable(path):
    with open(path, "rb") as file:
        head = file.read(18)
    return head[:4] == b"\x7fELF" and head[16:18] in (b"\2\0", b"\3\0")


def elf_files(folders):
    paths = (os.path.join(top, name) for folder in folders for top, _, names in os.walk(folder) for name in names)
    return sorted(p for p in paths if os.path.isfile(p) and not os.path.islink(p) and is_loadable(p))


def by_ldd(path):
    """The undefined names and absent libraries, or None if this machine's loader will not take the file."""
    run = subprocess.run(["ldd", "-r", path], capture_output=True, text=True, errors="replace")
    text = run.stdout + run.stderr
    if run.returncode != 0 or "error while loading" in text:
        return None
    return set(re.findall(r"undefined symbol: ([^\s,]+)", text)), set(re.findall(r"(\S+) => not found", text))


def by_symaudit(symaudit, path):
    report = json.loads(subprocess.run([symaudit, "--format", "json", "load", path], capture_output=True).stdout)
    names = {symbol["name"] for finding in report["findings"] for symbol in finding["symbols"]}
    libraries = [library for load in report["loads"] for library in load["libraries"]]
    return names, {library["name"] for library in libraries if library["state"] == "missing"}


def compare(symaudit, path):
    real = by_ldd(path)
    return path, real, real and by_symaudit(symaudit, path)


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda path: compare(sys.argv[1], path), elf_files(sys.argv[2:] or FOLDERS)))
    compared = [result for result in results if result[1] is not None]
    different = [result for result in compared if result[1] != result[2]]
    for path, real, ours in different:
        theirs, ours = real[0] | real[1], ours[0] | ours[1]
        print(f"{path}\n  only ldd: {sorted(theirs - ours)[:5]}\n  only symaudit: {sorted(ours - theirs)[:5]}")
    failing = sum(1 for _, real, _ in compared if real[0] or real[1])
    print(f"{len(compared)} files compared, {failing} with something missing, {len(different)} different; "
          f"ldd takes no part of {len(results) - len(compared)} more")
    sys.exit(1 if different or not compared else 0)


main()
