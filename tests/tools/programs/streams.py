"""Steps that keep iterations in order: state, input, output and ways out. `misses` picks the more awkward forms."""
from nest_builder import exactly
from programs.elements import BYTE, UNSIGNED, WORD
from programs.kernel import M, Kernel, below


def stateless(k: Kernel, misses: bool) -> str:
    return k.let(f"churn({k.value(2 if misses else 1)}, {k.value(0)})")


def running_state(k: Kernel, misses: bool) -> str | None:
    state = k.scalar()
    earlier = k.let(state.load()) if k.chance(0.4) else None
    k.assign(state, f"mix({state.load()}, {k.value()})" if k.chance(0.7) else k.value())
    return earlier or (state.load() if misses or k.chance(0.5) else None)


def history(k: Kernel, misses: bool) -> str:
    """A ring or a delay line. Later steps may read it, and so need a snapshot."""
    ring = k.array(is_observed=k.chance(0.5))
    if k.chance(0.5):
        k.assign(ring.at(k.i % 4))
    else:
        with k.count(M) as j:
            k.say(f"{ring.at(j)} = {ring.at(j + 1)};")
        k.assign(ring.at(below("m", 6)))
    if misses or k.chance(0.5):
        k.sources.append(ring)
    return ring.at(k.dice.choice([exactly(0), (k.i + 3) % 4])).load()


def feedback(k: Kernel, misses: bool) -> str | None:
    """A value from the end of the body that its start reads in the next iteration."""
    if not k.scalars:
        return running_state(k, misses)
    k.assign(k.dice.choice(k.scalars))
    return None


def hidden_state(k: Kernel, misses: bool) -> str:
    if misses:
        k.before.append("errno = 0;")
        k.after.append("note(errno == ERANGE);")
        return k.let(f'strtoul({k.condition()} ? "12" : "99999999999999999999999", NULL, 10)')
    return k.let(k.pick("rand()", "noise()"))


def reads(k: Kernel, misses: bool) -> str:
    form = k.pick("getchar", "scanf", "fread", "fgets")
    if form == "getchar":
        character = k.let("getchar()")
        if misses:
            k.say(f"if ({character} % 4 == 1) ungetc('7', stdin), getchar();")
        return character
    if form == "scanf":
        number = k.new_scalar(WORD, k.chance(0.5))
        found = k.let(f'scanf("%4u", &{number})')
        return f"({found} == 1 ? {number} : 0u)" if not misses else number.text
    buffer = k.plain_array(BYTE, k.chance(0.3)).reserve(8)
    got = k.let(f"fread({buffer}, 1, 6, stdin)" if form == "fread" else f"fgets((char *){buffer}, 6, stdin) != NULL")
    return f"mix({got}, {buffer}[3])" if misses else f"({got} ? {buffer}[0] + 0u : 0u)"


def writes(k: Kernel, misses: bool) -> None:
    stream, value = k.pick("stdout", "stdout", "log_file"), k.value()
    if k.chance(0.25):
        buffer = k.plain_array(k.dice.choice(UNSIGNED), False)
        k.assign(buffer.at(exactly(0)), value)
        k.say(f"fwrite({buffer.reserve(2)}, sizeof *{buffer.base}, {2 if misses else 1}, {stream});")
    else:
        k.say(k.pick(f'printf("%d: %u\\n", (int)({k.i}), {value});', f'fprintf({stream}, "%x ", {value});',
                     f"putc('a' + {value} % 26, {stream});", f'fputs({value} & 1 ? "odd " : "even ", {stream});'))
    if misses and k.chance(0.5):
        k.say(f"fflush({stream});")


def leaves(k: Kernel, misses: bool) -> None:
    condition = k.pick(f"{k.value(0)} % 11 == 0", f"{k.i} == m + 6", f"{k.i} > 4 && {k.value()} % 5 == 0")
    way = k.pick("break", "break", "return", "goto", *["continue"] * k.may_continue)
    with k.inside(f"if ({condition})"):
        if misses:
            k.assign(k.scalar())
        if way == "goto":
            label = k.source.fresh("out")
            k.after += ["note(1);", f"{label}:;"]
            k.say(f"goto {label};")
        else:
            k.say(f"return {k.value(0) if k.chance(0.5) else 'm'};" if way == "return" else f"{way};")


def skips(k: Kernel, misses: bool) -> None:
    """A jump that stays in the iteration."""
    if k.may_continue and not misses:
        k.say(f"if ({k.condition()}) continue;")
        return
    label = k.source.fresh("skip")
    k.say(f"if ({k.condition()}) goto {label};")
    k.assign(k.scalar() if k.chance(0.5) else k.array().at(k.i))
    k.say(f"{label}:;")


def dies(k: Kernel, misses: bool) -> None:
    why = k.scalar(UNSIGNED).load() if misses else k.value(0)
    k.say(f"if ((int)({k.i}) >= stop && {k.value(0)} % 3 != 0) " + k.pick(f"fail({why});", f"exit({why} % 50 + 1);"))
    if k.chance(0.2):
        k.say(f"assert({k.i} < {k.trips});")
