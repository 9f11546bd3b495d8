#!/usr/bin/env python3
"""Prints python-api.toml, from the exports of real interpreters and the stable ABI's list.

Usage: python-api.py PREFIX... > python-api.toml    It needs nm, and `pip install abi3info`.

Each PREFIX is an installation of CPython for Linux, and not a debug build. Give every release, with
and without free threading. Patch releases add and drop private names, so give an early and a late one.
"""
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

import abi3info

HEADER = """\
# The names of CPython's C API. python-api.py writes this file: change that, and run it again.
#
# builds    The interpreters whose exports were read. A final t marks a free-threaded one.
# exported  Those that have the group's names, in some patch release. None has a name that is only for Windows.
# stable    The release in which the names joined the stable ABI, by CPython's list as abi3info has it.
"""
DEBUG_ONLY = {"Py_REF_DEBUG", "Py_TRACE_REFS"}


def exports(prefix):
    """The build's name, and what its program and its library export."""
    files = [*prefix.glob("bin/python*"), *prefix.glob("lib/libpython*.so.1.0")]
    builds, names = set(), set()
    for file in files:
        if found := re.fullmatch(r"(?:lib)?python(\d\.\d+t?)m?(?:\.so\.1\.0)?", file.resolve().name):
            builds.add(found[1])
            table = subprocess.check_output(["nm", "-D", "--defined-only", file], text=True)
            names.update(re.findall(r" (?!PyInit_)(_?Py\w+)$", table, re.MULTILINE))
    if not names:
        sys.exit(f"{prefix} holds no Python")
    return max(builds, key=len), names


def order(build):
    return [int(number) for number in re.findall(r"\d+", build)], build


def quoted(builds):
    return "[" + ", ".join(f'"{build}"' for build in builds) + "]"


def main():
    exported = defaultdict(set)
    for prefix in sys.argv[1:]:
        build, names = exports(Path(prefix))
        exported[build] |= names
    builds = sorted(exported, key=order)
    listed = [*abi3info.FUNCTIONS.values(), *abi3info.DATAS.values()]
    stable = {x.symbol.name: str(x.added) for x in listed if not (x.ifdef and x.ifdef.name in DEBUG_ONLY)}
    groups = defaultdict(list)
    for name in sorted(set(stable).union(*exported.values())):
        groups[tuple(build for build in builds if name in exported[build]), stable.get(name)].append(name)
    print(f"{HEADER}\nbuilds = {quoted(builds)}")
    for (within, since), names in groups.items():
        print(f"\n[[group]]\nexported = {quoted(within)}")
        if since:
            print(f'stable = "{since}"')
        print("names = '''\n" + textwrap.fill(" ".join(names), 120) + "'''")


if __name__ == "__main__":
    main()
