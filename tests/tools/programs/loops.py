"""The ways to write a main loop. Each sets `kernel.i`, and runs no more often than that has values."""
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from nest_builder import Index
from programs.elements import KEY, MOST_N
from programs.kernel import M, N, Kernel, Local
from programs.memory import Home

Header = Callable[[Kernel, str], AbstractContextManager[None]]


@contextmanager
def counted(k: Kernel, i: str) -> Iterator[None]:
    kind = k.pick("int", "int", "int", "int", "long", "unsigned", "size_t", "short", "unsigned char")
    forms = [*[f"= 0; {i} < n; {i}++"] * 5, f"= 0; {i} != n; ++{i}", f"= 1; {i} < n; {i} += 2", f"= m; n > {i}; {i}++",
             f"= n; {i}-- > 0;", f"= 0; {i} + 2 < n; {i} = {i} + 3"]
    if kind in ("int", "long", "short"):
        forms += [f"= n - 1; {i} >= 0; {i}--", f"= 0; {i} <= n - 1; {i}++", f"= n - 1; {i} > m; {i} -= 2"]
    k.locals[i] = Local(kind)
    outlives = k.chance(0.25)
    if outlives:
        k.before.append(f"{kind} {i} = 0;")
        k.after.append(f"note({i});")
    with k.inside(f"for ({'' if outlives else kind + ' '}{i} {k.pick(*forms)})"):
        yield


@contextmanager
def stepped_by_hand(k: Kernel, i: str) -> Iterator[None]:
    k.before.append(f"int {i} = 0;")
    k.may_continue = False
    with k.inside(f"while ({i} < n)") if k.chance(0.7) else k.inside("if (n > 0) do", f" while ({i} < n);"):
        yield
        k.say(f"{i}++;")


@contextmanager
def far_counter(k: Kernel, i: str) -> Iterator[None]:
    """The counter is negative, or near the end of its type, or wraps."""
    far = k.source.fresh("far")
    kind, start = k.dice.choice([("int", "-7"), ("int", f"2147483647 - {MOST_N}"), ("unsigned", "4294967290u"),
                                 ("unsigned char", "250"), ("long long", "4294967290ll"), ("signed char", "-128"),
                                 ("size_t", "(size_t)-9")])
    test, end = k.pick("<", "!="), f"({kind})({start} + n)"
    with k.inside(k.pick(f"for ({kind} {far} = {start}; {far} {test} {end}; {far}++)",
                         f"for ({kind} {far} = {end}; {start} {test} {far}--; )" if kind == "long long" else
                         f"for ({kind} {far} = {start}; {end} != {far}; {far} += 1)")):
        k.say(f"int {i} = (unsigned char)({far} - ({start}));")
        yield


@contextmanager
def two_counters(k: Kernel, i: str) -> Iterator[None]:
    other = k.variable("int", "other", "0")
    k.after.append(f"note({other});")
    k.before.append(f"int {i};")
    test = k.pick(f"{i} < {other}", f"{other} > 0", f"{i} < n", f"{i} < n && {other} > m")
    with k.inside(f"for ({i} = 0, {other} = n; {test}; {i}++, {other} -= {k.pick('1', '2')})"):
        k.values.append(f"(unsigned){other}")
        yield


@contextmanager
def bound_in_memory(k: Kernel, i: str) -> Iterator[None]:
    """The body may lower it."""
    bound = k.new_scalar(KEY, False, [Home.GLOBAL, Home.MEMBER, Home.LOCAL, Home.STATIC, Home.ALLOCATED])
    k.before.append(f"{bound} = n;")
    with k.inside(f"for (int {i} = 0; {i} < {bound}; {i}++)"):
        if k.chance(0.3):
            k.say(f"if ({k.condition()}) {bound}--;")
        yield


@contextmanager
def over_pointers(k: Kernel, i: str) -> Iterator[None]:
    base, p = k.plain_array(KEY, False).reserve(MOST_N), k.source.fresh("p")
    with k.inside(f"for (const int *{p} = {base}; {p} {k.pick('<', '!=')} {base} + n; {p}++)"):
        k.say(f"int {i} = {p} - {base};")
        k.let(f"*{p}")
        yield


@contextmanager
def over_list(k: Kernel, i: str) -> Iterator[None]:
    nodes, p = k.source.fresh("nodes"), k.source.fresh("p")
    k.source.share("node", "struct node { struct node *next; int number; };")
    k.before += [f"struct node {nodes}[{MOST_N}];", "for (volatile int at = 0; at < n; at++)",
                 f"  {nodes}[at] = (struct node){{at + 1 < n ? &{nodes}[at + 1] : NULL, at}};"]
    with k.inside(f"for (struct node *{p} = n ? {nodes} : NULL; {p}; {p} = {p}->next)"):
        k.say(f"int {i} = {p}->number;")
        yield


@contextmanager
def over_input(k: Kernel, i: str) -> Iterator[None]:
    item = k.variable("unsigned", "item", "0")
    test = k.pick(f"({item} = getchar()) != (unsigned)EOF", f'scanf("%4u", &{item}) == 1',
                  f"fread(&{item}, 1, sizeof {item}, stdin) == sizeof {item}")
    if k.chance(0.5):
        k.after.append(f"note({item});")
    with k.inside(f"for (int {i} = 0; {i} < n && {test}; {i}++)"):
        k.values.append(item)
        yield


@contextmanager
def perfect_nest(k: Kernel, i: str) -> Iterator[None]:
    with k.inside(f"for (int {i} = 0; {i} < n; {i}++)"), k.count(M) as j:
        k.i = k.row_major(k.i, j)
        yield


COUNTED: list[Header] = [*[counted] * 9, stepped_by_hand, far_counter, two_counters, bound_in_memory, over_pointers,
                         perfect_nest]
STREAMING: list[Header] = [*COUNTED, over_list, over_input, over_input, over_input]


@contextmanager
def main_loop(k: Kernel, headers: list[Header]) -> Iterator[None]:
    """Afterwards, what the loop wrote is there for later ones to read."""
    i, outer = k.source.fresh("i"), (k.i, k.before, k.after, k.may_continue)
    k.locals[i] = Local("int")
    k.i, k.before, k.after, k.may_continue = Index(i, 0, N), [], [], True
    with k.aside() as lines, k.dice.choice(headers)(k, i):
        yield
    k.say(*k.before, *lines, *k.after)
    del k.locals[i]
    k.i, k.before, k.after, k.may_continue = outer
