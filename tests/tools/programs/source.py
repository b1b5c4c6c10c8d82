"""The definitions of a program, and their layout in one file or several."""
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

HEADERS = {"assert.h": {"assert"}, "errno.h": {"errno"}, "math.h": {"sqrt", "fabs", "fmax", "fmin"}}


def names_in(lines: Iterable[str]) -> list[str]:
    """In the order of their first use."""
    return list(dict.fromkeys(re.findall(r"\b[A-Za-z_]\w*", "\n".join(lines))))


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def block(head: str, lines: Iterable[str], tail: str = "") -> list[str]:
    return [f"{head} {{".lstrip(), *indented(lines), f"}}{tail}"]


@dataclass
class Definition:
    name: str
    declaration: str
    lines: list[str]


class Source:
    """Whatever `main` does not lead to is left out."""

    def __init__(self) -> None:
        self.numbers = count(1)
        self.shared: dict[str, list[str]] = {}
        self.variables: list[Definition] = []
        self.functions: list[Definition] = []

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def share(self, name: str, *lines: str) -> str:
        """Adds a type or a macro."""
        self.shared[name] = list(lines)
        return name

    def variable(self, name: str, declaration: str) -> None:
        self.variables.append(Definition(name, declaration, [f"{declaration};"]))

    def table(self, name: str, declaration: str, functions: Sequence[str]) -> None:
        self.functions.append(Definition(name, declaration, [f"{declaration} = {{{', '.join(functions)}}};"]))

    def function(self, result: str, name: str, parameters: Sequence[str], body: Iterable[str]) -> None:
        head = f"{result} {name}({', '.join(parameters) or 'void'})"
        self.functions.append(Definition(name, head, [*block(head, body), ""]))

    def reachable(self, root: str) -> set[str]:
        texts = {**self.shared, **{each.name: each.lines for each in self.variables + self.functions}}
        found, pending = set(), [root]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += names_in(texts.get(name, []))
        return found

    def files(self, dice: Random, parts: int) -> dict[str, str]:
        """Deals the definitions to so many C files. One that only its own file uses is usually static."""
        used = self.reachable("main")
        definitions = [each for each in self.variables + self.functions if each.name in used]
        shared = [line for name, lines in self.shared.items() if name in used for line in lines]
        headers = ["stdio.h", "stdlib.h", "string.h", *(header for header, names in HEADERS.items() if names & used)]
        top = [*(f"#include <{header}>" for header in headers), "", *shared, ""]
        home = {each.name: dice.randrange(parts) for each in definitions}
        exported = {"main"} | {each.name for each in definitions if dice.random() < 0.15}
        for each in definitions if parts > 1 else []:
            exported |= {name for name in names_in(each.lines) if home.get(name, home[each.name]) != home[each.name]}
            exported |= set(names_in(shared))

        def text_of(part: int) -> list[str]:
            return [line if place or each.name in exported else f"static {line}"
                    for each in definitions if home[each.name] == part for place, line in enumerate(each.lines)]
        if parts == 1:
            return {"main.c": "\n".join(top + text_of(0))}
        top += [f"extern {each.declaration};" for each in definitions if each.name in exported - {"main"}]
        texts = {f"part{part}.c": ['#include "shared.h"', "", *text_of(part)] for part in range(parts)}
        return {name: "\n".join([*lines, ""]) for name, lines in {"shared.h": top, **texts}.items()}
