"""heddle's commands and options, as its own help gives them."""
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HELP_COLUMN = 30  # CLI11 starts each description here, on the next line if need be.


@dataclass(frozen=True)
class Option:
    names: tuple[str, ...]  # Such as -h and --help.
    value: str  # Such as FILE or staged|dealt. A flag has none.
    is_required: bool
    help: str
    choices: tuple[str, ...]  # The words that the value may be.

    @property
    def takes_file(self) -> bool:
        return self.value.startswith("FILE")

    @property
    def takes_directory(self) -> bool:
        return self.value.endswith("DIR")


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    usage: str
    positionals: list[Option]
    options: list[Option]
    footer: str

    @property
    def joins_values(self) -> bool:
        """Whether a value must be written --NAME=VALUE."""
        return self.name == "cc"


@dataclass(frozen=True)
class Program:
    version: str
    top: Command
    commands: list[Command]


def entries(text: str, heading: str) -> list[tuple[str, str]]:
    """The names and descriptions in the list under a heading."""
    block = re.search(rf"^{heading}:\n((?:  .*\n)+)", text, re.MULTILINE)
    found = []
    for entry in re.findall(r"^  \S.*\n(?:   .*\n)*", block[1] if block else "", re.MULTILINE):
        first, _, rest = entry.partition("\n")
        name, description = (first, rest) if rest else (first[:HELP_COLUMN], first[HELP_COLUMN:])
        found.append((name.strip(), " ".join(description.split())))
    return found


def option_of(entry: tuple[str, str], platforms: list[str]) -> Option:
    names, *words = re.split(" (?:Excludes|Needs):", entry[0])[0].split()
    value = " ".join(word for word in words if word not in ("REQUIRED", "..."))
    choices = platforms if value == "FILE|NAME" else value.split("|") if "|" in value else []
    return Option(tuple(names.split(",")), value, "REQUIRED" in words, entry[1], tuple(choices))


def command_of(name: str, text: str, platforms: list[str]) -> Command:
    summary, usage = text.split("\nUsage: ")
    last_list = text.split("\nSubcommands:\n" if name == "heddle" else "\nOptions:\n")[1]
    return Command(name, summary, usage.splitlines()[0],
                   positionals=[option_of(entry, platforms) for entry in entries(text, "Positionals")],
                   options=[option_of(entry, platforms) for entry in entries(text, "Options")],
                   footer=last_list.partition("\n\n")[2].strip())


def ask(heddle: Path, platforms: list[str]) -> Program:
    def output(*arguments: str) -> str:
        return subprocess.check_output([heddle, *arguments], encoding="utf-8")

    overview = output("--help")
    commands = [command_of(name, output(name, "--heddle-help" if name == "cc" else "--help"), platforms)
                for name, _ in entries(overview, "Subcommands")]
    return Program(output("--version").strip(), command_of("heddle", overview, platforms), commands)
