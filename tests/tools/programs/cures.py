"""Steps whose dependences heddle can remove. With `misses`, each is a look-alike that it must not take for one."""
from nest_builder import Index, Size, exactly
from programs.elements import ANY, BYTE, INTEGERS, MOST_M, MOST_N, REALS, UNSIGNED, WORD
from programs.kernel import M, Kernel, Local, below
from programs.memory import Array, Scalar


def elementwise(k: Kernel, misses: bool) -> None:
    out, at = k.array(), k.own_index()
    if not misses:
        k.assign(out.at(at), f"mix({out.at(at).load()}, {k.value()})" if k.chance(0.4) else "")
        return
    other = k.dice.choice([at + 1, at + k.dice.randint(2, MOST_N), at // 2, at % 5, k.i.mirrored(), exactly(3),
                           at + Index("m", 0, M + 1), at + Index("n", 0, Size(1, 0, 1))])
    written, read = (at, other) if k.chance(0.5) else (other, at)
    k.assign(out.at(written), f"({out.at(read).load()} + {k.value()})")


def strided(k: Kernel, misses: bool) -> None:
    """Several elements an iteration, which may reach into the next one's."""
    out, stride = k.array(), k.dice.randint(2, 4)
    k.assign(out.at(k.i * stride + k.dice.randrange(stride)))
    k.assign(out.at(k.i * stride), f"({out.at(k.i * stride + (stride if misses else stride - 1)).load()} + 1)")


def flat_rows(k: Kernel, misses: bool) -> None:
    out, width = k.array(), k.pick("3", "(m / 2)") if misses and k.chance(0.5) else "m"
    with k.count(M + 1, "m + 1" if misses and width == "m" else "m") as j:
        at = out.at(k.row_major(k.i, j, width))
        k.assign(at, f"({at.load()} * 3 + {k.value()})")


def row_table(k: Kernel, misses: bool) -> None:
    data, table = k.plain_array(k.dice.choice(ANY)), k.source.fresh("rows")
    step = k.pick("(at / 2) * m", "at * 2", "(at == 9 ? 1 : at) * m") if misses else k.pick("at * m", "at * 5")
    k.opening += [k.pick(f"{data.element.type} *{table}[{k.trips}];",
                         f"{data.element.type} **{table} = grab({k.trips} * sizeof *{table});"),
                  f"for (volatile int at = 0; at < {k.trips}; at++)",
                  f"  {table}[at] = {data.reserve((k.trips + 1) * MOST_M)} + {step};"]
    k.locals[table] = Local(f"{data.element.type} **")
    with k.count(M) as j:
        at = Scalar(f"{table}[{k.i}][{j}]", data.element)
        k.assign(at, f"({at.load()} * 5 + {k.value()})")


def chosen_pointer(k: Kernel, misses: bool) -> None:
    element, name = k.dice.choice(ANY), k.source.fresh("p")
    first, second = k.plain_array(element), k.plain_array(element)
    either = Array(name, element, first.stores + second.stores)
    other = f"{first.base} + 1" if misses else second.base
    k.say(f"{element.type} *{name} = {k.condition()} ? {first.base} : {other};")
    either.reserve(k.trips + 1)
    k.assign(either.at(k.i), f"({either.at(k.i).load()} + {k.value()})")


def temporary(k: Kernel, misses: bool) -> str:
    scalar = k.scalar(is_observed=k.chance(0.5))
    if not misses and k.chance(0.6):
        k.assign(scalar)
        return scalar.load()
    condition = k.condition()
    with k.inside(f"if ({condition})"):
        k.assign(scalar)
    if not misses or k.chance(0.4):
        with k.inside(f"else if ({k.condition()})" if misses else "else"):
            k.assign(scalar)
    return f"({condition} ? {scalar.load()} : 0u)" if k.chance(0.3) else scalar.load()


def last_writer(k: Kernel, misses: bool) -> None:
    """Some iterations write a place that is read after the loop."""
    target = k.array().at(k.dice.choice([k.i % 3, k.key()])) if misses else k.scalar()
    with k.inside(f"if ({k.condition()})"):
        k.assign(target)


def scratch(k: Kernel, misses: bool) -> str:
    work, size = k.array(is_observed=k.chance(0.3)), k.dice.choice([M, Size(constant=4), M + 1])
    flaw = k.pick("short", "late", "varying", "holes", "stale", "breaks") if misses else ""
    total = k.let(work.at(exactly(1)).load() if flaw == "stale" else "0")
    bound = {"short": k.pick(f"{size} - 1", "3"), "varying": f"(int)(({k.i}) % 3)"}.get(flaw, "")
    with k.count(size | Size(constant=3) if bound else size, bound, start=int(flaw == "late")) as j:
        if flaw in ("holes", "breaks"):
            k.say(f"if ({k.value(0)} % 4 == 0) {'continue' if flaw == 'holes' else 'break'};")
        k.assign(work.at(j))
    with k.count(size) as j:
        k.say(f"{total} = {total} * 31 + {work.at(k.dice.choice([j, j, j.mirrored(), j // 2])).load()};")
    if flaw == "varying" and k.chance(0.5):
        k.assign(work.at(exactly(2)))
    return total


def library_scratch(k: Kernel, misses: bool) -> str:
    """Scratch that the C library fills."""
    text = k.plain_array(BYTE, k.chance(0.3))
    base, size = text.reserve(16), k.pick("m", "4", f"({k.i}) % 8") if misses else "8"
    if k.chance(0.3):
        k.say(f'snprintf((char *){base}, 16, "%u", {k.value()} % 5000);')
        return f"mix(strlen((char *){base}), {base}[{3 if misses else 0}])"
    k.say(f"memset({base}, {k.value()} & 255, {size});" if k.chance(0.5)
          else f"memmove({base}, {k.plain_array(BYTE, False).reserve(k.trips + 8)} + ({k.i}), {size});")
    k.say(f"{text.at(below(f'{k.value(0)} % 8', 8))} += 3;")
    return f"mix({base}[1], {text.at(below(f'{k.value(0)} % 8', 8))})"


def struct_scratch(k: Kernel, misses: bool) -> str:
    """Whole structs, their members, bit-fields and unions."""
    members, keyword = k.dice.choice([("unsigned x, y;", "struct"), ("unsigned x : 11, y : 21;", "struct"),
                                      ("unsigned x; unsigned char y;", "union"),
                                      ("unsigned char x; unsigned y;", "union")])
    kind = k.record(members, keyword)
    one = k.plain_array(WORD, k.chance(0.4), kind).at(exactly(0) if k.chance(0.7) else k.i)
    many = k.plain_array(WORD, True, kind).at(k.i)
    if k.chance(0.3) and not misses:
        k.say(f"{one} = {k.pick(str(many), f'({kind}){{.{last_member(members)} = {k.value(0)}}}')};")
    elif not misses:
        k.say(f"{one}.y = {k.value()};")
    k.say(f"{one}.x = {k.value()};")
    if k.chance(0.5):
        k.say(f"memmove(&{many}, &{one}, sizeof {one});")
    return f"mix({one}.x, {one}.y)"


def last_member(members: str) -> str:
    """The widest, so that initializing it leaves no byte of a union unspecified."""
    return "x" if members.startswith("unsigned x;") else "y"


def bit_fields(k: Kernel, misses: bool) -> None:
    cells = k.plain_array(WORD, True, k.record("unsigned low : 5, middle : 11; signed high : 16;"))
    k.say(f"{cells.at(k.i)}.low {k.pick('=', '+=', '^=')} {k.value()};")
    k.say(f"{cells.at(k.i + 1 if misses else k.i)}.{k.pick('middle', 'high')} = {k.value()} & 1023;")
    if k.chance(0.3):
        k.say(f"{k.plain_array(WORD, True, cells.stores[0].type).at(exactly(0))}.middle += {k.value(0)};")


def bytes_of_words(k: Kernel, misses: bool) -> None:
    words = k.plain_array(WORD)
    k.assign(words.at(k.i), f"({words.at(k.i).load()} + {k.value()})")
    k.say(f"((unsigned char *){words.reserve(k.trips + 1)})[{k.i * 4 + (4 if misses else 3)}] ^= {k.value(0)};")


def allocation(k: Kernel, misses: bool) -> str:
    """Memory that lives for an iteration, or until the next."""
    name = k.source.fresh("p")
    k.say(f"unsigned *{name} = {k.pick('grab(2 * sizeof(unsigned))', 'calloc(2, sizeof(unsigned))')};",
          f"{name}[1] = {k.value()};")
    if not misses:
        result = k.let(f"{name}[1]")
        k.say(f"free({name});")
        return result
    previous = k.variable("unsigned *", "previous", "NULL")
    result = k.let(f"{previous} ? {previous}[1] : 0")
    k.say(f"free({previous});", f"{previous} = {name};")
    return result


def accumulator(k: Kernel) -> Scalar:
    if k.chance(0.7):
        return k.scalar(INTEGERS)
    return k.array(INTEGERS).at(k.key() if k.chance(0.4) else below(f"{k.value(0)} % 6", 6))


def reduction(k: Kernel, misses: bool) -> str | None:
    s = accumulator(k)
    e = k.value_for(s.element)
    sums = [f"{s} += {e};", f"{s} -= {e};", f"{s} = {s} + {e};", f"{s} = {e} + {s};", f"{s}++;", f"--{s};",
            f"{s} = {s} - {e} + 3;", f"{s} += {k.condition()} ? 1 : 2;"]
    others = [f"{s} ^= {e};", f"{s} |= {e} & 0x111;", f"{s} &= {e} | 0x7ee;", f"{s} = {s} && {e} != 3;",
              f"{s} = {s} || {e} == 3;", *[f"{s} *= {e} | 1;"] * (s.element in UNSIGNED and s.element != BYTE)]
    if not misses:
        k.say(*k.dice.choice([[k.pick(*sums)], [k.pick(*others)], k.dice.sample(sums, 2)]))
        return None
    k.say(k.pick(*sums))
    flaw = k.pick("", f"{s} = {e} - {s};", f"{s} = {s} / 2 + {e};", f"if ({k.condition()}) {s} = 0;", f"{s} ^= {e};",
                  f"if ({s} > 100) {s} = 100;", f"{s} = ({s} + {e}) % 1000;", f"{s} = (unsigned char)({s} + {e});",
                  f"{s} += {s} & 1;", f"{s} = !{s};", f"if ({s} & 1) {s} += 3;", f"{s} = (_Bool)({s} + {e});")
    if flaw:
        k.say(flaw)
    return None if flaw else s.load()


def real_sum(k: Kernel, misses: bool) -> None:
    """It keeps its order, as does an integer that takes real terms."""
    if misses:
        s = k.variable("int", "whole", "0")
        k.say(f"{s} += ({k.value()} & 255) / 7.0 - 9;")
        k.after.append(f"note({s});")
    else:
        k.say(f"{k.scalar(REALS)} {k.pick('+=', '+=', '-=', '*=')} {k.real()};")


def extreme(k: Kernel, misses: bool) -> None:
    """The values have ties, and both zeros and NaN if they are real."""
    best, x, order = k.scalar(), k.source.fresh("x"), k.pick("<", ">", "<=", ">=")
    value = k.let(k.value())
    kind = "long long" if misses and not best.element.is_real and k.chance(0.4) else best.element.type
    k.say(f"{kind} {x} = " + (f'{value} % 7 == 0 ? __builtin_nan("") : ({value} % 3) * ({value} & 8 ? 2.5 : -2.5);'
                              if best.element.is_real else f"(int)({value} % 7) * 100 - 300;"))
    if k.chance(0.4) and not misses:
        k.say(k.pick(f"{best} = {x} {order} {best} ? {x} : {best};", f"{best} = {best} {order} {x} ? {best} : {x};",
                     f"{best} = MAX({best}, {x});", f"{best} = MIN({x}, {best});",
                     f"if (!({best} {order} {x})) {best} = {x};"))
        return
    with k.inside(f"if ({x} {order} {best}{k.pick('', '', f' && {k.condition()}')})"):
        k.say(f"{best} = {x}{k.pick('', ' + 1', ' / 2') if misses else ''};")
        if k.chance(0.7):
            k.assign(k.scalar(INTEGERS), f"(unsigned)({k.i})")
        if misses:
            k.say(k.pick(f"{k.scalar(INTEGERS)}++;", f"{k.array(INTEGERS).at(k.i)} = 1;", ";"))


def induction(k: Kernel, misses: bool) -> str | None:
    out, step = k.plain_array(k.dice.choice(ANY)), k.pick("1", "1", "2", "3", "m")
    base, kind = out.reserve(max((k.trips + 1) * 2 * MOST_M, 256)), k.pick("int", "long", "unsigned", "pointer")
    if kind == "pointer":
        cursor = k.variable(f"{out.element.type} *", "cursor", base)
        place, position = f"*{cursor}", f"(unsigned)({cursor} - {base})"
    else:
        wraps = misses and k.chance(0.3)
        cursor = k.variable("unsigned char" if wraps else kind, "cursor", "240" if wraps else k.pick("0", "m"))
        place, position, step = f"{base}[{cursor}]", f"(unsigned){cursor}", "64" if wraps else step
    advance = f"{cursor} += {step};"
    if misses and step != "64":
        advance = k.pick(f"if ({k.condition()}) {advance}", f"{cursor} += ({k.i}) % 3;",
                         f"for (int q = 0; q < ({k.i}) % 2 + 1; q++) {cursor}++;")
    elif k.chance(0.2):
        advance = k.pick(f"if ({k.condition()}) {advance} else {advance}", f"for (int q = 0; q < m; q++) {cursor}++;")
    lines = [f"{place} = {k.value_for(out.element)};", advance]
    k.say(*k.dice.sample(lines, 2))
    if k.chance(0.5):
        k.after.append(f"note({position});")
    return position if k.chance(0.3) else None


def scatter(k: Kernel, misses: bool) -> str | None:
    out = k.array([*REALS, *ANY])
    for at in [k.i, k.i + 1][:k.dice.randint(1, 2)]:
        key, operator = k.key(at), k.pick("+", "+", "-", "*" if out.element.is_real else "^")
        target, value = out.at(k.dice.choice([key, key, key * 2 + 1])), k.value_for(out.element)
        k.say(k.pick(f"{target} {operator}= {value};", f"{target} = {target} {operator} {value};"))
    return out.at(k.any_index()).load() if misses else None


def indirect(k: Kernel, misses: bool) -> None:
    """Which iterations depend on each other is in index arrays, and those may change on the way."""
    out = k.array()
    if k.chance(0.4):
        total = k.let(k.value(0))
        with k.count(M, f"{k.key()} % 3" if k.chance(0.5) else "") as j:
            k.say(f"{total} += {out.at(k.key(k.i + j)).load()};")
        k.assign(out.at(k.i), total)
    else:
        read = k.dice.choice([k.key(k.i + 1), k.i])
        k.assign(out.at(k.key()), f"({out.at(read).load()} + {k.value(0)})")
    keys = [array for array in k.sources if array.element.name == "key"]
    if misses and keys:
        k.assign(k.dice.choice(keys).at(k.i + k.dice.randint(0, 2)), k.value(0))
