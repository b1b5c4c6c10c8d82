"""Builds one random program with and without heddle, as its seed says, and compares what the two do."""
import os
import re
import resource
import shlex
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from random import Random

from same_output import LIBRARIES, STATISTICS, Failure

FORCES = ["loop", "pipeline", "tasks", "affine", "irregular"]
PREBUILT_CC = Path(__file__).resolve().with_name("prebuilt-cc")
# CPU time, which a loaded machine does not stretch. Only a deadlock has to wait for the clock.
RUN_SECONDS = 20
BUILD_SECONDS = 60
CLOCK_SECONDS = 300
FILE_BYTES = 64 << 20


class Endless(Failure):
    """A command used up its CPU time."""


@dataclass
class Recipe:
    """How a program is built and run."""
    force: str
    options: list[str]
    flags: list[str]
    threads: list[int]
    parts: int
    is_file_by_file: bool
    is_input_piped: bool

    @staticmethod
    def of(seed: int) -> "Recipe":
        dice, force = Random(f"recipe {seed}"), FORCES[seed % len(FORCES)]
        options = [f"--heddle-force={force}"]
        if force == "pipeline":
            options.append(f"--heddle-mapping={dice.choice(['dealt', 'staged'])}")
        parts = dice.choice([*[1] * 13, 2, 2, 3])
        return Recipe(force, options, [dice.choice([*["-O0"] * 7, "-O2"]), "-ffp-contract=off", "-w"],
                      [dice.choice([2, 2, 3, 4]), dice.choice([1, 2, 3, 5, 8])], parts,
                      is_file_by_file=parts > 1 and dice.random() < 0.5, is_input_piped=dice.random() < 0.25)


@dataclass
class Behaviour:
    status: int
    stdout: bytes
    stderr: bytes
    files: dict[str, bytes]


def c_compiler() -> list[str]:
    return shlex.split(os.environ.get("HEDDLE_CC", "cc"))


def set_limits(seconds: float) -> None:
    """The timer is exact, but only the resource limits pass to child processes."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    for kind, most in [(resource.RLIMIT_CPU, BUILD_SECONDS), (resource.RLIMIT_FSIZE, FILE_BYTES),
                       (resource.RLIMIT_CORE, 0)]:
        resource.setrlimit(kind, (most, most))


def take(path: Path) -> bytes:
    contents = path.read_bytes()
    path.unlink()
    return contents


@dataclass
class Trial:
    """The sources are in `folder`, with stdin in `input`. `commands` records how to repeat the trial there."""
    heddle: Path
    folder: Path
    recipe: Recipe
    commands: list[str] = field(default_factory=list)

    def execute(self, command: str, seconds: float) -> Behaviour:
        """Runs a shell command that ends by replacing the shell, so that the timer is the program's."""
        self.commands.append(f"({command})")
        with open(self.folder / "stdout", "wb") as stdout, open(self.folder / "stderr", "wb") as stderr:
            process = subprocess.Popen(["bash", "-c", command], cwd=self.folder, stdin=subprocess.DEVNULL,
                                       stdout=stdout, stderr=stderr, process_group=0,
                                       preexec_fn=partial(set_limits, seconds))
        try:
            status = process.wait(CLOCK_SECONDS)
        except subprocess.TimeoutExpired:
            raise Failure(f"hang: {command}") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if status == -signal.SIGPROF:
            raise Endless(f"over {seconds} s of CPU time: {command}")
        return Behaviour(status, take(self.folder / "stdout"), take(self.folder / "stderr"),
                         {path.name: take(path) for path in self.folder.glob("*.out")})

    def compile(self, words: Sequence[str]) -> None:
        done = self.execute(f"exec {shlex.join(words)}", BUILD_SECONDS)
        if done.status != 0 or b"built without changes" in done.stderr:
            raise Failure(done.stderr.decode(errors="replace").strip() or f"status {done.status}: {shlex.join(words)}")

    def build(self, compiler: Sequence[str], output: str, is_file_by_file: bool) -> None:
        inputs = sorted(path.name for path in self.folder.glob("*.c"))
        if is_file_by_file:
            for source in inputs:
                self.compile([*compiler, *self.recipe.flags, "-c", source])
            inputs = [source.removesuffix(".c") + ".o" for source in inputs]
        self.compile([*compiler, *self.recipe.flags, *inputs, *LIBRARIES, "-o", output])

    def run(self, program: str, seconds: float, settings: str = "") -> Behaviour:
        """Bash sends a short here-string through a pipe."""
        stdin = '<<< "$(< input)"' if self.recipe.is_input_piped else "< input"
        return self.execute(f"{settings}exec ./{program} {stdin}", seconds)

    def run_sequential(self, seconds: float) -> Behaviour:
        self.build(c_compiler(), "sequential", False)
        expected = self.run("sequential", seconds)
        if expected.status < 0 or expected.stderr:
            raise Failure("the sequential program is at fault: "
                          f"{expected.stderr.decode(errors='replace') or expected.status}")
        return expected

    def run_parallel(self, threads: int, expected: Behaviour) -> list[bytes]:
        """Returns the lines of statistics."""
        got = self.run("parallel", RUN_SECONDS, f"HEDDLE_STATS=1 HEDDLE_THREADS={threads} ")
        statistics: list[bytes] = STATISTICS.findall(got.stderr)
        got.stderr = re.sub(STATISTICS.pattern + b"\n", b"", got.stderr)
        if wrong := [part.name for part in fields(got) if getattr(got, part.name) != getattr(expected, part.name)]:
            raise Failure(f"wrong {', '.join(wrong)} on {threads} threads, with exit status {got.status}\n"
                          f"{got.stderr.decode(errors='replace')}".strip())
        return statistics

    def compare(self, expected: Behaviour) -> bool:
        """Returns whether any region ran in parallel."""
        compiler = [*[str(PREBUILT_CC)] * (not self.recipe.is_file_by_file), *c_compiler()]
        self.build(["env", f"HEDDLE_CC={shlex.join(compiler)}", str(self.heddle), "cc", *self.recipe.options],
                   "parallel", self.recipe.is_file_by_file)
        statistics = [line for threads in self.recipe.threads for line in self.run_parallel(threads, expected)]
        return any(b" parallel=0" not in line for line in statistics)
