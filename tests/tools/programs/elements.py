"""The types that programs compute with, and the small library that every program draws on.

Integer expressions are unsigned, so they cannot overflow. What is stored in a signed type is small enough for any
number of additions that a program makes. Reals may become anything: all NaNs are printed alike.
"""
from dataclasses import dataclass

from programs.source import Source, block

# The largest values of a kernel's parameters n and m.
MOST_N = 24
MOST_M = 5


@dataclass(frozen=True)
class Element:
    """`narrowing` makes a value of the type from an unsigned expression."""
    name: str
    type: str
    narrowing: str = "{}"
    is_real: bool = False
    is_signed: bool = False

    def from_unsigned(self, value: str) -> str:
        return self.narrowing.format(value)

    def to_unsigned(self, value: str) -> str:
        return f"bits({value})" if self.is_real else value if self == WORD else f"(unsigned){value}"


WORD = Element("word", "unsigned")
BYTE = Element("byte", "unsigned char")
WIDE = Element("wide", "unsigned long long", "{} * 4294967311ull")
INT = Element("int", "int", "(int)({} & 1023) - 500", is_signed=True)
SHORT = Element("short", "short", "(int)({} & 63) - 20", is_signed=True)
DOUBLE = Element("double", "double", "({} & 4095) / 777.0 - 2", is_real=True)
FLOAT = Element("float", "float", "({} & 4095) / 777.0f - 2", is_real=True)
# Subscripts: any below MOST_N, and all of those in some order.
KEY = Element("key", "int", f"(int)({{}} % {MOST_N})")
RANK = Element("rank", "int", f"(int)((at / sizeof(int) * 7 + 3) % {MOST_N})")

UNSIGNED = [WORD, WORD, BYTE, WIDE]
INTEGERS = [*UNSIGNED, INT, INT, SHORT]
REALS = [DOUBLE, DOUBLE, FLOAT]
ANY = INTEGERS + REALS


def add_fill_and_keep(source: Source, element: Element) -> None:
    """Volatile counters keep these loops from counting as parallel code."""
    each = f"for (volatile size_t at = 0; at < size; at += sizeof({element.type}))"
    source.function("void", f"fill_{element.name}", ["void *data", "size_t size"], block(each, [
        f"{element.type} value = {element.from_unsigned('noise()')};",
        "memcpy((char *)data + at, &value, sizeof value);"]))
    source.function("void", f"keep_{element.name}", ["const void *data", "size_t size"], block(each, [
        f"{element.type} value;", "memcpy(&value, (const char *)data + at, sizeof value);",
        f"note({element.to_unsigned('value')});"]))


def add_library(source: Source) -> None:
    for declaration in ["unsigned seed", "unsigned digest", "FILE *log_file"]:
        source.variable(declaration.split()[-1].lstrip("*"), declaration)
    source.share("MIN", "#define MIN(a, b) ((a) < (b) ? (a) : (b))")
    source.share("MAX", "#define MAX(a, b) ((a) > (b) ? (a) : (b))")
    source.share("TURN", "#define TURN(x) ((x) << 5 | (x) >> 27)")
    source.function("unsigned", "noise", [], ["seed = seed * 1664525u + 1013904223u;", "return seed >> 9;"])
    source.function("void", "note", ["unsigned value"], ["digest = (digest ^ value ^ digest >> 15) * 16777619u;"])
    source.function("unsigned", "mix", ["unsigned x", "unsigned y"], ["return (x ^ x >> 7) * 2654435761u + y;"])
    source.function("unsigned", "churn", ["unsigned x", "unsigned y"], [
        "for (unsigned rounds = y % 4 + 1; rounds; rounds--) x = x * 69069u + (x >> 11);", "return x;"])
    source.table("mixers", "unsigned (*const mixers[2])(unsigned, unsigned)", ["mix", "churn"])
    source.function("unsigned", "bits", ["double x"], [
        "union { double real; unsigned half[2]; } both = {x == x ? x : 7};", "return both.half[0] ^ both.half[1];"])
    source.function("void *", "grab", ["size_t size"], [
        "void *memory = malloc(size);", "if (!memory) abort();", "return memory;"])
    source.share("view", "struct view { int length; unsigned *data; };")
    source.function("struct view", "view_of", ["unsigned *data"], ["return (struct view){1, data};"])
    source.function("void", "fail", ["unsigned why"], ['printf("failed: %u\\n", why);', "exit(why % 50 + 1);"])
    for element in dict.fromkeys([*ANY, KEY, RANK]):
        add_fill_and_keep(source, element)
