"""generate.py HEDDLE PLATFORM_FILE...: writes the man page and the shells' completions in the working directory."""
import gzip
import sys
from pathlib import Path

import commands
import completions
import man_page


def filled(template: str, parts: dict[str, str]) -> bytes:
    text = (Path(__file__).parent / f"{template}.in").read_text(encoding="utf-8")
    for name, part in parts.items():
        text = text.replace(f"@{name}@", part)
    return text.encode()


def main() -> None:
    heddle, *platforms = map(Path, sys.argv[1:])
    program = commands.ask(heddle, ["host", *(platform.stem for platform in platforms)])
    Path("heddle.1.gz").write_bytes(gzip.compress(filled("heddle.1", man_page.parts(program)), mtime=0))
    Path("heddle.bash").write_bytes(filled("heddle.bash", completions.bash(program)))
    Path("_heddle").write_bytes(filled("heddle.zsh", completions.zsh(program)))
    Path("heddle.fish").write_bytes(filled("heddle.fish", completions.fish(program)))


if __name__ == "__main__":
    main()
