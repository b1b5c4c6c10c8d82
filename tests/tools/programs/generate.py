"""A whole program: a few kernels, and a `main` that calls each with several sizes and prints digests of the results."""
from collections.abc import Collection
from random import Random

from programs.driver import Driver
from programs.elements import add_library
from programs.kernel import Kernel
from programs.shapes import SUITED
from programs.source import Source

KERNELS = 2
ROUNDS = 3


def random_driver(source: Source, dice: Random, force: str) -> Driver:
    kernel = Kernel(source, dice)
    dice.choice(SUITED[force if dice.random() < 0.8 else dice.choice(list(SUITED))])(kernel)
    return Driver(kernel, ROUNDS)


def random_program(seed: int, force: str, parts: int, only: Collection[int] = ()) -> dict[str, str]:
    """The texts by file name. A kernel depends only on the seed and its number, so `only` can leave others out."""
    dice, source = Random(f"program {seed}"), Source()
    add_library(source)
    drivers = [random_driver(source, Random(f"kernel {seed}.{number}"), force) for number in only or range(KERNELS)]
    body = [line for driver in drivers for line in driver.setup()]
    if dice.random() < 0.15:
        source.function("void", "farewell", [], [*(line for driver in drivers for line in driver.last_look()),
                                                 'printf("at exit %08x\\n", digest);'])
        body.append("atexit(farewell);")
    if any("log_file" in source.reachable(driver.k.name) for driver in drivers):
        body.append('log_file = fopen("log.out", "w");')
    body += [line for turn in range(ROUNDS) for driver in drivers for line in driver.call(turn)]
    source.function("int", "main", ["int argc", "char **argv"], [*body, "return digest % 64;"])
    return source.files(dice, parts)


def random_input(seed: int) -> bytes:
    """Numbers, which may run out while the program still reads."""
    dice = Random(f"input {seed}")
    return "".join(str(dice.randrange(10 ** dice.randint(1, 4))) + dice.choice("  \n")
                   for _ in range(dice.choice([12, 40, 100, 400]))).encode()
