"""The parts of heddle.1.in that come from the help."""
from collections.abc import Iterator

from commands import Command, Option, Program


def roff(text: str) -> str:
    escapes = {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq"}
    return r"\&" + "".join(escapes.get(character, character) for character in text)


def names_of(option: Option) -> str:
    return ", ".join(rf"\fB{roff(name)}\fR" for name in option.names)


def entry(option: Option, command: Command) -> str:
    value = rf"{'=' if command.joins_values else ' '}\fI{roff(option.value)}\fR" if option.value else ""
    return f".TP\n{names_of(option)}{value}\n{roff(option.help)}.{' Required.' if option.is_required else ''}"


def subsections(commands: list[Command]) -> Iterator[str]:
    """Each option is described under the first command that has it."""
    owners: dict[Option, str] = {}
    for command in commands:
        yield f".SS {roff(command.usage)}\n{roff(command.summary.rstrip('.'))}. {roff(command.footer)}"
        shared: dict[str, list[str]] = {}
        for option in command.positionals + command.options:
            owner = owners.setdefault(option, command.name)
            if owner == command.name or option.is_required:
                yield entry(option, command)
            else:
                shared.setdefault(owner, []).append(names_of(option))
        for owner, names in shared.items():
            yield f".PP\nAs for \\fB{owner}\\fR: {', '.join(names)}."


def parts(program: Program) -> dict[str, str]:
    return {"version": program.version,
            "options": "\n".join(entry(option, program.top) for option in program.top.options),
            "commands": "\n".join(subsections(program.commands))}
