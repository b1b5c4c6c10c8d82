#!/usr/bin/env python3
"""Prints a valid C program that is extreme in one way: extremes.py KIND SIZE

The extreme part is the function `subject` and what it uses. Beside it, `main` has an ordinary parallel loop.
"""
import sys
from collections.abc import Callable

FRAME = """\
int printf(const char*, ...);
static unsigned a[1 << 20];
{}
int main(void) {{
  for (int i = 0; i < 1 << 20; i++) a[i] = i % 1000 * (i % 999);
  unsigned result = subject(100);
  printf("%u %u\\n", result, a[77]);
}}
"""


def each(template: str, count: int) -> str:
    """A line for each number, which replaces `#`. `@` is the next number."""
    return "".join(template.replace("#", str(n)).replace("@", str(n + 1)) + "\n" for n in range(count))


def subject(body: str, above: str = "") -> str:
    return f"{above}static unsigned subject(int n) {{\nunsigned x = 1;\n{body}return x;\n}}"


def in_loop(body: str, above: str = "") -> str:
    return subject(f"for (int i = 0; i < n; i++) {{\n{body}}}\n", above)


def call_chain(count: int, line: str) -> str:
    """`line` defines the function f@, which calls f#."""
    return in_loop(f"a[i] = f{count}(i);\n", "static unsigned f0(unsigned v) { return v; }\n" + each(line, count))


KINDS: dict[str, Callable[[int], str]] = {
    "loop-nest": lambda n: subject(each("for (int i# = 0; i# < (# ? n / 100 : n); i#++)", n) + "a[i0] += 1;\n"),
    "blocks": lambda n: in_loop(each("{", n) + "a[i] += 1;\n" + each("}", n)),
    "parentheses": lambda n: in_loop("a[i] =\n" + each("(", n) + "i" + each("+ 1)", n) + ";\n"),
    "negations": lambda n: in_loop("a[i] =\n" + each("~", n) + "i;\n"),
    "sum": lambda n: in_loop("a[i] = 0\n" + each("+ a[i]", n) + ";\n"),
    "commas": lambda n: in_loop(each("a[i] += #,", n) + "a[i]++;\n"),
    "else-if": lambda n: in_loop(each("if (a[i] == #) a[i] = @; else", n) + "a[i] = 0;\n"),
    "cases": lambda n: in_loop("switch (a[i]) {\n" + each("case #: a[i] = @; break;", n) + "}\n"),
    "branches": lambda n: in_loop(each("if (n > #) a[i] += @;", n)),
    "continues": lambda n: in_loop(each("if (i == 3 * #) continue; a[i] += @;", n)),
    "statements": lambda n: in_loop(each("a[i] += #;", n)),
    "subscripts": lambda n: in_loop(each("a[i + 100 * #] += 1;", n)),
    "loops": lambda n: subject(each("for (int i = 0; i < n; i++) a[i] += #;", n)),
    "variables": lambda n: in_loop(each("unsigned v# = a[i] + #;", n) + each("if (v# & 1) a[i] += v#;", n)),
    "gotos": lambda n: subject(each("unsigned v# = n;", n) + "for (int i = 0; i < n; i++) a[i] += 1;\n"
                               + each("l@: if (a[0] > v#) goto l#;", n) + "l0:;\n"),
    "pointers": lambda n: in_loop(each("p#[i] += 1;", n), each("unsigned* p# = a + 100 * #;", n)),
    "calls": lambda n: call_chain(n, "static unsigned f@(unsigned v) { return f#(v) + 1; }"),
    "call-tree": lambda n: call_chain(n, "static unsigned f@(unsigned v) { return v < 100 ? v : f#(v) + f#(v + 1); }"),
    "globals": lambda n: call_chain(n, "static unsigned g@; static unsigned f@(unsigned v) { return g@ += f#(v); }"),
    "table": lambda n: in_loop("a[i] += table[i];\n", "static const char table[] = {\n" + each("7,", n) + "};\n"),
}


def program(kind: str, size: int) -> str:
    return FRAME.format(KINDS[kind](size))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in KINDS or not sys.argv[2].isdigit():
        sys.exit(f"{__doc__}KIND is one of {', '.join(KINDS)}")
    sys.stdout.write(program(sys.argv[1], int(sys.argv[2])))
