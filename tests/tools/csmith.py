"""Programs from Csmith, which try the front end, the analysis and the emitter on C that nobody would write."""
import subprocess
from pathlib import Path
from random import Random

FLAGS = ["-I/usr/include/csmith"]
# Some never end, and the others need a few milliseconds.
SECONDS = 0.1
SMALL = ["--concise", "--no-hash-value-printf", "--max-array-dim", "2", "--max-array-len-per-dim", "6",
         "--max-struct-fields", "5"]
# Makes Csmith's arithmetic helpers inline. Otherwise GCC spends half of a build at -O0 on those that nothing calls.
INCLUDES = """#define SAFE_MATH_H
#include "csmith.h"
#undef SAFE_MATH_H
#undef STATIC
#define STATIC static inline
#define FUNC_NAME(x) (safe_##x)
#include "safe_math.h"
"""


def csmith_program(seed: int, folder: Path) -> dict[str, str]:
    """Most have no volatile objects and no jumps, since those keep a loop where it is. Csmith litters `folder`."""
    dice = Random(f"csmith {seed}")
    limits = {"funcs": dice.randint(2, 4), "block-depth": dice.randint(2, 4), "block-size": dice.randint(2, 4),
              "expr-complexity": dice.randint(2, 5)}
    chances = {"--no-volatiles": 0.9, "--no-jumps": 0.7, "--no-pointers": 0.15, "--inline-function": 0.2}
    options = [*(word for name, limit in limits.items() for word in (f"--max-{name}", str(limit))),
               *(option for option, chance in chances.items() if dice.random() < chance)]
    text = subprocess.check_output(["csmith", "--seed", str(seed), *SMALL, *options], cwd=folder, text=True)
    return {"main.c": text.replace('#include "csmith.h"\n', INCLUDES)}
