#!/usr/bin/env python3
"""Imports each extension module of an environment, each in a fresh process.

Usage: imports.py PYTHON [PACKAGE...]    The default is every package. It needs nm.

Prints a line for each, with tabs between: its path from site-packages, its module, `ok` or `fails`,
and the last line of the error. This is the oracle of `symaudit env`, and its peer in the benchmark.
Importing runs the packages' code, so give it only an environment that you trust.
"""
import subprocess
import sys
from pathlib import Path

SITE = "import sysconfig; print(sysconfig.get_path('platlib'))"
IMPORT = "import importlib, sys; importlib.import_module(sys.argv[1])"
SECONDS = 300


def is_extension(path):
    table = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True).stdout
    return b" PyInit_" in table


def module_of(path):
    parts = [*path.parent.parts, path.name.split(".")[0]]
    return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)


def outcome(python, module):
    try:
        run = subprocess.run(
            [python, "-I", "-c", IMPORT, module], stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        return "fails", f"no end after {SECONDS} s"
    if run.returncode == 0:
        return "ok", ""
    lines = run.stderr.decode(errors="replace").strip().splitlines()
    return "fails", lines[-1] if lines else f"exit status {run.returncode}"


def main(python, *packages):
    site = Path(subprocess.check_output([python, "-I", "-c", SITE], text=True).strip())
    for path in sorted(file.relative_to(site) for file in site.rglob("*.so")):
        module = module_of(path)
        if (not packages or module.split(".")[0] in packages) and is_extension(site / path):
            print(path, module, *outcome(python, module), sep="\t", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
