#!/usr/bin/env python3
"""Checks that heddle keeps a program's behaviour: same_output.py FILE.c... [-- OPTIONS AND FLAGS]

The program is built by the C compiler and by `heddle cc`, and the second build runs on several numbers of
threads. The check fails if stdout or the exit status differs, if heddle left a file alone that it could not
handle, or if the generated code has a -Wall -Wextra warning that the original lacks.
Prints the HEDDLE_STATS lines of the run on two threads. With --heddle-emit=mpi, it runs on several numbers of ranks.
"""
import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FLAGS = ["-O2", "-ffp-contract=off"]
LIBRARIES = ["-lm", "-pthread"]
WARNINGS = ["-Wall", "-Wextra"]
STATISTICS = re.compile(rb"heddle: .+:\d+ \w+ parallel=\d+.*")
MPI_RUN = Path(__file__).resolve().parents[2] / "scripts" / "mpi-run"

Run = subprocess.CompletedProcess[bytes]


class Failure(Exception):
    """The check failed."""


def build_step(command: Sequence[str | Path]) -> str:
    """Runs a command that must succeed, and returns its stderr."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(map(str, command))} exited with {done.returncode}\n{done.stderr}")
    return done.stderr


def warnings_in(messages: str) -> set[str]:
    """Without their places, since moved code is written more than once."""
    return set(re.findall(r"warning: (.*)", messages))


@dataclass
class Check:
    heddle: str
    sources: list[str]
    options: list[str]
    flags: list[str]
    scratch: Path
    arguments: Sequence[str] = ()
    stdin: bytes = b""

    def use_case(self, folder: Path) -> None:
        """Takes a workload's small arguments, and its input if it has any."""
        self.arguments = tomllib.loads((folder / "case.toml").read_text())["small"].split()
        maker = folder / "input" / "make.c"
        if maker.exists():
            build_step(["cc", "-O2", maker, "-lm", "-o", self.scratch / "make"])
            self.stdin = subprocess.check_output([self.scratch / "make", *self.arguments])

    def build(self, compiler: list[str], inputs: Sequence[str]) -> str:
        program = self.scratch / "program"
        program.unlink(missing_ok=True)
        messages = build_step([*compiler, *FLAGS, *inputs, *self.flags, *LIBRARIES, "-o", program])
        if "built without changes" in messages:
            raise Failure(messages)
        return messages

    def inputs_in_c(self) -> list[str]:
        """The sources, with f2c's C and library for those in Fortran."""
        fortran = [source for source in self.sources if source.endswith(".f")]
        if not fortran:
            return self.sources
        build_step(["f2c", f"-d{self.scratch}", *fortran])
        return [*(str(self.scratch / f"{Path(source).stem}.c") if source in fortran else source
                  for source in self.sources), "-lf2c"]

    def build_plain(self) -> set[str]:
        compiler = shlex.split(os.environ.get("HEDDLE_CC", "cc"))
        return warnings_in(self.build([*compiler, *WARNINGS], self.inputs_in_c()))

    def build_parallel(self, flags: Sequence[str] = ()) -> None:
        os.environ.setdefault("HEDDLE_CACHE", str(Path(self.heddle).resolve().parents[1] / "cache"))
        self.build([self.heddle, "cc", *self.options, *flags], self.sources)

    def run(self, threads: int, launcher: Sequence[str | Path] = ()) -> Run:
        environment = {**os.environ, "HEDDLE_THREADS": str(threads), "HEDDLE_STATS": "1",
                       "TSAN_OPTIONS": "die_after_fork=0:report_thread_leaks=0"}
        done = subprocess.run([*launcher, self.scratch / "program", *self.arguments], input=self.stdin,
                              capture_output=True, cwd=self.scratch, env=environment, timeout=120)
        if b"ThreadSanitizer" in done.stderr:
            raise Failure(done.stderr.decode(errors="replace"))
        return done

    def check_warnings(self, original: set[str]) -> None:
        """`heddle cc` shows the original's warnings only, so this compiles what `heddle parallelize` writes."""
        out = self.scratch / "out"
        options = [option.replace("--heddle-", "--", 1) for option in self.options]
        build_step([self.heddle, "parallelize", *self.sources, *options, "-o", out,
                    "--", *FLAGS, *WARNINGS, *self.flags, "-pthread"])
        objects = re.findall(r"^(\S+\.o): (?!heddle_runtime/)", (out / "Makefile").read_text(), re.MULTILINE)
        messages = build_step(["make", "-C", out, *objects])
        if warnings_in(messages) - original:
            raise Failure(f"the generated code adds a warning\n{messages}")

    def run_on_ranks(self, ranks: int) -> Run:
        """Three ranks also get threads."""
        return self.run(2 if ranks == 3 else 1, [MPI_RUN, str(ranks)])

    def check_output(self, counts: Sequence[int], expected: Run) -> list[str]:
        """Returns the statistics of the run on two threads or ranks."""
        unit = "ranks" if "--heddle-emit=mpi" in self.options else "threads"
        runs = {count: self.run_on_ranks(count) if unit == "ranks" else self.run(count) for count in counts}
        for count, got in runs.items():
            if got.returncode != expected.returncode:
                raise Failure(f"exit status {got.returncode}, not {expected.returncode}, on {count} {unit}")
            if got.stdout != expected.stdout:
                raise Failure(f"stdout differs on {count} {unit}")
        return [line.decode(errors="replace") for line in STATISTICS.findall(runs[2].stderr)]

    def check(self, mode: str, counts: Sequence[int]) -> list[str]:
        original_warnings = self.build_plain()
        if mode != "races":
            self.check_warnings(original_warnings)
        if mode == "warnings":
            return []
        expected = self.run(1)
        self.build_parallel(["-g", "-fsanitize=thread"] if mode == "races" else [])
        return self.check_output([2] if mode == "races" else counts, expected)


def read_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--heddle", default="build/bin/heddle")
    parser.add_argument("--each", action="store_true", help="each source is a program of its own")
    parser.add_argument("--case", type=Path, metavar="DIR", help="run as this workload's case.toml says")
    parser.add_argument("--mode", choices=["output", "races", "warnings"], default="output",
                        help="races: run under ThreadSanitizer; warnings: run nothing")
    parser.add_argument("--counts", default="1,2,3,8", help="of threads or ranks; 2 must be among them")
    parser.add_argument("--least-parallel", type=int, default=0, metavar="N",
                        help="how many programs must run a region in parallel")
    dashes = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:dashes])
    options.rest = words[dashes + 1:]
    return options


def check_program(sources: list[str], options: argparse.Namespace) -> list[str]:
    own = [word for word in options.rest if word.startswith("--heddle-")]
    with tempfile.TemporaryDirectory() as scratch:
        check = Check(options.heddle, sources, own, [word for word in options.rest if word not in own], Path(scratch))
        if options.case:
            check.use_case(options.case)
        return check.check(options.mode, [int(count) for count in options.counts.split(",")])


def main() -> int:
    options = read_options(sys.argv[1:])
    failed = parallel = 0
    for sources in [[source] for source in options.sources] if options.each else [options.sources]:
        try:
            statistics = check_program(sources, options)
        except (Failure, subprocess.TimeoutExpired) as failure:
            print(f"FAILED {' '.join(sources)}: {failure}", file=sys.stderr)
            failed += 1
            continue
        sys.stdout.writelines(f"{line}\n" for line in statistics)
        parallel += any(" parallel=0" not in line for line in statistics)
    if parallel < options.least_parallel:
        print(f"FAILED: {parallel} programs ran in parallel, not {options.least_parallel}", file=sys.stderr)
        return 1
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
