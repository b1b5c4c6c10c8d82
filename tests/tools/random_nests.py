#!/usr/bin/env python3
"""Checks the affine strategy on random loop nests: random_nests.py --seed 1 [-- OPTIONS AND FLAGS]

One program holds the nests, calls each at several sizes, and prints a digest of every call's results. Its forced
affine build must print what the sequential one does. A nest depends only on the seed and its number, so
`--only 7 --print` gives a program with just the nest that failed.
"""
import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from nest_builder import ELEMENTS, Nest
from nest_shapes import random_nest
from same_output import Check, Failure

PRELUDE = r"""#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLACK = 4 };
static unsigned long long state, hash;

static int noise(void) { return (int)((state = state * 6364136223846793005u + 1) >> 44); }
static double bend(double x, double y) { return x / (1 + y * y); }
static int scramble(int x, int y) { return (x & 255) * 3 + (y & 127); }

static void keep(double value) {
  unsigned long long bits;
  if (!isfinite(value)) exit(3);
  memcpy(&bits, &value, sizeof bits);
  hash = (hash ^ bits ^ hash >> 31) * 1099511628211u;
}

static void try_sizes(const char* name, void (*call)(int, int, int), int most, int overlaps) {
  const int sizes[][3] = {{0, 0}, {0, 5}, {6, 0}, {1, 1}, {2, 3}, {9, 4}, {17, 16}, {most / 3, most}, {most, most - 6},
                          {13, 11, 1}, {most / 2, 19, 2}, {18, most / 2, 4}};
  for (int i = 0; i < (overlaps ? 12 : 9); i++) {
    state = hash = 1;
    printf("%s n=%d m=%d overlap=%d ", name, sizes[i][0], sizes[i][1], sizes[i][2]);
    fflush(stdout);
    call(sizes[i][0], sizes[i][1], sizes[i][2]);
    printf("%016llx\n", hash);
  }
}

"""

# Volatile counters keep heddle from spending time on these loops.
FOR_EACH_TYPE = """static void fill_{kind}({type}* data, long count) {{
  for (volatile long i = 0; i < count; i++) data[i] = {value};
}}

static void digest_{kind}(const {type}* data, long count) {{
  for (volatile long i = 0; i < count; i++) keep(data[i]);
}}

static {type}** rows_{kind}({type}* data, long rows, long columns) {{
  {type}** table = malloc((rows + 1) * sizeof *table);
  for (volatile long i = 0; i < rows; i++) table[i] = data + (rows - 1 - i) * columns;
  return table;
}}

"""


def program_text(nests: Sequence[Nest]) -> str:
    values = {"int": "noise() % 32 - 16", "byte": "noise() % 32"}
    helpers = [FOR_EACH_TYPE.format(type=element, kind=kind, value=values.get(kind, "noise() / 524287.5 - 1"))
               for element, kind in ELEMENTS.items() if any(a.element == element for n in nests for a in n.arrays)]
    calls = [f'  try_sizes("{nest.name}", call_{nest.name}, {nest.largest}, '
             f"{int(any(array.overlaps for array in nest.arrays))});\n" for nest in nests]
    return "".join([PRELUDE, *helpers, *(nest.text() for nest in nests), "int main(void) {\n", *calls, "}\n"])


def nests_that_count(key: str, text: str, statistics: str) -> set[str]:
    """Those with a line of HEDDLE_STATS in which `key` is not 0."""
    lines = text.splitlines()
    names = set()
    for line in re.findall(rf"heddle: .+:(\d+) affine.* {key}=[1-9]", statistics):
        names.add(re.findall(r"^static \S+ (\w+)\(", "\n".join(lines[:int(line)]), re.MULTILINE)[-1])
    return {name for name in names if name.startswith("nest")}


def compare(check: Check) -> str:
    """Returns the statistics of the run on two threads."""
    check.build_plain()
    expected = check.run(1)
    if expected.returncode != 0:
        raise Failure(f"the sequential program failed in {expected.stdout.decode().splitlines()[-1]}")
    check.build_parallel()
    runs = {threads: check.run(threads) for threads in (1, 2, 3)}
    for threads, got in runs.items():
        pairs = zip(got.stdout.decode().splitlines(), expected.stdout.decode().splitlines())
        wrong = [line for line, right in pairs if line != right]
        if got.returncode != 0 or got.stdout != expected.stdout:
            raise Failure("\n  ".join([f"on {threads} threads, with exit status {got.returncode}:", *wrong]))
    return runs[2].stderr.decode()


def read_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--heddle", default="build/bin/heddle")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=16, help="how many nests")
    parser.add_argument("--only", type=int, action="append", metavar="NUMBER")
    parser.add_argument("--print", action="store_true", help="print the program and check nothing")
    parser.add_argument("--least-tiled", type=int, default=0, metavar="N", help="how many nests must run transformed")
    parser.add_argument("--least-parallel", type=int, default=0, metavar="N", help="how many must use threads")
    parser.add_argument("rest", nargs="*", help="for heddle cc, after --")
    return parser.parse_args(words)


def check_nests(nests: Sequence[Nest], options: argparse.Namespace, scratch: Path) -> None:
    text, source = program_text(nests), scratch / "nests.c"
    source.write_text(text)
    own = [word for word in options.rest if word.startswith("--heddle-")]
    flags = [word for word in options.rest if word not in own]
    statistics = compare(Check(options.heddle, [str(source)], ["--heddle-force=affine", *own], flags, scratch))
    for key, least in [("tiled", options.least_tiled), ("parallel", options.least_parallel)]:
        names = nests_that_count(key, text, statistics)
        others = " ".join(nest.name for nest in nests if nest.name not in names)
        print(f"{key}: {len(names)} of {len(nests)}" + (f", not {others}" if others else ""))
        if len(names) < least:
            raise Failure(f"fewer than {least} nests ran {key}")


def main() -> int:
    options = read_options(sys.argv[1:])
    nests = [random_nest(options.seed, number) for number in options.only or range(options.count)]
    if options.print:
        print(program_text(nests), end="")
        return 0
    try:
        with tempfile.TemporaryDirectory() as scratch:
            check_nests(nests, options, Path(scratch))
    except (Failure, subprocess.TimeoutExpired) as failure:
        print(f"FAILED with seed {options.seed}: {failure}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
