"""Keeps what is known of each mapped module between runs, in a folder that the user may delete at any time."""

import fcntl
import hashlib
import json
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from delays import Json


def digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


class Store:
    def __init__(self, folder: Path, kit: Path) -> None:
        self._folder = folder
        tools = [kit / "recipe", *sorted(Path(__file__).parent.glob("*.py"))]
        self._tools = digest(*(file.read_text() for file in tools))

    def get(self, recipe: list[str], make: Callable[[], Json]) -> Json:
        """Calls `make` if the entry is missing or damaged. Others who want the same entry wait for it."""
        key = digest(self._tools, *recipe)
        entry = self._folder / f"{key}.entry"
        with ExitStack() as lock:
            check = text = ""
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                fcntl.flock(lock.enter_context(entry.with_suffix(".lock").open("w")), fcntl.LOCK_EX)
                check, _, text = entry.read_text(errors="replace").partition("\n")
            if check != digest(key, text):
                text = json.dumps(make(), separators=(",", ":"))
                with suppress(OSError):
                    draft = entry.with_suffix(f".{uuid.uuid4()}")
                    draft.write_text(f"{digest(key, text)}\n{text}")
                    draft.replace(entry)
        # A new entry is read back like an old one, so that both give the same figures.
        found: Json = json.loads(text)
        return found
