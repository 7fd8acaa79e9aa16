#!/usr/bin/env python3
"""Follows pages of the manual as a new user would, in an empty home folder.

A page's `sh` blocks run in order, in one shell that stops at the first failure. A `text` block right after one shows
its output, whose lines must all be printed, in order. There `…` stands for any text, and a figure with a decimal point
or a unit stands for any other.

`<!-- test: OLD => NEW -->` before a block replaces text in it and in its output, for example to use small parameters.
Every number in that output may then differ.
"""

import argparse
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 3600
STEP = re.compile(
    r"(?P<changes>(?:^<!-- test: [^\n]* -->\n+)*)^```sh\n(?P<commands>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
UNIT = r" ?(?:[nµmk]?s|[kKMG]i?B|B|bytes|[nµm]?J|%)(?!\w)"
FIGURE = rf"-?\d[\d,]*(?:\.\d+(?:e-?\d+)?(?:{UNIT})?|{UNIT})"
NUMBER = rf"{FIGURE}|-?\d[\d,]*"


@dataclass
class Step:
    line: int
    commands: str
    shown: str
    is_changed: bool


def steps_of(page: Path) -> list[Step]:
    text = page.read_text()
    steps = []
    for found in STEP.finditer(text):
        line, commands = text.count("\n", 0, found.start("commands")), found["commands"]
        shown = found["shown"] or ""
        for old, new in re.findall(r"<!-- test: (.*?) => ?(.*?) -->", found["changes"]):
            if old not in commands + shown:
                sys.exit(f"{page}:{line}: the block has no {old!r} to replace")
            commands, shown = commands.replace(old, new), shown.replace(old, new)
        steps.append(Step(line, commands, shown, bool(found["changes"])))
    if len(steps) != len(re.findall(r"^\s*```(?:sh|bash|shell|console)$", text, re.MULTILINE)):
        sys.exit(f"{page}: commands must be in `sh` blocks that are not indented")
    return steps


def first_missing_line(step: Step, printed: str) -> str | None:
    def masked(line: str) -> str:
        return " ".join(re.sub(NUMBER if step.is_changed else FIGURE, "#", line).split())

    remaining = map(masked, printed.splitlines())
    for line in filter(str.strip, step.shown.splitlines()):
        pattern = ".*".join(re.escape(part.strip()) for part in masked(line).split("…"))
        if line.strip() != "…" and not any(re.fullmatch(pattern, candidate) for candidate in remaining):
            return line
    return None


def run(steps: list[Step], scratch: Path) -> int:
    """Leaves what each step prints in a file that is named after its line."""
    home, work = scratch / "home", scratch / "work"
    home.mkdir()
    shutil.copytree(TOP / "examples", work / "examples")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("TORUSDRIVE_", "XDG_"))}
    environment |= {
        "HOME": str(home),
        "PATH": f"{TOP}/build/bin:{os.environ['PATH']}",
        "CHECKOUT": str(TOP),
        "XDG_CACHE_HOME": str(TOP / "build/cache"),
    }
    script = scratch / "script"
    script.write_text("".join(f"exec >>'{scratch}/{step.line}' 2>&1\n{step.commands}" for step in steps))
    command = ["bash", "-e", "-o", "pipefail", str(script)]
    shell = subprocess.Popen(command, cwd=work, env=environment, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        return shell.wait(PATIENCE_SECONDS)
    finally:
        # A page may leave an emulator running in the background.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def follow(page: Path, verbose: bool) -> bool:
    """Prints every block that differs from the page, and says whether all agree."""
    steps, start = steps_of(page), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        status = run(steps, Path(folder))
        logs = [(step, Path(folder, str(step.line))) for step in steps]
        outputs = [(step, log.read_text(errors="replace")) for step, log in logs if log.exists()]
    for step, printed in outputs if verbose else []:
        print(f"--- {page}:{step.line}\n{step.commands}--- prints\n{printed}")
    faults = []
    if status != 0 or len(outputs) != len(steps):
        step, printed = outputs.pop()
        faults.append(f"{page}:{step.line}: this block stopped with status {status}:\n{step.commands}\n{printed}")
    for step, printed in outputs:
        if (line := first_missing_line(step, printed)) is not None:
            faults.append(f"{page}:{step.line}: the page shows\n{line}\nbut the block printed\n{printed}")
    print("\n".join(faults) or f"ok: {page}, {len(steps)} blocks ({time.monotonic() - start:.0f} s)", flush=True)
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path, nargs="+")
    parser.add_argument("-v", "--verbose", action="store_true", help="show what each block prints")
    arguments = parser.parse_args()
    agreed = [follow(page, arguments.verbose) for page in arguments.pages]
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
