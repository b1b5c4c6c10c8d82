"""Steps whose meaning depends on where their text stands, or that use the rarer parts of C."""
from programs.disguises import PINNED, WITHIN
from programs.elements import MOST_M, WORD
from programs.kernel import M, Kernel


def shadowed(k: Kernel, misses: bool) -> str:
    """A block declares a name again: that of a size, a global, a function or a type."""
    total, value = k.let(k.value()), k.let(k.value(0))
    name = k.pick("n", "m", "seed", "digest", "note", "size_t")
    k.say(k.pick(f"{{ unsigned {name} = {value}; {name} *= 3; {total} += {name}; }}",
                 f"for (int {name} = 0; {name} < 3; {name}++) {total} = {total} * 5 + {name};",
                 f"{{ enum {{ {name} = 9 }}; {total} += {name}; }}",
                 f"{{ typedef unsigned char {name}; {total} += ({name}){value}; }}"))
    if misses:
        k.say(f"{{ extern unsigned seed; {total} += seed++; }}" if k.chance(0.5)
              else f"{{ static unsigned calls; {total} += calls++; }}")
    return f"({total} + n + m)"


def own_spelling(k: Kernel, misses: bool) -> str:
    """Values that would change if the text moved, or if a variable became a pointer."""
    name = k.plain_array(WORD, False).reserve(7) if k.chance(0.6) else str(k.scalar())
    return k.let(k.pick(f"sizeof {name}", f"sizeof(__typeof__({name}))", f"sizeof *&{name}", "__LINE__",
                        "sizeof __func__", "__func__[1]",
                        f"_Generic(&{name}, unsigned **: 1, unsigned *: 2, default: 3)",
                        f"({{ unsigned once = {k.value(0)}; once * once; }})"))


def local_types(k: Kernel, misses: bool) -> str:
    """The kernel declares a type, a constant or an unusual variable, which only its own text can name."""
    name = k.source.fresh(PINNED)
    declaration, use = k.dice.choice([
        ("typedef unsigned short {0};", "({0}){1}"), ("enum {{ {0} = 77 }};", "{0} + {1}"),
        ("struct {0} {{ unsigned char low; }};", "(struct {0}){{{1}}}.low"),
        ("register unsigned {0} = m;", "{0} + {1}"),
        ("const struct {{ unsigned k[2]; }} {0} = {{{{n, m}}}};", "{0}.k[{1} & 1]"),
        ("static const char {0}[] = \"heddle\";", "{0}[{1} % sizeof {0}]"),
        ("unsigned (*{0})(unsigned, unsigned) = m & 1 ? mix : churn;", "{0}({1}, 3)"),
        ("#define {0} (m + 1)", "{0} * {1}")])
    k.opening.append(declaration.format(name))
    return k.let(use.format(name, k.value(0)))


def variable_length(k: Kernel, misses: bool) -> str:
    """A variable-length array in the body or above the loop, or rows of a variable length."""
    name, form = k.source.fresh(PINNED), k.pick("inside", "above", "rows")
    if form == "rows":
        data = k.plain_array(WORD).reserve((k.trips + 1) * (MOST_M + 1))
        k.before.append(f"unsigned (*{name})[m + 1] = (void *){data};")
        row, read = f"{name}[{k.i}]", f"{name}[{k.i + int(misses)}]"
    else:
        row = read = name
        (k.lines if form == "inside" else k.opening).extend(
            [f"unsigned {name}[m + 1];", f"memset({name}, 0, sizeof {name});"])
    with k.count(M + 1) as j:
        k.say(f"{row}[{j}] {'+=' if misses else '='} {k.value()};")
    return k.let(f"{read}[m] + sizeof {row}")


def rare_types(k: Kernel, misses: bool) -> str | None:
    """Accumulators whose arithmetic is not that of `int`."""
    kind = k.pick("_Bool", "signed char", "unsigned __int128", "long double", "double _Complex", "unsigned short")
    total = k.variable(kind, "total", k.pick("0", "1"))
    term = f"(int)({k.value()} % 5) - 2"
    k.say(k.pick(f"{total} += {term};", f"{total} -= {term};", f"{total} = {total} + ({term});", f"{total} = {term};"))
    k.after.append(f"note((int){total});")
    return f"(unsigned)(int){total}" if misses else None


def bordered(k: Kernel, misses: bool) -> None:
    """A stencil that tests for the ends of its row."""
    out, source = k.plain_array(WORD), k.plain_array(WORD, False)
    j, last = k.source.fresh("j"), k.pick("n", "m", "(n - m)")
    row = f"({(out if misses else source).reserve((k.trips + 1) * 32)} + ({k.i}) * 32)"
    reach = k.dice.randint(1, 3)
    left = k.pick(f"({j} >= {reach} ? {row}[{j} - {reach}] : 5u)", f"{row}[MAX({j} - {reach}, 0)]",
                  f"{row}[{j} == 0 ? {last} : {j} - 1]",
                  f"((unsigned)({j} - {reach}) < 9u ? {row}[{j} - {reach}] : 0u)")
    right = k.pick(f"({j} + {reach} < {last} ? {row}[{j} + {reach}] : 7u)", f"{row}[MIN({j} + {reach}, {last} - 1)]",
                   f"{row}[({j} + 1) % {last}]", f"({j} != {last} - 1 && {k.i} > 0 ? {row}[{j} + 1] : 1u)")
    with k.inside(f"for (int {j} = 0; {j} < {last}; {j}++)"):
        k.say(*[f"if ({j} < 1 || {j} > {last} - {reach}) continue; {WITHIN}"] * k.chance(0.2),
              f"{out.reserve(k.trips * 32)}[({k.i}) * 32 + {j}] = {left} * 3 + {right};")
