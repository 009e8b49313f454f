"""Writing a file so that an interrupted run leaves the old one whole."""

import os
from pathlib import Path


def replace_file(path: Path, text: str) -> None:
    """Write the text beside the file, and then put it in the file's place in one step."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
