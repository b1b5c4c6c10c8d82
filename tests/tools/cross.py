#!/usr/bin/env python3
"""Checks that programs keep their behaviour on other targets: cross.py TARGET [STRATEGY:PROGRAM...]

Each program is built as it is and from what `heddle parallelize --force` writes, and both run on the target, which is
emulated. The check fails if stdout or the exit status differs, or if a named program runs no region of its strategy
in parallel. A PROGRAM is an example, a trap or a C file. Prints the statistics of the named ones.
"""
import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from same_output import Failure, Run, build_step

ROOT = Path(__file__).resolve().parents[2]
AN521 = ROOT / "boards" / "mps2-an521"
FLAGS = ["-O1", "-ffp-contract=off"]
# Without that header, the inttypes.h of Debian's newlib has no formats for 64 bits.
AN521_FLAGS = ["-mcpu=cortex-m33", "--specs=rdimon.specs", "-T", str(AN521 / "link.ld"), "-include", "sys/_stdint.h"]

# The options that force each strategy, and its name in the statistics.
STRATEGIES = {
    "loop": (["--force=loop"], "loop"),
    "dealt": (["--force=pipeline", "--mapping=dealt"], "pipeline"),
    "staged": (["--force=pipeline", "--mapping=staged"], "pipeline"),
    "tasks": (["--force=tasks"], "tasks"),
    "affine": (["--force=affine"], "affine"),
    "irregular": (["--force=irregular"], "irregular"),
}
QUICK = ["loop:mandel", "dealt:iir_chain", "staged:kmeans", "tasks:coupled", "affine:align", "irregular:trisolve"]
# Arguments that suit an emulator.
TINY = {
    "mandel": "48 32 60", "kmeans": "200 6 3", "coupled": "24 2", "sor": "70 6", "trisolve": "600 100 4",
    "align": "70 90 2", "edges": "48 32 5", "euler": "12 6", "heat": "12 4", "iir_chain": "12", "jpeg": "92 48 32",
    "matmul": "33 29 40 21", "md": "8 2", "packets": "60", "video": "32 32 3", "wavelet": "64 64 12",
}


def natively(program: Path, arguments: Sequence[str]) -> list[str]:
    return [str(program), *arguments]


def under(emulator: str) -> Callable[[Path, Sequence[str]], list[str]]:
    return lambda program, arguments: [emulator, *natively(program, arguments)]


def on_an521(program: Path, arguments: Sequence[str]) -> list[str]:
    words = "".join(f",arg={word}" for word in ["program", *arguments])
    return ["qemu-system-arm", "-machine", "mps2-an521", "-nodefaults", "-nic", "none", "-display", "none",
            "-semihosting-config", f"enable=on,target=native{words}", "-kernel", str(program)]


@dataclass(frozen=True)
class Target:
    compiler: str
    flags: list[str]
    command: Callable[[Path, Sequence[str]], list[str]]
    board: Path | None = None
    parallel_flags: list[str] = field(default_factory=list)


def board_flags(cores: int, arena: int, fifos: int) -> list[str]:
    return [f"-DHEDDLE_BOARD_CORES={cores}", f"-DHEDDLE_ARENA_BYTES={arena}", f"-DHEDDLE_FIFO_BYTES={fifos}",
            "-DHEDDLE_BOARD_STATS=1"]


TARGETS = {
    "aarch64": Target("aarch64-linux-gnu-gcc", ["-static", "-pthread"], under("qemu-aarch64")),
    "arm": Target("arm-linux-gnueabihf-gcc", ["-static", "-pthread"], under("qemu-arm")),
    "an521": Target("arm-none-eabi-gcc", AN521_FLAGS, on_an521, AN521 / "board.c",
                    [f"@{AN521 / 'wraps'}", *board_flags(2, 1 << 20, 1 << 14)]),
    "pthreads": Target("cc", ["-pthread"], natively, ROOT / "tests" / "runtime" / "pthread_board.c",
                       ["-O0", "-fsanitize=thread", *board_flags(3, 1 << 24, 0)]),
}


@dataclass(frozen=True)
class Program:
    sources: list[Path]
    arguments: Sequence[str] = ()
    stdin: bytes = b""


def find_program(name: str, scratch: Path) -> Program:
    folder = ROOT / "examples" / name
    if not folder.is_dir():
        return Program([Path(name).resolve() if name.endswith(".c") else ROOT / "tests" / "traps" / f"{name}.c"])
    arguments, maker = TINY[name].split(), folder / "input" / "make.c"
    if not maker.exists():
        return Program(sorted(folder.glob("*.c")), arguments)
    build_step(["cc", "-O1", maker, "-lm", "-o", scratch / "make"])
    return Program(sorted(folder.glob("*.c")), arguments, subprocess.check_output([scratch / "make", *arguments]))


@dataclass
class Bench:
    """Builds and runs programs for one target. They share one object of the runtime."""
    heddle: str
    target: Target
    scratch: Path
    expected: dict[str, Run] = field(default_factory=dict)

    def run(self, built: Path, program: Program) -> Run:
        environment = {"HEDDLE_THREADS": "3", "HEDDLE_STATS": "1", "TSAN_OPTIONS": "atexit_sleep_ms=0", **os.environ}
        done = subprocess.run(self.target.command(built, program.arguments), input=program.stdin, capture_output=True,
                              cwd=self.scratch, env=environment, timeout=300)
        if b"ThreadSanitizer" in done.stderr:
            raise Failure(done.stderr.decode(errors="replace"))
        return done

    def run_plain(self, name: str, program: Program) -> Run:
        if name not in self.expected:
            built = self.scratch / "plain"
            build_step([self.target.compiler, *FLAGS, *program.sources, *self.target.flags, "-lm", "-o", built])
            self.expected[name] = self.run(built, program)
        return self.expected[name]

    def build_parallel(self, strategy: str, program: Program) -> Path | None:
        """Returns nothing if the plan is empty."""
        out, runtime = self.scratch / "out", self.scratch / "heddle.o"
        shutil.rmtree(out, ignore_errors=True)
        board = ["--board", str(self.target.board)] if self.target.board else []
        messages = build_step(["env", f"HEDDLE_CC={self.target.compiler}", self.heddle, "parallelize", *program.sources,
                               *STRATEGIES[strategy][0], *board, "-o", out,
                               "--", *FLAGS, *self.target.flags, *self.target.parallel_flags])
        if "built without changes" in messages:
            raise Failure(messages)
        if "parsection" not in (out / "plan.parspec").read_text():
            return None
        if runtime.exists():
            shutil.copy(runtime, out)
        build_step(["make", "-C", out])
        shutil.copy(out / runtime.name, runtime)
        goals: list[str] = re.findall(r"^all: (\S+)", (out / "Makefile").read_text(), re.MULTILINE)
        return out / goals[0]

    def check(self, strategy: str, name: str) -> list[str]:
        """Returns the lines of statistics."""
        program = find_program(name, self.scratch)
        built = self.build_parallel(strategy, program)
        if not built:
            return []
        expected, got = self.run_plain(name, program), self.run(built, program)
        if got.returncode != expected.returncode:
            raise Failure(f"exit status {got.returncode}, not {expected.returncode}\n{got.stderr!r}")
        if got.stdout != expected.stdout:
            raise Failure("stdout differs")
        return re.findall(r"^heddle: .*", got.stderr.decode(errors="replace"), re.MULTILINE)


def ran_in_parallel(strategy: str, statistics: Sequence[str]) -> bool:
    return any(re.search(rf" {STRATEGIES[strategy][1]} parallel=[1-9]", line) for line in statistics)


def all_cases() -> list[str]:
    traps = {trap.stem for trap in (ROOT / "tests" / "traps").glob("*.c")}
    # QEMU 7.2 fails an assertion of its own when a forked child starts a thread.
    names = [*TINY, *sorted(traps - {"fork_after_loop"})]
    return [f"{strategy}:{name}" for name in names for strategy in STRATEGIES]


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("cases", nargs="*", metavar="STRATEGY:PROGRAM", help=f"STRATEGY: {', '.join(STRATEGIES)}")
    parser.add_argument("--examples", action="store_true", help="add a small example of each strategy (the default)")
    parser.add_argument("--all", action="store_true", help="the traps and more examples under every strategy")
    parser.add_argument("--heddle", default="build/bin/heddle")
    options = parser.parse_intermixed_args()
    if options.examples or not options.cases:
        options.cases = QUICK + options.cases
    return options


def main() -> int:
    options = read_options()
    failed = parallel = 0
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.heddle, TARGETS[options.target], Path(scratch))
        for case in all_cases() if options.all else options.cases:
            strategy, name = case.split(":")
            try:
                statistics = bench.check(strategy, name)
                parallel += ran_in_parallel(strategy, statistics)
                if not options.all:
                    print(*statistics, sep="\n")
                    if not ran_in_parallel(strategy, statistics):
                        raise Failure("nothing ran in parallel")
            except (Failure, subprocess.TimeoutExpired) as failure:
                print(f"FAILED {shlex.quote(case)}: {failure}", file=sys.stderr)
                failed += 1
    print(f"{parallel} ran in parallel, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
