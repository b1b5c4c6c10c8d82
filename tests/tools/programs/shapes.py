"""The bodies of kernels. Each shape suits one strategy, and is also offered to the others."""
from collections.abc import Callable, Sequence
from functools import partial

from nest_builder import Index, Size, exactly
from programs import cures, oddities, pointers, streams
from programs.disguises import Step, disguised, in_callee
from programs.elements import ANY, MOST_N, WORD
from programs.kernel import M, N, Kernel, Local, below
from programs.loops import COUNTED, STREAMING, Header, counted, main_loop
from programs.memory import Array, Scalar
from programs.tangles import tangle

Pattern = Callable[[Kernel, bool], str | None]

CURES: list[Pattern] = [
    cures.elementwise, cures.elementwise, cures.strided, cures.flat_rows, cures.row_table, cures.chosen_pointer,
    cures.temporary, cures.temporary, cures.last_writer, cures.scratch, cures.scratch, cures.scratch,
    cures.library_scratch, cures.struct_scratch, cures.bit_fields, cures.bytes_of_words, cures.allocation,
    cures.reduction, cures.reduction, cures.reduction, cures.extreme, cures.extreme, cures.induction, cures.induction,
    streams.skips, *[tangle] * 5, pointers.laundered, pointers.laundered, pointers.walked, pointers.exchanged,
    pointers.remembered, pointers.called_back, oddities.shadowed, oddities.own_spelling, oddities.local_types,
    oddities.variable_length, oddities.rare_types, oddities.bordered, oddities.bordered]
ORDERED: list[Pattern] = [
    streams.running_state, streams.running_state, streams.history, streams.history, streams.feedback,
    streams.hidden_state, streams.reads, streams.reads, streams.writes, streams.writes, streams.writes, streams.leaves,
    streams.leaves, streams.dies, cures.real_sum, cures.scatter, pointers.grown, tangle]
INDIRECT: list[Pattern] = [cures.scatter, cures.indirect]


def write_steps(k: Kernel, patterns: Sequence[Pattern], calls: float) -> None:
    """At most one is a near miss, so that nothing else hides it. Every result is stored."""
    missing = k.dice.randrange(len(patterns)) if k.chance(0.45) else None
    results = []
    for place, pattern in enumerate(patterns):
        if result := disguised(k, partial(with_flag, pattern, place == missing), calls)(k):
            results.append(result if result in k.values else k.let(result))
    if results:
        k.assign(k.array([WORD]).at(k.i), f"({' + '.join(results)})")


def with_flag(pattern: Pattern, misses: bool, k: Kernel) -> str | None:
    return pattern(k, misses)


def loop_of(k: Kernel, patterns: list[Pattern], headers: list[Header], calls: float) -> None:
    k.dice.shuffle(patterns)
    with main_loop(k, headers):
        write_steps(k, patterns, calls)


def parallel_loop(k: Kernel) -> None:
    loop_of(k, k.dice.choices(CURES, k=k.dice.randint(1, 3)) + k.dice.choices(ORDERED, k=k.chance(0.1)), COUNTED, 0.3)


def pipeline(k: Kernel) -> None:
    patterns = k.dice.choices(ORDERED, k=k.dice.randint(1, 3)) + k.dice.choices(CURES, k=k.dice.randint(0, 2))
    loop_of(k, [*patterns, streams.stateless], STREAMING, 0.45)


def irregular_loop(k: Kernel) -> None:
    extras = k.dice.choices([*CURES, *INDIRECT * 4, *[cures.real_sum] * 4], k=k.chance(0.5))
    loop_of(k, [k.dice.choice(INDIRECT), *extras], COUNTED, 0.08)


def task(k: Kernel) -> str | None:
    loop_of(k, [k.dice.choice(ORDERED if k.chance(0.25) else CURES)], [counted], 0.1)
    return k.dice.choice(k.scalars[-1:]).load() if k.scalars and k.chance(0.4) else None


def tasks(k: Kernel) -> None:
    k.sharing = k.dice.choice([0, 0.05, 0.2])
    for _ in range(k.dice.randint(2, 3)):
        step: Step = in_callee(task) if k.chance(0.6) else task
        if (result := step(k)) and result not in k.values:
            k.let(result)
    k.say(*(f"note({value});" for value in k.values))


def recursion(k: Kernel) -> None:
    """Halves of a range, which may overlap or share a counter."""
    name, element = k.source.fresh("divide"), k.dice.choice(ANY)
    data, own, flaw = k.plain_array(element), Scalar("data[low]", element), k.pick("", "", "overlap", "counter")
    leaf = [f"{own} = {element.from_unsigned(f'churn({own.load()}, low)')};"] * k.chance(0.6)
    if flaw == "counter":
        leaf.append("seed += low;" if k.chance(0.5) else "note(low);")
    k.source.function("unsigned", name, [f"{element.type} *data", "int low", "int high"], [
        "if (high - low < 3) {", *(f"  {line}" for line in leaf), f"  return {own.load()};", "}",
        "int middle = (low + high) / 2;", f"unsigned left = {name}(data, low, middle);",
        f"unsigned right = {name}(data, middle{' - 1' * (flaw == 'overlap')}, high{' - 1' * (flaw == 'overlap')});",
        "return mix(left, right);"])
    k.say(f"note({name}({data.reserve(MOST_N + 1)}, 0, n));")


def grid(k: Kernel) -> Callable[[Index, Index], Scalar]:
    """An array of two dimensions, with room for any column up to n + 3."""
    element, columns = k.dice.choice(ANY), MOST_N + 4
    if k.chance(0.5):
        flat, width = k.array([element]), k.pick("(n + 4)", "(n + 4)", str(columns), "m")
        return lambda i, j: flat.at(below(f"({i}) * {width} + {j}", (i.top.at(MOST_N) + 1) * columns))
    name = k.source.fresh("row")
    rows = k.plain_array(element, True, k.source.share(name, f"typedef {element.type} {name}[{columns}];"))
    return lambda i, j: Scalar(f"{rows.at(i)}[{j}]", element)


def affine_nest(k: Kernel) -> None:
    """Two deep, with small offsets. An element may also be a scalar or come from a row."""
    grids, row, scalar = [grid(k) for _ in range(k.dice.randint(1, 2))], k.array(), k.scalar(is_observed=k.chance(0.6))

    def place(i: Index, j: Index) -> Scalar:
        if k.chance(0.3):
            return k.dice.choice([scalar, row.at(i), row.at(j), row.at(j + 1)])
        i, j = (j, i) if k.chance(0.1) else (i, j)
        return k.dice.choice(grids)(i + k.dice.choice([0, 1, 1, 2]), j + k.dice.choice([0, 1, 1, 2]))

    def statement(i: Index, j: Index) -> None:
        target, first, second = place(i, j), place(i, j), place(i, j)
        if k.chance(0.15):
            k.say(f"if ({k.pick(f'{i} > {j}', f'{j} != m', f'({i} + {j}) % 2', f'{first} > 0')})")
        if target.element.is_real:
            k.say(f"{target} {k.pick('=', '=', '+=')} {first} * 0.25 + {second} * 0.125;")
        else:
            k.assign(target, f"({first.load()} * 3 + {second.load()})")

    with k.count(N) as i:
        if k.chance(0.3):
            statement(i, exactly(0))
        for _ in range(k.dice.choice([1, 1, 2])):
            with k.count(N, k.pick("", "", "", str(i), "MIN(n, m + 9)")) as j:
                for _ in range(k.dice.choice([1, 1, 2])):
                    statement(i, j)


def time_steps(k: Kernel) -> None:
    """Sweeps over two buffers, which are swapped or copied back."""
    element = k.dice.choice(ANY)
    stores = k.plain_array(element).stores + k.plain_array(element).stores
    old, new = (Array(k.source.fresh("buffer"), element, stores) for _ in stores)
    for array, store in zip((old, new), stores):
        k.say(f"{element.type} *{array.base} = {k.path(store)};")
        k.locals[array.base] = Local(f"{element.type} *")
    with k.count(Size(constant=3) if k.chance(0.5) else M):
        with main_loop(k, [counted]):
            k.assign(new.at(k.i + 1), f"({old.at(k.i).load()} + {old.at(k.i + 2).load()} * 3)")
            write_steps(k, k.dice.choices(CURES, k=k.chance(0.5)) or [cures.elementwise], 0.2)
        if k.chance(0.5):
            k.say(f"{element.type} *spare = {old.base};", f"{old.base} = {k.pick(*[new.base] * 3, old.base)};",
                  f"{new.base} = spare;")
        else:
            with main_loop(k, [counted]):
                k.say(f"{old.at(k.i + 1)} = {new.at(k.i + k.dice.randint(0, 2))};")


Shape = Callable[[Kernel], None]

SUITED: dict[str, list[Shape]] = {
    "loop": [*[parallel_loop] * 6, time_steps], "pipeline": [pipeline], "tasks": [*[tasks] * 5, recursion],
    "affine": [*[affine_nest] * 4, time_steps], "irregular": [irregular_loop]}
