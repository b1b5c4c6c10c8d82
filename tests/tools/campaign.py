#!/usr/bin/env python3
"""Compares random programs with their sequential runs: campaign.py generated=1-5000 csmith=1-2200

A seed decides the program, the forced strategy, the mapping, the optimization and the numbers of threads. A program
that fails is kept, with the commands that built and ran it. docs/testing.md says how to reduce it.
"""
import argparse
import os
import re
import resource
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import csmith
from programs.generate import random_input, random_program
from same_output import Failure
from trial import FORCES, RUN_SECONDS, Endless, Recipe, Trial

Outcome = Enum("Outcome", ["SEQUENTIAL", "PARALLEL", "FAILED", "SKIPPED"])


@dataclass(frozen=True)
class Case:
    kind: str
    seed: int

    def __str__(self) -> str:
        return f"{self.kind}-{self.seed}"


def cases_in(word: str) -> list[Case]:
    match = re.fullmatch(r"(generated|csmith)=(\d+(-\d+)?(,\d+(-\d+)?)*)", word)
    if not match:
        raise argparse.ArgumentTypeError(f"'{word}' is not like generated=1-100 or csmith=3,7-9")
    spans = [[int(end) for end in span.split("-")] for span in match[2].split(",")]
    if any(span[0] > span[-1] for span in spans):
        raise argparse.ArgumentTypeError(f"'{word}' has a range that ends before it starts")
    return [Case(match[1], seed) for span in spans for seed in range(span[0], span[-1] + 1)]


def prepare(case: Case, options: argparse.Namespace, folder: Path) -> Trial:
    recipe = Recipe.of(case.seed)
    if case.kind == "csmith":
        files, recipe.is_file_by_file = csmith.csmith_program(case.seed, folder), False
        recipe.flags += csmith.FLAGS
    else:
        files = random_program(case.seed, recipe.force, recipe.parts, options.kernel)
    recipe.flags += shlex.split(options.flags)
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "input").write_bytes(random_input(case.seed))
    return Trial(options.heddle, folder, recipe)


def judge(case: Case, trial: Trial) -> Outcome:
    try:
        expected = trial.run_sequential(csmith.SECONDS if case.kind == "csmith" else RUN_SECONDS)
    except Endless:
        if case.kind != "csmith":
            raise
        return Outcome.SKIPPED
    return Outcome.PARALLEL if trial.compare(expected) else Outcome.SEQUENTIAL


def try_case(options: argparse.Namespace, case: Case) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        trial = prepare(case, options, Path(scratch))
        try:
            outcome = judge(case, trial)
        except Failure as failure:
            print(f"FAILED {case}, {trial.recipe.force}: {failure}", flush=True)
            outcome = Outcome.FAILED
        if outcome == Outcome.FAILED or options.keep_all:
            (trial.folder / "commands").write_text("\n".join([*trial.commands, ""]))
            shutil.rmtree(options.keep / str(case), ignore_errors=True)
            shutil.copytree(trial.folder, options.keep / str(case))
    return outcome


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str, Outcome]] = Counter()
        self.last: dict[str, int] = {}

    def add(self, case: Case, outcome: Outcome) -> None:
        self.counts[case.kind, Recipe.of(case.seed).force, outcome] += 1
        self.last[case.kind] = case.seed

    def count(self, *labels: str | Outcome) -> int:
        return sum(count for key, count in self.counts.items() if set(labels) <= set(key))

    def programs(self, *labels: str) -> int:
        return self.count(*labels) - self.count(*labels, Outcome.SKIPPED)

    def lines(self) -> Iterator[str]:
        for kind, last in self.last.items():
            yield (f"{kind}, to seed {last}: {self.programs(kind)} programs, "
                   f"{self.count(kind, Outcome.PARALLEL)} ran parallel code, "
                   f"{self.count(kind, Outcome.FAILED)} failed; {self.count(kind, Outcome.SKIPPED)} more skipped")
            yield "  parallel: " + ", ".join(f"{force} {self.count(kind, force, Outcome.PARALLEL)} of "
                                             f"{self.programs(kind, force)}" for force in FORCES)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", type=cases_in, metavar="KIND=SEEDS")
    parser.add_argument("--heddle", type=lambda path: Path(path).resolve(), default="build/bin/heddle")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, default="build/campaign", metavar="DIR", help="where failing programs go")
    parser.add_argument("--keep-all", action="store_true", help="keep the other programs too")
    parser.add_argument("--kernel", type=int, action="append", default=[], metavar="NUMBER",
                        help="generate only this kernel, from 0")
    parser.add_argument("--flags", default="", help="for both builds, as in --flags=-fsanitize=thread")
    parser.add_argument("--least-parallel", type=int, default=0, metavar="N",
                        help="how many generated programs must run parallel code")
    options = parser.parse_args()
    if not os.access(options.heddle, os.X_OK):
        parser.error(f"there is no program {options.heddle}")
    if any(group[0].kind == "csmith" for group in options.cases) and not shutil.which("csmith"):
        parser.error("csmith is not installed: run scripts/setup")
    return options


def main() -> int:
    options, tally = read_options(), Tally()
    os.environ.setdefault("HEDDLE_CACHE", str(options.heddle.parents[1] / "cache"))
    os.environ.setdefault("ASAN_OPTIONS", "detect_leaks=0")
    os.environ.setdefault("TSAN_OPTIONS", "report_thread_leaks=0")
    cases = [case for group in options.cases for case in group]
    with Pool(options.jobs) as pool:
        for done, (case, outcome) in enumerate(zip(cases, pool.imap(partial(try_case, options), cases)), 1):
            tally.add(case, outcome)
            if done % 100 == 0 or done == len(cases):
                print(*tally.lines(), sep="\n", flush=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{(usage.ru_utime + usage.ru_stime) / len(cases):.2f} s of CPU time a seed")
    if tally.count(Outcome.FAILED):
        print(f"The programs that failed are in {options.keep}")
    if too_few := tally.count("generated", Outcome.PARALLEL) < options.least_parallel:
        print(f"FAILED: fewer than {options.least_parallel} generated programs ran parallel code")
    return int(too_few or tally.count(Outcome.FAILED) > 0)


if __name__ == "__main__":
    sys.exit(main())
