"""The lit suite in cli/, install/ and lit/. The build directory's tests/run-lit starts it with the parameters below."""
import os
import shlex
import sys
from typing import Any

import lit.formats

config: Any = globals()["config"]
parameters: dict[str, str] = globals()["lit_config"].params
tests = os.path.dirname(__file__)

config.name = "heddle"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".test"]
config.excludes = ["Inputs", "fuzz", "runtime", "tools", "traps", "unit"]
config.test_source_root = tests
config.test_exec_root = parameters["output"]
config.environment["PATH"] += os.pathsep + parameters["llvm_tools"]
config.environment["LC_ALL"] = "C"
config.environment["HEDDLE_CACHE"] = os.path.dirname(parameters["heddle"]) + "/../cache"
config.substitutions += [
    ("%heddle", shlex.quote(parameters["heddle"])),
    ("%same", shlex.join([sys.executable, f"{tests}/tools/same_output.py", "--heddle", parameters["heddle"]])),
    ("%mpi", shlex.quote(f"{tests}/../scripts/mpi-run")),
    ("%build", shlex.quote(os.path.dirname(os.path.dirname(parameters["heddle"])))),
    ("%exits", shlex.quote(f"{tests}/tools/exits")),
    ("%python", shlex.quote(sys.executable)),
]
