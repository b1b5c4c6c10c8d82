"""The parts of the shells' completions that come from the help."""
import re
import shlex

from commands import Command, Option, Program


def gist(command: Command) -> str:
    return command.summary.split(". ")[0]


def bash_words(command: Command) -> list[str]:
    return [name + ("=" if option.value and command.joins_values else "")
            for option in command.options for name in option.names]


def bash_value(option: Option) -> str:
    """Arguments for compgen."""
    kind = ["-f"] if option.takes_file else ["-d"] if option.takes_directory else []
    return shlex.join([*kind, "-W", " ".join(option.choices)])


def bash(program: Program) -> dict[str, str]:
    return {
        "first": " ".join([command.name for command in program.commands] + bash_words(program.top)),
        "options": "\n".join(f"  {command.name}) options='{' '.join(bash_words(command))}' ;;"
                             for command in program.commands),
        "values": "\n".join(f"  '{command.name} {name}') value=({bash_value(option)}) ;;"
                            for command in program.commands for option in command.options if option.value
                            for name in option.names)}


def zsh_text(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text)


def zsh_action(option: Option) -> str:
    choices = f"({' '.join(option.choices)})"
    if option.takes_file:
        return f"_alternative 'names:name:{choices}' files:file:_files" if option.choices else "_files"
    return "_files -/" if option.takes_directory else choices if option.choices else " "


def zsh_specs(command: Command) -> str:
    specs = []
    for option in command.options:
        for name in option.names:
            joint = "" if not option.value else "=-" if command.joins_values else "=" if name.startswith("--") else "+"
            value = f":{zsh_text(option.value)}:{zsh_action(option)}" if option.value else ""
            specs.append(shlex.quote(f"*{name}{joint}[{zsh_text(option.help)}]{value}"))
    return "".join(f"\n    {spec}" for spec in specs)


def zsh(program: Program) -> dict[str, str]:
    return {
        "first": zsh_specs(program.top),
        "commands": "".join(f"\n    {shlex.quote(f'{command.name}:{gist(command)}')}" for command in program.commands),
        "options": "\n".join(f"  {command.name}) specs=({zsh_specs(command)}) ;;" for command in program.commands)}


def fish_option(option: Option) -> list[str]:
    words = [word for name in option.names for word in ("-l" if name.startswith("--") else "-s", name.lstrip("-"))]
    if option.value:
        offers = "(__fish_complete_directories)" if option.takes_directory else " ".join(option.choices)
        words += ["-r" if option.takes_file else "-x", "-a", offers]
    return [*words, "-d", option.help]


def fish(program: Program) -> dict[str, str]:
    first = ["heddle", "-n", "__fish_use_subcommand"]
    lines = [[*first, *fish_option(option)] for option in program.top.options]
    for command in program.commands:
        lines.append([*first, "-f", "-a", command.name, "-d", gist(command)])
        lines += [["heddle", "-n", f"__fish_seen_subcommand_from {command.name}", *fish_option(option)]
                  for option in command.options]
    return {"completions": "\n".join(shlex.join(["complete", "-c", *line]) for line in lines)}
