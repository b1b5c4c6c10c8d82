"""The kinds of random nest.

Values start small, and stay finite and free of overflow. An assignment cannot make the largest value much larger:
reals are averaged and integers are masked. A sum either adds sources, or adds at most one small term for each trip
of one loop.
"""
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from random import Random

from nest_builder import Array, Index, Nest, exactly

# ---- Expressions ----


def real(nest: Nest, value: float) -> str:
    return f"{value}{'f' if nest.element == 'float' else ''}"


def blend(nest: Nest, terms: Sequence[str]) -> str:
    """A value that depends on each of the terms, and on which is which."""
    if nest.chance(0.15):
        terms = [f"{'bend' if nest.is_real else 'scramble'}({terms[0]}, {terms[-1]})", *terms[1:]]
    if not nest.is_real:
        mixed = "".join(f"{term} {nest.dice.choice('+-^')} " for term in terms)
        return f"(({mixed}{nest.dice.randint(1, 99)}) & 1023)"
    weights = [round(nest.dice.uniform(0.6, 0.97) / len(terms), 3) for _ in terms]
    return "(" + "".join(f"{real(nest, weight)} * {term} {nest.dice.choice('++-')} "
                         for weight, term in zip(weights, terms)) + f"{real(nest, 0.1)})"


def small_product(nest: Nest, left: str, right: str) -> str:
    return f"{real(nest, 0.0007)} * {left} * {right}" if nest.is_real else f"({left} & 31) * ({right} & 15)"


def subscript(nest: Nest, counter: Index) -> Index:
    other = nest.dice.choice(nest.counters)
    shifted = counter + nest.dice.randint(-min(counter.low, 2), 2)
    odd = [counter.mirrored(), counter * 2 + nest.dice.randint(0, 1), counter // 2, counter % 3, counter + other]
    return nest.dice.choice([counter] * 16 + [shifted] * 10 + [exactly(nest.dice.randint(0, 2))] + odd)


def element(nest: Nest, array: Array) -> str:
    rank = len(array.extents)
    if len(nest.counters) < rank:
        return array.at(*[exactly(0)] * (rank - len(nest.counters)), *nest.counters)
    places = nest.dice.sample(range(len(nest.counters)), rank)
    if nest.chance(0.8):
        places.sort()
    return array.at(*(subscript(nest, nest.counters[place]) for place in places))


def affine_test(nest: Nest) -> str:
    one, other = nest.dice.choice(nest.counters), nest.counters[-1]
    return nest.dice.choice([f"{one} != {other + 1}", f"{one + other} < {nest.size()}", f"{(one + other) % 2} == 0",
                             f"{one} > 1 && {other + 2} < {nest.size()}", f"{one} == 0 || {other % 3} == 1"])


def fold(nest: Nest, target: str, value: str) -> None:
    order = nest.dice.choice("<>")
    forms = [f"{target} += {value};", f"if ({value} {order} {target}) {target} = {value};",
             f"{target} = {target} {order} {value} ? {target} : {value};"]
    nest.say(nest.dice.choice(forms + [f"{target} ^= {value};"] * (not nest.is_real)))

# ---- Nests of no particular shape ----


class Tangle:
    def __init__(self, nest: Nest, depth: int) -> None:
        self.nest = nest
        rank = min(depth, 2)
        self.sources = [nest.array(nest.dice.randint(1, rank), is_source=True)]
        self.targets = [*(nest.twins(rank) if nest.chance(0.3) else [nest.array(rank), nest.array(rank)]),
                        nest.array(3 if depth == 4 else 1)]
        self.carried = [nest.scalar("1", is_outer=True)] if nest.chance(0.15) else []

    def read(self, arrays: Sequence[Array]) -> str:
        return element(self.nest, self.nest.dice.choice(arrays))

    def value(self, scalars: Sequence[str]) -> str:
        written = [self.read(self.targets) for _ in range(self.nest.dice.choice([0, 1, 1, 2]))]
        return blend(self.nest, [self.read(self.sources), *written, *scalars[-1:]])

    def statement(self, scalars: Sequence[str]) -> None:
        nest, target = self.nest, self.read(self.targets)
        if self.carried and nest.chance(0.4):
            target, scalars = self.carried[0], self.carried * nest.chance(0.3)
        with ExitStack() as stack:
            if nest.chance(0.2):
                stack.enter_context(nest.block(f"if ({affine_test(nest)})"))
            if nest.chance(0.15):
                stack.enter_context(nest.block(f"if ({self.read(self.sources)} > {self.read(self.targets)})"))
            if nest.chance(0.3) and not scalars:
                fold(nest, target, self.read(self.sources))
            else:
                nest.say(f"{target} = {self.value([target] if nest.chance(0.4) and not scalars else scalars)};")

    def bounds(self) -> tuple[Index, Index]:
        nest = self.nest
        if not nest.counters or nest.chance(0.7):
            return nest.size(), exactly(nest.dice.choice([0, 0, 1, 2]))
        outer = nest.dice.choice(nest.counters)
        return nest.dice.choice([(outer, exactly(0)), (outer + 1, exactly(0)), (nest.size(), outer),
                                 (nest.size(), outer + 1), (outer + 4, outer), (outer // 2 + 1, exactly(0))])

    def loop(self, depth: int, scalars: Sequence[str] = (), total: str = "") -> None:
        nest = self.nest
        with nest.loop(*self.bounds(), margin=int(nest.chance(0.2)), step=nest.dice.choice([1] * 10 + [2, 3])):
            if nest.chance(0.25):
                scalars = [nest.scalar(self.value(scalars))]
            if total:
                nest.say(f"{total} += {self.read(self.sources)} * {self.read(self.sources)};")
            if depth == 1 or nest.chance(0.25):
                self.statement(scalars)
            if depth == 2 and nest.chance(0.3):
                total = nest.scalar("0")
                self.loop(1, scalars, total)
                self.statement([total])
            elif depth > 1:
                self.loop(depth - 1, scalars)
            if nest.chance(0.2):
                self.statement(scalars)


def tangle(depth: int) -> Callable[[Nest], None]:
    def write(nest: Nest) -> None:
        writer = Tangle(nest, depth)
        for each in [depth] + [nest.dice.randint(1, min(depth, 2))] * nest.chance(0.4):
            writer.loop(each)
    return write

# ---- Nests like those that people write ----


def sweep(nest: Nest, sizes: Sequence[Index], target: Array, origin: Array, points: int) -> None:
    margin = int(nest.chance(0.8))
    with ExitStack() as stack:
        here = [stack.enter_context(nest.loop(size, exactly(margin), margin)) for size in sizes]
        if not margin:
            tests = [f"{index} > 0 && {index + 1} < {size}" for index, size in zip(here, sizes)]
            stack.enter_context(nest.block(f"if ({' && '.join(tests)})"))
            here = [Index(index.text, 1, index.top + -1) for index in here]
        near = [origin.at(*(index + nest.dice.randint(-1, 1) for index in here)) for _ in range(points)]
        nest.say(f"{target.at(*here)} = {blend(nest, near) if points else origin.at(*here)};")


def stencil(rank: int) -> Callable[[Nest], None]:
    def write(nest: Nest) -> None:
        kind = nest.dice.choice(["in place", "in place", "there and back", "copied", "swapped"])
        sizes, points = [nest.size() for _ in range(rank)], nest.dice.randint(2, 5)
        old, new = [nest.array(rank)] * 2 if kind == "in place" else nest.twins(rank)
        with nest.loop(nest.m if nest.chance(0.5) and rank < 3 else exactly(nest.dice.randint(2, 9))):
            sweep(nest, sizes, new, old, points)
            if kind == "swapped":
                nest.say(f"__typeof__({old.name}) spare = {old.name};")
                nest.say(f"{old.name} = {new.name};")
                nest.say(f"{new.name} = spare;")
            elif kind != "in place":
                sweep(nest, sizes, old, new, 0 if kind == "copied" else points)
    return write


def either_way(nest: Nest, array: Array, row: Index, column: Index) -> str:
    return array.at(column, row) if nest.chance(0.3) else array.at(row, column)


def multiply(nest: Nest, target: Array, left: Array, right: Array) -> None:
    def term(i: Index, j: Index, k: Index) -> str:
        factors = either_way(nest, left, i, k), either_way(nest, right, k, j)
        return " * ".join(factors) if left.is_source and right.is_source else small_product(nest, *factors)

    if nest.chance(0.4):
        with nest.loop(nest.size()) as x, nest.loop(nest.size()) as y, nest.loop(nest.size()) as z:
            i, j, k = nest.dice.sample([x, y, z], 3)
            nest.say(f"{target.at(i, j)} += {term(i, j, k)};")
        return
    with nest.loop(nest.size()) as i, nest.loop(i + 1 if nest.chance(0.25) else nest.size()) as j:
        cell = target.at(i, j)
        total = nest.scalar("0") if nest.chance(0.5) else cell
        if total == cell:
            nest.say(f"{cell} = {nest.dice.choice(['0', blend(nest, [cell])])};")
        with nest.loop(nest.dice.choice([nest.n, nest.m, nest.m, i])) as k:
            nest.say(f"{total} += {term(i, j, k)};")
        if total != cell:
            nest.say(f"{cell} = {blend(nest, [total, cell])};")


def product(nest: Nest) -> None:
    left, right = (nest.array(2, is_source=True) for _ in range(2))
    if nest.chance(0.3):
        target, other = nest.twins(2)
        multiply(nest, target, nest.dice.choice([target, other]), nest.dice.choice([target, right]))
        return
    target = nest.array(2)
    multiply(nest, target, left, left if nest.chance(0.2) else right)
    if nest.chance(0.3):
        multiply(nest, nest.array(2), target, right)


def factorization(nest: Nest) -> None:
    a, n = nest.array(2), nest.n

    def update(target: str, i: Index, j: Index, k: Index) -> None:
        nest.say(f"{target} -= {small_product(nest, either_way(nest, a, i, k), either_way(nest, a, k, j))};")

    def divide(target: str, value: str, k: Index) -> None:
        pivot = a.at(k, k)
        nest.say(f"{target} = {value} / (1 + {f'{pivot} * {pivot}' if nest.is_real else f'({pivot} & 3)'});")

    if nest.chance(0.4):
        with nest.loop(n, down=0) as k:
            with nest.loop(n, k + 1) as i:
                divide(a.at(i, k), a.at(i, k), k)
            with nest.loop(n, k + 1) as i, nest.loop(nest.dice.choice([n, i + 1]), k + 1) as j:
                update(a.at(i, j), i, j, k)
        return
    with nest.loop(n, down=0) as i:
        for is_lower in [True] + [False] * nest.chance(0.6):
            with nest.loop(i if is_lower else n, exactly(0) if is_lower else i, down=0) as j:
                total = nest.scalar(a.at(i, j)) if nest.chance(0.4) else a.at(i, j)
                with nest.loop(j if is_lower else i) as k:
                    update(total, i, j, k)
                divide(a.at(i, j), total, j if is_lower else i)


def best_paths(nest: Nest) -> None:
    """Integer folds, over paths through a middle point or over the splits of an interval."""
    a, n, order = nest.array(2), nest.n, nest.dice.choice("<>")
    with ExitStack() as stack:
        if nest.chance(0.5):
            k, i, j = (stack.enter_context(nest.loop(n, down=0)) for _ in range(3))
            value = f"(({a.at(i, k)} + {a.at(k, j)}) & 1023)"
        else:
            i = stack.enter_context(nest.loop(n, down=1))
            j = stack.enter_context(nest.loop(n, i + 1, down=0))
            nest.say(f"{a.at(i, j)} = {blend(nest, [a.at(i, j), a.at(i + 1, j + -1)])};")
            k = stack.enter_context(nest.loop(j, i + 1))
            value = f"({a.at(i, k)} ^ {a.at(k + 1, j)})"
        nest.say(f"{a.at(i, j)} = {a.at(i, j)} {order} {value} ? {a.at(i, j)} : {value};")


def folds(nest: Nest) -> None:
    source = nest.array(2, is_source=True)
    with nest.loop(nest.n), nest.loop(nest.m):
        for _ in range(nest.dice.randint(1, 3)):
            target = nest.scalar("3", is_outer=True) if nest.chance(0.3) else element(nest, nest.array(1))
            fold(nest, target, element(nest, source))


def scratch_row(nest: Nest) -> None:
    a, source = nest.array(2), nest.array(2, is_source=True)
    row = nest.array(1, nest.dice.choice(["local", "local", "flat", "global"]))
    with nest.loop(nest.n) as i:
        with nest.loop(nest.m) as j:
            nest.say(f"{row.at(j)} = {blend(nest, [a.at(i, j)])};")
            if nest.chance(0.6):
                with nest.loop(nest.m) as k:
                    nest.say(f"{row.at(j)} += {small_product(nest, a.at(i, k), source.at(k, j))};")
        with nest.loop(nest.m, exactly(1)) as j:
            nest.say(f"{a.at(i, j)} = {blend(nest, [row.at(j), row.at(nest.dice.choice([j + -1, j.mirrored()]))])};")


def coupled(nest: Nest) -> None:
    a, b = nest.array(2), nest.array(2)
    with nest.loop(nest.n, exactly(1)) as i, nest.loop(nest.m, exactly(1)) as j:
        def skewed() -> Index:
            sums = [i * nest.dice.randint(1, 2) + j * nest.dice.randint(1, 2), i * 2, j * 2, i + j, i + j.mirrored()]
            return nest.dice.choice(sums) + nest.dice.randint(0, 4)
        nest.say(f"{a.at(skewed(), skewed())} = {blend(nest, [b.at(i, j)])};")
        nest.say(f"{b.at(i, j)} = {blend(nest, [a.at(skewed(), skewed())])};")


ANY = ["double", "double", "float", "int", "unsigned char"]
INTEGERS = ["int", "int", "unsigned char"]

# How each is written, the largest of its sizes, and its types. Nests take them in turn.
SHAPES: list[tuple[Callable[[Nest], None], int, list[str]]] = [
    (tangle(2), 150, ANY), (stencil(2), 101, ANY), (product, 149, ANY), (tangle(3), 70, ANY),
    (factorization, 139, ANY), (scratch_row, 83, ANY), (best_paths, 107, INTEGERS), (coupled, 75, ANY),
    (tangle(1), 150, ANY), (stencil(1), 150, ANY), (tangle(4), 21, ANY), (folds, 150, INTEGERS),
    (tangle(2), 150, ANY), (product, 77, ANY), (stencil(3), 37, ANY), (tangle(3), 45, ANY)]


def random_nest(seed: int, number: int) -> Nest:
    dice = Random(f"{seed}.{number}")
    write, largest, elements = SHAPES[number % len(SHAPES)]
    nest = Nest(f"nest{number}", dice, dice.choice(elements), largest)
    write(nest)
    return nest
