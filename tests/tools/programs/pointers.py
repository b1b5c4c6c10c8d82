"""Steps that reach their memory by a detour. With `misses`, it leads to what another iteration uses."""
from nest_builder import exactly
from programs.elements import MOST_M, WORD
from programs.kernel import M, Kernel


def laundered(k: Kernel, misses: bool) -> None:
    """A pointer passes through an integer, memory, a struct or a call."""
    out, p = k.plain_array(WORD), k.source.fresh("p")
    start = f"{out.reserve(k.trips + 2)} + ({k.i})"
    k.say(*k.dice.choice([
        [f"unsigned *{p} = (unsigned *)((size_t)({start}) + sizeof(unsigned)) - 1;"],
        [f"unsigned *{p}, *{p}_first = {start};", f"memcpy(&{p}, &{p}_first, sizeof {p});"],
        [f"struct view {p}_first = {{1, {start}}}, {p}_second = {p}_first;", f"unsigned *{p} = {p}_second.data;"],
        [f"unsigned *{p} = view_of({start}).data;"],
        [f"unsigned *{p} = 0, **{p}_place = &{p};", f"*{p}_place = {start};"],
        [f"union {{ unsigned *word; char *byte; }} {p}_both = {{{start}}};",
         f"unsigned *{p} = (unsigned *)({p}_both.byte + 4) - 1;"],
        [f"unsigned *{p} = ((unsigned *[]){{0, {start}}})[1];"],
        [f"unsigned *{p} = memmove({start}, {start}, 0);"],
        [f"unsigned *{p} = {start} + 1;", f"{p}--;"]]))
    k.say(f"*{p} = mix({p}[{int(misses)}], {k.value()});" if k.chance(0.5) else f"{p}[{int(misses)}] += {p}[0] | 1;")
    if k.chance(0.5):
        k.say(f"{out.at(k.i)} ^= {k.value(0)};")


def walked(k: Kernel, misses: bool) -> None:
    """A row is written through a moving pointer."""
    out, p = k.plain_array(WORD), k.source.fresh("p")
    row, value = f"{out.reserve((k.trips + 1) * MOST_M + 1)} + ({k.i}) * m", k.value()
    length = "(m + 1)" if misses else "m"
    k.say(k.pick(f"for (unsigned *{p} = {row}, *end = {p} + {length}; {p} < end; ) *{p}++ += {value};",
                 f"for (unsigned *{p} = {row} + {length}; {p} != {row}; ) *--{p} = {value};",
                 f"{{ unsigned *{p} = {row}; int left = {length}; while (left--) *{p}++ = {value}; }}",
                 f"{{ unsigned *{p} = {row} + {length}; for (int q = 1; q <= {length}; q++) {p}[-q] = {value}; }}"))


def exchanged(k: Kernel, misses: bool) -> None:
    """Two elements change places."""
    data, spare = k.array(), k.source.fresh("spare")
    first, second = (k.i, k.dice.choice([k.i.mirrored(), k.i + 1])) if misses else (k.i * 2, k.i * 2 + 1)
    k.say(f"{data.element.type} {spare} = {data.at(first)};", f"{data.at(first)} = {data.at(second)};",
          f"{data.at(second)} = {spare};")


def remembered(k: Kernel, misses: bool) -> str:
    """The address of scratch is kept in a global, and perhaps used before the scratch is filled again."""
    work, holder = k.plain_array(WORD, k.chance(0.3)), k.source.fresh("holder")
    k.source.variable(holder, f"unsigned *{holder}")
    base, is_set_first = work.reserve(MOST_M + 1), k.chance(0.5)
    k.before += [f"{holder} = {base};"] * (is_set_first or misses)
    earlier = k.let(f"{holder}[0]" if misses else "0")
    k.say(*[f"{holder} = {base};"] * (not is_set_first))
    with k.count(M + 1) as j:
        k.say(f"{k.pick(holder, base)}[{j}] = {k.value()};")
    return f"mix({earlier} + {holder}[m], {work.at(exactly(0))})"


def grown(k: Kernel, misses: bool) -> str:
    """A buffer that `realloc` moves, or a list that gets longer."""
    if k.chance(0.5):
        buffer = k.variable("unsigned *", "buffer", "calloc(1, sizeof(unsigned))")
        k.say(f"{buffer} = realloc({buffer}, (({k.i}) % 5 * 40 + 2) * sizeof(unsigned));",
              f"{buffer}[1] = {k.value()};", f"{buffer}[0] {'+=' if misses else '='} {buffer}[1];")
        return f"{buffer}[0]"
    k.source.share("link", "struct link { struct link *next; unsigned value; };")
    head, new = k.variable("struct link *", "head", "NULL"), k.source.fresh("p")
    k.say(f"struct link *{new} = grab(sizeof *{new});", f"*{new} = (struct link){{{head}, {k.value()}}};",
          f"{head} = {new};")
    k.after.append(f"for (; {head}; {head} = {head}->next) note({head}->value);")
    return f"({new}->next ? {new}->next->value++ : 0u)" if misses else f"{new}->value"


def called_back(k: Kernel, misses: bool) -> str:
    """`qsort` calls a function of the program, which may count its calls."""
    order, work = k.source.fresh("order"), k.plain_array(WORD, k.chance(0.3))
    k.source.function("int", order, ["const void *a", "const void *b"], [
        *["seed++;"] * misses, "unsigned x = *(const unsigned *)a, y = *(const unsigned *)b;",
        "return (x > y) - (x < y);"])
    k.say(*(f"{work.at(exactly(at))} = {k.value()};" for at in range(3)),
          f"qsort({work.base}, 3, sizeof(unsigned), {order});")
    return work.at(exactly(1)).load()
