"""Ways to run the same statements less plainly: under a condition, in a callee, through a pointer or in a macro."""
import re
from collections.abc import Callable

from programs.kernel import Kernel
from programs.memory import Home, Storage
from programs.source import block, indented, names_in

# Writes some statements, and returns an unsigned expression for their result if they have one.
Step = Callable[[Kernel], str | None]

# The stem of macros and names that only the kernel's own text can use.
PINNED = "pinned"
# Follows a jump that does not leave its step.
WITHIN = "/* within */"
STAYS_IN_PLACE = re.compile(rf"\b(break|continue|return|goto|{PINNED}\d+)\b(?![\w ]*; {re.escape(WITHIN)})")


def given_names(kernel: Kernel, lines: list[str]) -> list[str]:
    """The kernel's locals that these lines use and do not declare."""
    declared = re.findall(r"\bunsigned (v\d+)\b", "\n".join(lines))
    return [name for name in names_in(lines) if name in kernel.locals and name not in declared]


def move_statics(kernel: Kernel, stores: list[Storage]) -> list[str]:
    """Takes the statics that are mere scratch from the kernel, and returns their declarations."""
    waiting = names_in([*kernel.opening, *kernel.before, *kernel.after, *(array.base for array in kernel.sources)])
    moved = [store for store in stores
             if store.home == Home.STATIC and not store.is_observed and store.name not in waiting]
    for store in moved:
        kernel.stores.remove(store)
        del kernel.locals[store.name]
        kernel.arrays = [array for array in kernel.arrays if store not in array.stores]
        kernel.scalars = [scalar for scalar in kernel.scalars if store.name not in names_in([scalar.text])]
    return [f"static {store.declaration()};" for store in moved]


def callee_for(kernel: Kernel, lines: list[str], result: str | None, statics: list[str]) -> str:
    """Makes a function of the lines, and returns a call."""
    source, name, kind = kernel.source, kernel.source.fresh("step"), "unsigned" if result else "void"
    body = lines + [f"return {result};"] * bool(result)
    given = {each: kernel.locals[each] for each in given_names(kernel, body)}
    for each in (each for each, local in given.items() if local.is_assigned):
        body = [re.sub(rf"\b{each}\b", f"(*{each})", line) for line in body]
    parameters = [f"{local.type} {'*' * local.is_assigned}{each}".replace("* ", "*") for each, local in given.items()]
    source.function(kind, name, parameters, statics + body)
    if kernel.chance(0.2):
        other, table = source.fresh("idle"), source.fresh("steps")
        source.function(kind, other, parameters, ["return 1;"] * bool(result))
        declaration = f"{kind} (*{kernel.pick('const ', '')}{table}[2])({', '.join(parameters) or 'void'})"
        source.table(table, declaration, [name, kernel.pick(name, other)])
        name = f"{table}[{kernel.pick('0', 'm == 2', f'({kernel.i}) % 4 == 3')}]"
    return f"{name}({', '.join('&' * local.is_assigned + each for each, local in given.items())})"


def in_callee(step: Step) -> Step:
    def write(kernel: Kernel) -> str | None:
        known = list(kernel.stores)
        with kernel.aside() as lines:
            result = step(kernel)
        if STAYS_IN_PLACE.search("\n".join(lines)):
            kernel.say(*lines)
            return result
        statics = move_statics(kernel, [store for store in kernel.stores if store not in known])
        call = callee_for(kernel, lines, result, statics)
        if result:
            return kernel.let(call)
        kernel.say(f"{call};")
        return None
    return write


def enclosed(step: Step, enclose: Callable[[Kernel, list[str]], list[str]]) -> Step:
    """The result leaves the new scope through a variable."""
    def write(kernel: Kernel) -> str | None:
        with kernel.aside() as lines:
            result = step(kernel)
        name = kernel.let("1") if result else None
        kernel.say(*enclose(kernel, lines + [f"{name} = {result};"] * bool(result)))
        return name
    return write


def under_condition(kernel: Kernel, lines: list[str]) -> list[str]:
    if kernel.chance(0.75):
        return block(f"if ({kernel.condition()})", lines)
    return block(f"switch ({kernel.value(0)} % 4)", ["case 0:", "case 2:", *indented(block("", lines)), "default:;"])


def in_macro(kernel: Kernel, lines: list[str]) -> list[str]:
    """Its arguments are all the names that it needs, or only one."""
    if kernel.chance(0.25):
        return [kernel.source.share("ONCE", "#define ONCE(...) do { __VA_ARGS__ } while (0)") + "(",
                *indented(lines), ");"]
    captures = kernel.chance(0.5) or any(PINNED in line for line in lines)
    name = kernel.source.fresh(PINNED if captures else "MACRO")
    call = f"{name}({', '.join(given_names(kernel, lines)[:1 if captures else None])})"
    body = block(f"#define {call} do", lines, " while (0)")
    kernel.source.share(name, *(f"{line} \\" for line in body[:-1]), body[-1])
    jumps = STAYS_IN_PLACE.search("\n".join(lines))
    return [f"{call};" + (f" /* may {jumps[0]} */" if jumps and not captures else "")]


def disguised(kernel: Kernel, step: Step, calls: float) -> Step:
    """`calls` is the chance of a callee."""
    if kernel.chance(0.14):
        step = enclosed(step, under_condition)
    if kernel.chance(0.06):
        step = enclosed(step, in_macro)
    while kernel.chance(calls):
        step, calls = in_callee(step), 0.2
    return enclosed(step, in_macro) if kernel.chance(0.05) else step
