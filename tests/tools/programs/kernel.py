"""A function under construction: its memory, the names in scope, and expressions over them.

Expressions have no side effects, so their order of evaluation never matters. All memory is initialized.
"""
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from nest_builder import Index, Size, exactly
from programs.elements import ANY, DOUBLE, KEY, MOST_M, MOST_N, RANK, Element
from programs.memory import Array, Home, Scalar, Storage
from programs.source import Source, block

ARRAY_HOMES = [*Home, Home.GLOBAL, Home.GLOBAL, Home.PARAMETER, Home.PARAMETER]
SCALAR_HOMES = [*Home, Home.GLOBAL, Home.GLOBAL, *[Home.LOCAL] * 7]
N, M = Size(n=1), Size(m=1)


@dataclass(frozen=True)
class Local:
    """A name that a callee would have to be given. It gets the address of one that may be assigned."""
    type: str
    is_assigned: bool = False


def below(text: str, top: int) -> Index:
    return Index(text, 0, Size(constant=top))


class Kernel:
    """Its parameters are the sizes n and m, and `stop`, the iteration from which it may end the program."""

    def __init__(self, source: Source, dice: Random) -> None:
        self.source, self.dice = source, dice
        self.name, self.context = source.fresh("kernel"), source.fresh("context")
        self.owner = self.context + dice.choice(["->", "->", "."])
        self.locals = {name: Local("int") for name in ("n", "m", "stop")}
        if self.owner.endswith("->"):
            self.locals[self.context] = Local(f"struct {self.context} *")
        self.stores: list[Storage] = []
        self.sources: list[Array] = []
        self.arrays: list[Array] = []
        self.scalars: list[Scalar] = []
        self.values: list[str] = []
        self.counters: list[Index] = []
        self.lines: list[str] = []
        # Statements for the start of the function, and for either side of the current main loop.
        self.opening: list[str] = []
        self.before: list[str] = []
        self.after: list[str] = []
        # A different number in each iteration of the main loop.
        self.i = exactly(0)
        self.may_continue = True
        # The chance that one step uses memory that another one writes.
        self.sharing = dice.choice([0, 0, 0.03, 0.12])

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def pick(self, *texts: str) -> str:
        return self.dice.choice(texts)

    def say(self, *lines: str) -> None:
        self.lines += lines

    @property
    def trips(self) -> int:
        return self.i.top.at(MOST_N)

    @contextmanager
    def aside(self) -> Iterator[list[str]]:
        """Collects what is said in a scope of its own."""
        outer = self.lines, list(self.values), list(self.counters)
        self.lines = []
        yield self.lines
        self.lines, self.values, self.counters = outer

    @contextmanager
    def inside(self, head: str, tail: str = "") -> Iterator[None]:
        with self.aside() as lines:
            yield
        self.say(*block(head, lines, tail))

    @contextmanager
    def count(self, top: Size, bound: str = "", start: int = 0) -> Iterator[Index]:
        """An inner loop up to `top`, or to a `bound` that is no greater."""
        j, bound = self.source.fresh("j"), bound or str(top)
        head = (f"for (int {j} = {bound} - 1; {j} >= {start}; {j}--)" if self.chance(0.15)
                else f"for (int {j} = {start}; {j} < {bound}; {j}++)")
        self.locals[j] = Local("int")
        with self.inside(head):
            self.counters.append(Index(j, start, top))
            yield self.counters[-1]
        del self.locals[j]

    # Memory.

    def store(self, element: Element, home: Home, length: int | None, is_observed: bool, item: str = "") -> Storage:
        stem = "s" if length is None else "a"
        store = Storage(self.source.fresh(stem), item or element.type, element, home, length, is_observed,
                        is_restrict=home == Home.PARAMETER and self.chance(0.15))
        self.stores.append(store)
        if home.is_in_kernel or home == Home.PARAMETER:
            is_value = length is None and not store.is_pointer
            self.locals[store.name] = Local(store.type if is_value else f"{store.type} *", is_value)
        return store

    def path(self, store: Storage) -> str:
        return (self.owner if store.home in (Home.MEMBER, Home.MEMBER_POINTER) else "") + store.name

    def plain_array(self, element: Element, is_observed: bool = True, item: str = "") -> Array:
        """Its base points at items of the type `item`, or else at elements."""
        store = self.store(element, self.dice.choice(ARRAY_HOMES), 1, is_observed, item)
        return Array(self.path(store), element, [store])

    def record(self, members: str, keyword: str = "struct") -> str:
        name = self.source.fresh("record")
        return self.source.share(name, f"typedef {keyword} {{ {members} }} {name};")

    def new_array(self, element: Element, is_observed: bool) -> Array:
        if element != RANK and self.chance(0.15):
            array = self.plain_array(element, is_observed, self.record(f"{element.type} x, y[2];"))
            array.form += self.pick(".x", ".y[0]", ".y[1]")
            return array
        array = self.plain_array(element, is_observed)
        if self.chance(0.12):
            array.form = self.pick("(*({base} + ({index})))", "({base} + 1)[(int)({index}) - 1]")
        return array

    def array(self, elements: Sequence[Element] = ANY, is_observed: bool = True) -> Array:
        """One to write."""
        known = [array for array in self.arrays + self.sources if array.element in elements]
        if known and self.chance(self.sharing):
            return self.dice.choice(known)
        self.arrays.append(self.new_array(self.dice.choice(elements), is_observed))
        return self.arrays[-1]

    def source_array(self, elements: Sequence[Element] = ANY) -> Array:
        pool = self.arrays if self.chance(self.sharing) else self.sources
        known = [array for array in pool if array.element in elements]
        if known and self.chance(0.9):
            return self.dice.choice(known)
        self.sources.append(self.new_array(self.dice.choice(elements), False))
        return self.sources[-1]

    def new_scalar(self, element: Element, is_observed: bool = True, homes: Sequence[Home] = SCALAR_HOMES) -> Scalar:
        store = self.store(element, self.dice.choice(homes), None, is_observed)
        return Scalar(f"(*{self.path(store)})" if store.is_pointer else self.path(store), element)

    def scalar(self, elements: Sequence[Element] = ANY, is_observed: bool = True) -> Scalar:
        known = [scalar for scalar in self.scalars if scalar.element in elements]
        if known and self.chance(2 * self.sharing):
            return self.dice.choice(known)
        self.scalars.append(self.array(elements, is_observed).at(exactly(self.dice.randint(0, 3))) if self.chance(0.08)
                            else self.new_scalar(self.dice.choice(elements), is_observed))
        return self.scalars[-1]

    def variable(self, kind: str, stem: str, value: str) -> str:
        """A local variable that gets this value just before the main loop."""
        name = self.source.fresh(stem)
        self.opening.append(f"{kind} {name};")
        self.before.append(f"{name} = {value};")
        self.locals[name] = Local(kind, is_assigned=True)
        return name

    # Subscripts.

    def row_major(self, i: Index, j: Index, width: str = "m") -> Index:
        return below(f"({i}) * {width} + {j}", i.top.at(MOST_N) * MOST_M + j.top.at(MOST_N))

    def own_index(self) -> Index:
        """One that no other iteration has."""
        i = self.i
        return self.dice.choice([i, i, i, i, i + self.dice.randint(1, 3), i * 2, i * 3 + 1, i.mirrored()])

    def key(self, index: Index | None = None) -> Index:
        keys = self.source_array([KEY, RANK] if self.chance(0.5) else [KEY])
        return below(str(keys.at(index or self.i)), MOST_N)

    def any_index(self) -> Index:
        counter = self.dice.choice([self.i, *self.counters])
        if self.chance(0.12):
            return self.key() if self.chance(0.5) else below(f"{self.value(0)} % 8", 8)
        return self.dice.choice([counter, counter, self.own_index(), counter + 1, counter // 2, counter % 3,
                                 counter + self.i, exactly(2)])

    # Expressions.

    def leaf(self) -> str:
        if self.scalars and self.chance(self.sharing):
            return self.dice.choice(self.scalars).load()
        if self.values and self.chance(0.45):
            return self.dice.choice(self.values)
        if self.chance(0.6):
            return self.source_array().at(self.any_index()).load()
        return f"(unsigned)({self.dice.choice([self.i, self.i, *self.counters, 'm'])})"

    def value(self, depth: int = 1) -> str:
        """An unsigned expression that needs no parentheses."""
        if depth == 0:
            return self.leaf()
        form = self.pick("({a} + {b})", "({a} ^ {b})", "({a} * {k}u - {b})", "({a} * {k}u >> 3)", "({a} + {k}u)",
                         "mix({a}, {b})", "mix({a}, {k})", "churn({a}, {k})", "churn({a}, {b})", "TURN({a})",
                         "MIN({a}, {b})", "({a} & 2 ? {b} : {k}u)", "({a} / ({b} | 1))", "mixers[m & 1]({a}, {k})")
        return form.format(a=self.value(depth - 1), b=self.value(depth - 1) if "{b}" in form else "",
                           k=self.dice.randrange(3, 9999, 2))

    def real(self) -> str:
        x = self.source_array([DOUBLE]).at(self.any_index())
        y = f"({DOUBLE.from_unsigned(self.leaf())})"
        return self.pick(f"({x} * 0.3 + {y})", f"({x} / (1 + {y} * {y}))", f"({x} * {y})", f"sqrt(fabs({y}))", y)

    def value_for(self, element: Element) -> str:
        return self.real() if element.is_real else f"({element.from_unsigned(self.value())})"

    def condition(self) -> str:
        if self.chance(0.5):
            return f"{self.value(self.dice.randint(0, 1))} % {self.dice.randint(2, 5)} {self.pick('==', '!=')} 0"
        i = self.i
        return self.pick(f"({i}) % 3 != 1", f"{i} > 2", f"{i} < m + 4", f"{i} != n - 1", "m > 2", f"({i}) & 1")

    def assign(self, target: Scalar, value: str = "") -> None:
        """Stores an unsigned expression, or any value."""
        self.say(f"{target} = {target.element.from_unsigned(value) if value else self.value_for(target.element)};")

    def let(self, value: str) -> str:
        """Names an unsigned value, which may come from a call with effects."""
        name = self.source.fresh("v")
        self.say(f"unsigned {name} = {value};")
        self.locals[name] = Local("unsigned")
        self.values.append(name)
        return name
