"""Random control flow over a few shared places. No pattern is meant, so the analysis alone decides what it is."""
from nest_builder import Index, Size, exactly
from programs.disguises import WITHIN
from programs.elements import UNSIGNED
from programs.kernel import M, Kernel
from programs.memory import Scalar


class Tangle:
    """Most reads are of places that were written above, though perhaps not on every path."""

    def __init__(self, k: Kernel, misses: bool) -> None:
        self.k, self.misses = k, misses
        self.scalars = [k.scalar(UNSIGNED, k.chance(0.3)) for _ in range(2)]
        self.array = k.array(UNSIGNED, k.chance(0.3))
        self.counters: list[Index] = []
        self.written: list[Scalar] = []
        self.total = k.let("0")

    def place(self) -> Scalar:
        k = self.k
        if self.counters and k.chance(0.7):
            j = k.dice.choice(self.counters)
            return self.array.at(k.dice.choice([j, j, j + 1, j * 2, j.mirrored()]))
        return k.dice.choice([*self.scalars, *self.scalars, self.array.at(exactly(k.dice.randint(0, 2)))])

    def value(self) -> str:
        k = self.k
        if self.misses and k.chance(0.15):
            return self.place().load()
        return k.dice.choice(self.written).load() if self.written and k.chance(0.4) else k.value(0)

    def assignment(self) -> str:
        value, target = self.value(), self.place()
        self.written += [target] * (not self.counters)
        return f"({target} = {value} + {self.k.dice.randrange(99)})"

    def simple(self) -> None:
        k = self.k
        form = k.pick("{a};", "{a};", "{a};", "{a}, {b};", "(void)({c} && {a});", "(void)({c} || {a});",
                      "{c} ? {a} : {b};", "{t} += {a};", "{t} = {t} * 7 + {v};", "{t} += sizeof {a};")
        k.say(form.format(v=self.value(), a="{a}" in form and self.assignment(), b="{b}" in form and self.assignment(),
                          c=f"({k.condition()})", t=self.total))

    def branch(self, depth: int) -> None:
        for head in [f"if ({self.k.condition()})", "else"][:self.k.dice.randint(1, 2)]:
            with self.k.inside(head):
                self.statements(depth)

    def switch(self, depth: int) -> None:
        k = self.k
        with k.inside(f"switch ({k.value(0)} % 3)"):
            for label in k.dice.sample(["case 0:", "case 1:", "case 2:", "default:"], k.dice.randint(1, 3)):
                k.say(label)
                self.statements(0)
                k.say(*[f"break; {WITHIN}"] * k.chance(0.6))

    def interrupted(self, depth: int, jump: str) -> None:
        self.statements(depth)
        if self.k.chance(0.5):
            self.k.say(f"if ({self.k.condition()}) {jump}; {WITHIN}")
            self.statements(0)

    def loop(self, depth: int) -> None:
        with self.k.count(self.k.dice.choice([M, Size(constant=3)])) as j:
            self.counters.append(j)
            self.interrupted(depth, self.k.pick("break", "continue"))
            self.counters.pop()

    def once(self, depth: int) -> None:
        with self.k.inside("do", " while (0);"):
            self.interrupted(depth, self.k.pick("break", "continue"))

    def jump(self, depth: int) -> None:
        label = self.k.source.fresh("past")
        self.interrupted(depth, f"goto {label}")
        self.k.say(f"{label}:;")

    def statements(self, depth: int) -> None:
        for _ in range(self.k.dice.randint(1, 2)):
            if depth and self.k.chance(0.6):
                self.k.dice.choice([self.branch, self.branch, self.switch, self.loop, self.once, self.jump])(depth - 1)
            else:
                self.simple()


def tangle(k: Kernel, misses: bool) -> str:
    work = Tangle(k, misses)
    work.statements(2)
    return f"mix({work.total}, {k.dice.choice(work.written).load()})" if work.written else work.total
