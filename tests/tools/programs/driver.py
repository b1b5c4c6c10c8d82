"""Finishes a kernel: declares and fills its memory, and writes the calls that `main` makes."""
from dataclasses import replace

from programs.elements import KEY, MOST_M, MOST_N, RANK
from programs.kernel import Kernel
from programs.memory import Home, Storage
from programs.source import block

NEVER = 1000


def prologue(k: Kernel, store: Storage) -> list[str]:
    if store.home == Home.STATIC:
        return [f"static {store.declaration()};", *[store.fill()] * bool(store.length)]
    if store.home == Home.ALLOCATED:
        return [f"{store.declaration()} = {k.pick('malloc', 'grab')}({store.size});", store.fill()]
    if store.length:
        return [f"{store.declaration()};", store.fill()]
    return [f"{store.declaration()} = {store.element.from_unsigned(f'{k.dice.randrange(999)}u')};"]


def epilogue(store: Storage) -> list[str]:
    """A scalar is passed by value, so that its address is not taken."""
    is_value = not store.length and not store.is_pointer
    keep = f"note({store.element.to_unsigned(store.name)});" if is_value else store.keep()
    return [keep] * store.is_observed + [f"free({store.name});"] * store.is_pointer


class Driver:
    """A pointer has memory of its own, but in some calls it leads into another's."""

    def __init__(self, kernel: Kernel, rounds: int) -> None:
        self.k = k = kernel
        self.members = [store for store in k.stores if store.home in (Home.MEMBER, Home.MEMBER_POINTER)]
        self.backing = {store: replace(store, name=f"{store.name}_data", length=store.length or 1, is_restrict=False,
                                       home=k.dice.choice([Home.GLOBAL, Home.ALLOCATED]))
                        for store in k.stores if store.home.is_aimed}
        self.outside = [*self.backing.values(), *(s for s in k.stores if s.home in (Home.GLOBAL, Home.MEMBER))]
        overlap = k.dice.choice([0, 0.2, 0.5])
        self.aims = [{store: self.aim(store, overlap if turn else 0) for store in self.backing}
                     for turn in range(rounds)]
        self.define()

    def owner(self, store: Storage) -> str:
        return f"{self.k.context}." if store in self.members else ""

    def aim(self, pointer: Storage, overlap: float) -> str:
        k, restricted = self.k, [data for store, data in self.backing.items() if store.is_restrict]
        others = [store for store in self.outside if (store.type, store.element) == (pointer.type, pointer.element)
                  and store not in restricted and (store.length or not pointer.length)]
        if pointer.is_restrict or not k.chance(overlap):
            return self.backing[pointer].name
        target = k.dice.choice(others)
        if not target.length:
            return target.address(self.owner(target))
        shift = k.dice.choice([0, 0, 1, 2, 7, MOST_N - 1, MOST_N])
        target.length = max(target.length, (pointer.length or 1) + shift)
        return f"{target.address(self.owner(target))} + {shift}"

    def define(self) -> None:
        k, source = self.k, self.k.source
        members = [f"{store.declaration()};" for store in self.members]
        source.share(k.context, *block(f"struct {k.context}", ["int unused;", *members], ";"))
        source.variable(k.context, f"struct {k.context} {k.context}")
        for store in [*k.stores, *self.backing.values()]:
            if store.home in (Home.GLOBAL, Home.GLOBAL_POINTER):
                source.variable(store.name, store.declaration())
        own = [store for store in k.stores if store.home.is_in_kernel]
        parameters = ["int n", "int m", "int stop", *[f"struct {k.context} *{k.context}"] * (k.context in k.locals),
                      *(store.declaration() for store in k.stores if store.home == Home.PARAMETER)]
        source.function("unsigned", k.name, parameters, [
            *(line for store in own for line in prologue(k, store)), *k.opening, *k.lines,
            *(line for store in own for line in epilogue(store)), "return 0;"])

    def setup(self) -> list[str]:
        allocations = [f"{store.declaration()} = {self.k.pick('malloc(', 'grab(', 'calloc(1, ')}{store.size});"
                       for store in self.outside if store.home == Home.ALLOCATED]
        return allocations + [store.fill(self.owner(store)) for store in self.outside]

    def call(self, turn: int) -> list[str]:
        """Only the last call may end the program. Index arrays may change between calls."""
        k, aims, is_last = self.k, self.aims[turn], turn == len(self.aims) - 1
        n = k.dice.choice([MOST_N, MOST_N, 23, 17, 12] + [0, 1, 2, 5] * (turn == 1))
        m = k.dice.choice([MOST_M, 4, 3, 2] + [0, 1] * (turn > 0))
        arguments = [k.pick(str(n), f"{n} * argc"), k.pick(str(m), f"{m} * argc"),
                     str(k.dice.randrange(MOST_N) if is_last else NEVER), *[f"&{k.context}"] * (k.context in k.locals),
                     *(aim for store, aim in aims.items() if store.home == Home.PARAMETER)]
        return [*(store.fill(self.owner(store)) for store in self.outside
                  if turn and store.element in (KEY, RANK) and k.chance(0.3)),
                *(f"{self.owner(store)}{store.name} = {aim};" for store, aim in aims.items()
                  if store.home != Home.PARAMETER),
                f"note({k.name}({', '.join(arguments)}));",
                *(store.keep(self.owner(store)) for store in self.outside if store.is_observed),
                f'printf("{k.name} %08x\\n", digest);']

    def last_look(self) -> list[str]:
        """What an `atexit` handler may read."""
        return [store.keep() for store in self.k.stores if store.home == Home.GLOBAL and store.is_observed]
