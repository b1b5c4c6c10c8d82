"""What the benchmarks share: building and timing the programs in examples/, and printing tables."""
import argparse
import os
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FLAGS = ["-O3", "-march=native", "-ffp-contract=off"]
FILE_BY_FILE = "file by file"  # The name of a rival that compiles each source alone, and then links.

Cell = float | str  # A figure, or why there is none.


@dataclass
class Settings:
    heddle: str
    runs: int
    threads: int


def case_of(folder: Path) -> dict[str, object]:
    return tomllib.loads((folder / "case.toml").read_text())


@dataclass
class Workload:
    folder: Path
    scratch: Path
    size: str = "large"  # A key of case.toml.

    def arguments(self) -> list[str]:
        return str(case_of(self.folder)[self.size]).split()

    def sources(self) -> list[str]:
        return sorted(str(source) for source in self.folder.glob("*.[cf]"))

    def inputs_in_c(self) -> list[str]:
        """The sources for a C compiler. A workload in Fortran goes through f2c."""
        sources = self.sources()
        if case_of(self.folder)["kind"] != "fortran":
            return sources
        subprocess.run(["f2c", f"-d{self.scratch}", *sources], check=True, capture_output=True)
        return [*(str(self.scratch / f"{Path(source).stem}.c") for source in sources), "-lf2c"]

    def make_input(self) -> None:
        maker = self.folder / "input" / "make.c"
        with (self.scratch / "stdin").open("wb") as stdin:
            if maker.exists():
                subprocess.run(["cc", "-O2", maker, "-lm", "-o", self.scratch / "make"], check=True)
                subprocess.run([self.scratch / "make", *self.arguments()], stdout=stdin, check=True)

    def build_command(self, compiler: Sequence[str], name: str) -> list[str]:
        inputs = self.sources() if compiler[1:2] == ["cc"] else self.inputs_in_c()  # `heddle cc` reads Fortran.
        return [*compiler, *FLAGS, *inputs, "-lm", "-o", str(self.scratch / name)]

    def builds(self, compiler: Sequence[str], name: str) -> bool:
        commands = [self.build_command(compiler, name)]
        if name == FILE_BY_FILE:
            objects = {source: str(self.scratch / f"{Path(source).stem}.o") for source in self.sources()}
            commands = [*([*compiler, *FLAGS, "-c", source, "-o", made] for source, made in objects.items()),
                        [objects.get(word, word) for word in commands[0]]]
        return all(subprocess.run(command).returncode == 0 for command in commands)

    def training_command(self) -> str:
        """For heddle's --run."""
        return f"{{}} {shlex.join(self.arguments())} < {shlex.quote(str(self.scratch / 'stdin'))}"

    def heddle(self, settings: Settings, command: str, *options: str | Path) -> str:
        """Runs one of heddle's commands on the sources, and returns what it prints."""
        return subprocess.check_output([settings.heddle, command, *self.sources(), *options, "--", *FLAGS], text=True,
                                       env={**os.environ, "HEDDLE_THREADS": str(settings.threads)})

    def run(self, name: str, threads: int, launcher: Sequence[str] = ()) -> tuple[float, bytes]:
        """The seconds that one run takes, and its output."""
        environment = {**os.environ, "HEDDLE_THREADS": str(threads), "OMP_NUM_THREADS": str(threads)}
        command = [*launcher, str(self.scratch / name), *self.arguments()]
        with (self.scratch / "stdin").open("rb") as stdin, (self.scratch / "stdout").open("wb") as stdout:
            start = time.perf_counter()
            # With a pipe to watch, the timeout needs no polling, which would blur the time.
            subprocess.run(command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, env=environment, check=True,
                           cwd=self.scratch, timeout=60)
            seconds = time.perf_counter() - start
        return seconds, (self.scratch / "stdout").read_bytes()


def speedups(workload: Workload, rivals: dict[str, list[str]], settings: Settings) -> dict[str, Cell]:
    workload.make_input()
    subprocess.run(workload.build_command(["cc"], "sequential"), check=True)
    _, expected = workload.run("sequential", 1)
    faults = {name: "no build" for name, compiler in rivals.items() if not workload.builds(compiler, name)}
    order = ["sequential", *rivals]
    seconds: dict[str, list[float]] = {name: [] for name in order}
    for _ in range(settings.runs):
        for name in [name for name in order if name not in faults]:
            try:
                taken, output = workload.run(name, settings.threads)
            except subprocess.SubprocessError as error:
                faults[name] = "too slow" if isinstance(error, subprocess.TimeoutExpired) else "failed"
                continue
            seconds[name].append(taken)
            if output != expected:
                faults[name] = "wrong"
        order.reverse()
    return {name: faults.get(name) or statistics.median(a / b for a, b in zip(seconds["sequential"], seconds[name]))
            for name in rivals}


@dataclass
class Footprint:
    """Of a command, with its children."""
    status: int
    seconds: float  # Of CPU time.
    megabytes: float
    output: str


def footprint(command: Sequence[str | Path], most_seconds: int = 3600) -> Footprint:
    """Runs the command, and ends it once it has had that much CPU time."""
    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds))

    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, preexec_fn=restrict)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        return Footprint(process.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def print_row(label: str, cells: Sequence[Cell], unit: str = "") -> None:
    shown = [cell if isinstance(cell, str) else f"{cell:.2f}{unit}" for cell in cells]
    print(f"| {label:<10} |", " | ".join(f"{text:>11}" for text in shown), "|", flush=True)


def print_table(folders: list[Path], measure: Callable[[Workload], dict[str, Cell]], unit: str,
                summaries: dict[str, Callable[[list[float]], float]]) -> list[dict[str, Cell]]:
    """A summary covers the cells of its column that hold a figure."""
    rows: list[dict[str, Cell]] = []
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(Workload(folder, Path(scratch))))
        if len(rows) == 1:
            print_row("workload", list(rows[0]))
            print_row("---", ["---:"] * len(rows[0]))
        print_row(folder.name, list(rows[-1].values()), unit)
    columns = [[cell for row in rows if isinstance(cell := row[name], float)] for name in rows[0]]
    for label, summarise in summaries.items():
        print_row(label, [summarise(column) if column else "" for column in columns], unit)
    return rows


def parse_options(parser: argparse.ArgumentParser,
                  kind: str | None = None) -> tuple[argparse.Namespace, Settings, list[Path]]:
    """Adds the common options. The workloads are those that the user names, or else all of `kind`."""
    known = {source.parent.name: source.parent for source in sorted(ROOT.glob("examples/*/*.[cf]"))
             if kind in (None, case_of(source.parent)["kind"])}
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("workloads", nargs="*", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--heddle", default=str(ROOT / "build" / "bin" / "heddle"))
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each build (default: 5)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(known):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if options.runs < 1 or options.threads < 1:
        parser.error("--runs and --threads need at least 1")
    return (options, Settings(options.heddle, options.runs, options.threads),
            [known[name] for name in options.workloads or known])
