"""Programs from Csmith, which try the front end, the analysis and the emitter on C that nobody would write."""
import re
import subprocess
from pathlib import Path
from random import Random

HEADERS = Path("/usr/include/csmith")
FLAGS = [f"-I{HEADERS}"]
# Some never end, and the others need a few milliseconds.
SECONDS = 0.05
MOST_BYTES = 7000
SMALL = ["--concise", "--no-hash-value-printf", "--max-array-dim", "2", "--max-array-len-per-dim", "6",
         "--max-struct-fields", "5"]


def preamble(text: str) -> str:
    """Csmith's header with only the arithmetic helpers that `text` calls. The rest would double the cost of a trial."""
    helpers = re.finditer(r"^STATIC \w+\s+FUNC_NAME\((\w+)\).*?^}\n", (HEADERS / "safe_math.h").read_text(),
                          re.MULTILINE | re.DOTALL)
    return "\n".join(["#define SAFE_MATH_H", "#define _MATH_H", '#include "csmith.h"', "#define FUNC_NAME(x) safe_##x",
                      *(helper[0] for helper in helpers if f"safe_{helper[1]}(" in text)])


def draw(dice: Random, folder: Path) -> str:
    """Most have no volatile objects and no jumps, since those keep a loop where it is. Csmith litters `folder`."""
    limits = {"funcs": dice.randint(2, 4), "block-depth": dice.randint(2, 4), "block-size": dice.randint(2, 4),
              "expr-complexity": dice.randint(2, 5)}
    chances = {"--no-volatiles": 0.9, "--no-jumps": 0.7, "--no-pointers": 0.15, "--inline-function": 0.2}
    options = [*(word for name, limit in limits.items() for word in (f"--max-{name}", str(limit))),
               *(option for option, chance in chances.items() if dice.random() < chance)]
    return subprocess.check_output(["csmith", "--seed", str(dice.getrandbits(31)), *SMALL, *options],
                                   cwd=folder, text=True)


def csmith_program(seed: int, folder: Path) -> dict[str, str]:
    """The first of the seed's programs that is not long, and has two loops besides those of `main`."""
    dice = Random(f"csmith {seed}")
    while True:
        text = draw(dice, folder)
        if len(text) <= MOST_BYTES and text.partition("int main")[0].count("for (") >= 2:
            return {"main.c": text.replace('#include "csmith.h"\n', preamble(text))}
