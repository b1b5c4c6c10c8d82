"""Writes one C function with a loop nest, and the code that calls it, so that it is well defined at every size.

Every subscript knows its range in terms of the sizes n and m. An array gets its extents last, from the subscripts
that it was given: `a[i + 1]` and `a[2 * i]` with 0 <= i < n make it 2 * n + 1 long.
"""
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random

ELEMENTS = {"double": "double", "float": "float", "int": "int", "unsigned char": "byte"}


@dataclass(frozen=True)
class Size:
    """So many times n, so many times m, and a constant."""
    n: int = 0
    m: int = 0
    constant: int = 0

    def __add__(self, other: "Size | int") -> "Size":
        other = Size(constant=other) if isinstance(other, int) else other
        return Size(self.n + other.n, self.m + other.m, self.constant + other.constant)

    def __or__(self, other: "Size") -> "Size":
        return Size(max(self.n, other.n), max(self.m, other.m), max(self.constant, other.constant))

    def __str__(self) -> str:
        terms = [name if count == 1 else f"{count} * {name}" for count, name in [(self.n, "n"), (self.m, "m")] if count]
        return " + ".join(terms + [str(self.constant)] * bool(self.constant or not terms)).replace("+ -", "- ")

    def at(self, size: int) -> int:
        return (self.n + self.m) * size + self.constant


def grouped(text: object) -> str:
    return f"({text})" if " " in str(text) else str(text)


@dataclass(frozen=True)
class Index:
    """An integer expression in [low, top)."""
    text: str
    low: int
    top: Size

    def __str__(self) -> str:
        return self.text

    def __add__(self, other: "Index | int") -> "Index":
        if isinstance(other, Index):
            return Index(f"{self} + {other}", self.low + other.low, self.top + other.top + -1)
        return Index(f"{self} + {other}".replace("+ -", "- "), self.low + other, self.top + other) if other else self

    def __mul__(self, factor: int) -> "Index":
        top = Size(self.top.n * factor, self.top.m * factor, (self.top.constant - 1) * factor + 1)
        return Index(f"{factor} * {grouped(self)}", self.low * factor, top) if factor > 1 else self

    def __floordiv__(self, divisor: int) -> "Index":
        return Index(f"{grouped(self)} / {divisor}", self.low // divisor, self.top)

    def __mod__(self, divisor: int) -> "Index":
        return Index(f"{grouped(self)} % {divisor}", 0, Size(constant=divisor))

    def mirrored(self) -> "Index":
        return Index(f"{self.top + -1} - {grouped(self)}", 0, self.top + -self.low)


def exactly(value: int) -> Index:
    return Index(str(value), value, Size(constant=value + 1))


@dataclass
class Array:
    """Its layout is flat, vla, fixed, table, global or local. A source is never written."""
    name: str
    element: str
    layout: str
    extents: list[Size]
    is_source: bool = False
    overlaps: "Array | None" = None

    def at(self, *subscripts: Index) -> str:
        for place, subscript in enumerate(subscripts):
            assert subscript.low >= 0
            self.extents[place] |= subscript.top
        if self.layout != "flat":
            return self.name + "".join(f"[{subscript}]" for subscript in subscripts)
        offset = str(subscripts[0])
        for place, subscript in enumerate(subscripts[1:], 1):
            offset = f"{grouped(offset)} * @{self.name}:{place}@ + {subscript}"
        return f"{self.name}[{offset}]"

    def dimensions(self, largest: int) -> list[str]:
        if self.layout in ("fixed", "global"):
            return [str(extent.at(largest) + 1) for extent in self.extents]
        return [grouped(extent if self.layout in ("flat", "table") else extent + 1) for extent in self.extents]

    def declaration(self, largest: int) -> str:
        if self.layout in ("flat", "table"):
            return f"{self.element}{'*' if self.layout == 'flat' else '**'} {self.name}"
        return f"{self.element} {self.name}" + "".join(f"[{each}]" for each in self.dimensions(largest))

    def creation(self, largest: int) -> list[str]:
        """The caller's lines that make `NAME_data`, and the argument."""
        name, kind, dimensions = self.name, ELEMENTS[self.element], self.dimensions(largest)
        data = name if self.layout == "global" else f"malloc(({name}_count + SLACK) * sizeof({self.element}))"
        lines = [f"const long {name}_count = {' * '.join(dimensions)};",
                 f"{self.element}* {name}_data = (void*){data};",
                 f"fill_{kind}({name}_data, {name}_count{'' if self.layout == 'global' else ' + SLACK'});"]
        start = f"overlap ? {self.overlaps.name}_data + overlap - 1 : {name}_data" if self.overlaps else f"{name}_data"
        if self.layout == "table":
            return [*lines, f"{self.element}** {name} = rows_{kind}({start}, {', '.join(dimensions)});"]
        return lines if self.layout == "global" else [*lines, f"void* {name} = {start};"]

    def disposal(self) -> list[str]:
        digest = f"digest_{ELEMENTS[self.element]}({self.name}_data, {self.name}_count"
        if self.layout == "global":
            return [f"{digest});"]
        return [f"{digest} + SLACK);", f"free({self.name}_data);", *[f"free({self.name});"] * (self.layout == "table")]


@dataclass
class Nest:
    """The function being written. It is called with sizes up to `largest`."""
    name: str
    dice: Random
    element: str
    largest: int
    arrays: list[Array] = field(default_factory=list)
    head: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    live: list[str] = field(default_factory=list)
    counters: list[Index] = field(default_factory=list)
    indentation: int = 0
    scalars: int = 0

    def __post_init__(self) -> None:
        self.counter_type = self.dice.choice(["int"] * 5 + ["long", "size_t", "unsigned"])
        self.is_signed = self.counter_type in ("int", "long")
        self.is_real = self.element in ("double", "float")
        self.shares_counters = self.chance(0.35)
        self.n, self.m = Index("n", 0, Size(n=1, constant=1)), Index("m", 0, Size(m=1, constant=1))
        if self.chance(0.15):
            self.n, self.m = (exactly(self.dice.randint(self.largest // 2, self.largest)) for _ in range(2))

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def size(self) -> Index:
        return self.dice.choice([self.n, self.m])

    def array(self, rank: int, layout: str = "", is_source: bool = False) -> Array:
        layout = layout or self.dice.choice(["flat", "flat", "vla", "vla", "fixed", "global", *["table"] * (rank == 2)])
        name = chr(ord("a") + len(self.arrays)) * 2 + (f"_{self.name}" if layout == "global" else "")
        element = "unsigned char" if is_source and not self.is_real and self.chance(0.2) else self.element
        self.arrays.append(Array(name, element, layout, [Size()] * rank, is_source))
        return self.arrays[-1]

    def twins(self, rank: int) -> tuple[Array, Array]:
        """Two arguments of one type and shape, which some calls make overlap."""
        first = self.array(rank, self.dice.choice(["flat", "vla", "fixed", *["table"] * (rank == 2)]))
        second = self.array(rank, first.layout)
        second.extents, second.overlaps = first.extents, first
        return first, second

    def scalar(self, value: str, is_outer: bool = False) -> str:
        """Sets a new scalar, here or before the nest. One declared at the top may be read after the nest."""
        self.scalars += 1
        name = f"s{self.scalars}"
        if not is_outer and self.chance(0.5):
            self.say(f"{self.element} {name} = {value};")
            return name
        self.head.append(f"{self.element} {name} = {value if is_outer else 1};")
        if not is_outer:
            self.say(f"{name} = {value};")
        if is_outer or self.chance(0.5):
            self.live.append(name)
        return name

    def say(self, line: str) -> None:
        self.body.append("  " * self.indentation + line)

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.say(f"{header} {{")
        self.indentation += 1
        yield
        self.indentation -= 1
        self.say("}")

    def counter(self) -> tuple[str, str]:
        """The next loop's counter, and how its header introduces it."""
        name = "ijklpq"[len(self.counters)]
        if not self.shares_counters:
            return name, f"{self.counter_type} {name}"
        if f"{self.counter_type} {name} = 7;" not in self.head:
            self.head.append(f"{self.counter_type} {name} = 7;")
            self.live += [name] * self.chance(0.6)
        return name, name

    @contextmanager
    def loop(self, end: Index, first: Index = exactly(0), margin: int = 0, down: float = 0.12,
             step: int = 1) -> Iterator[Index]:
        """Over [first, end - margin). It counts down with the probability `down`."""
        name, start = self.counter()
        index = Index(name, first.low, end.top + (-1 - margin))
        backwards = self.chance(down)
        if backwards and self.is_signed:
            header = f"{start} = {end + (-1 - margin)}; {name} >= {first}; {name}{f' -= {step}' if step > 1 else '--'}"
        elif backwards and not margin and self.chance(0.5):
            header = f"{start} = {end}; {name}-- > {first};"
        elif backwards and not margin:
            header = f"{start} = {end}; {name} > {first}; {name}--"
            index = Index(f"{name} - 1", index.low, index.top)
        else:
            tests = [f"{name} < {end + -margin}"] * 3 + [f"{name} <= {end + (-1 - margin)}"]
            test = self.dice.choice(tests) if self.is_signed else f"{index + margin} < {end}"
            header = f"{start} = {first}; {test}; {name}{f' += {step}' if step > 1 else '++'}"
        self.counters.append(index)
        with self.block(f"for ({header})"):
            yield index
        self.counters.pop()

    def text(self) -> str:
        outside = [array for array in self.arrays if array.layout != "local"]
        passed = [array for array in outside if array.layout != "global"]
        parameters = [f"{self.counter_type} n", f"{self.counter_type} m"]
        parameters += [array.declaration(self.largest) for array in passed]
        own = [f"{array.declaration(self.largest)};" for array in self.arrays if array.layout == "local"]
        calling = [*(line for array in outside for line in array.creation(self.largest)),
                   f"{self.name}({', '.join(['n', 'm', *(array.name for array in passed)])});",
                   *(line for array in outside for line in array.disposal())]
        lines = [*(f"static {array.declaration(self.largest)};" for array in outside if array not in passed),
                 f"static void {self.name}({', '.join(parameters)}) {{",
                 *(f"  {line}" for line in [*own, *self.head, *self.body, *(f"keep({name});" for name in self.live)]),
                 "}", "", f"static void call_{self.name}(int n, int m, int overlap) {{",
                 *(f"  {line}" for line in calling), "}", "", ""]
        extents = {array.name: array.extents for array in self.arrays}
        return re.sub(r"@(\w+):(\d)@", lambda found: grouped(extents[found[1]][int(found[2])]), "\n".join(lines))
