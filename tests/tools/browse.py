#!/usr/bin/env python3
"""Runs a script on a page in headless Chromium: browse.py PAGE.html FRAGMENT SCRIPT.js

The script runs after the page's own, and prints with `say(...)`. An uncaught error, or a request that the
page's policy blocks, fails the run.
"""
import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CHROMIUM = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--window-size=1280,900",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND"]

LOG = """<pre id="said"></pre><script>
const say = (...words) => document.getElementById("said").append(words.join(" ") + "\\n");
addEventListener("error", event => say("FAILED:", event.error?.stack ?? event.message));
addEventListener("securitypolicyviolation", event => say("FAILED: a request for", event.blockedURI));
</script>"""


def browse(page: str, fragment: str, script: str) -> str:
    """What the script said."""
    page = page.replace("<body>", "<body>" + LOG, 1).replace("</body>", f"<script>{script}</script></body>")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, "page.html")
        copy.write_text(page, encoding="utf-8")
        run = subprocess.run([*CHROMIUM, f"--user-data-dir={folder}", "--dump-dom", f"{copy.as_uri()}#{fragment}"],
                             capture_output=True, encoding="utf-8", timeout=120)
    said = re.search(r'<pre id="said">(.*?)</pre>', run.stdout, re.DOTALL)
    return html.unescape(said[1]) if said else f"FAILED: Chromium showed no page\n{run.stderr}"


def main() -> int:
    page, fragment, script = sys.argv[1:]
    said = browse(Path(page).read_text(encoding="utf-8"), fragment, Path(script).read_text(encoding="utf-8"))
    sys.stdout.buffer.write(said.encode())
    return 1 if "FAILED:" in said else 0


if __name__ == "__main__":
    sys.exit(main())
