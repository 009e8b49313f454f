"""Replications on disk, reused for as long as nothing that they depend on has changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pytest_modelsel.engine.control import Control
from pytest_modelsel.engine.patches import patches
from pytest_modelsel.engine.process_state import ProcessState
from pytest_modelsel.engine.replication import Replication, Task, Warned, checksum, shared
from pytest_modelsel.engine.reuse import files, journal
from pytest_modelsel.engine.reuse.fingerprint import Fingerprint, fingerprint
from pytest_modelsel.engine.reuse.plain import decoded, encoded
from pytest_modelsel.fits.method import Method
from pytest_modelsel.measures.scoring import Fact

#: For each method, so many stored replications are refitted before any is reused.
CHECKS = 2

#: A large fact that no question asked for is stored in only so many replications.
_FOR_FIGURES = 50

#: What the parts of a file's name stand for, after the first, which is the study's title.
_PARTS = (
    "the method, or code or a value that it reaches,",
    "the design",
    "an installed package",
    "a patch, a warning filter or a library's option",
)


@dataclass
class _History:
    """What is known of a method over all of its designs and questions."""

    checks: Counter[Path] = field(default_factory=Counter)
    #: A file that it reads only once still counts in later fits.
    opened: dict[str, bool] = field(default_factory=dict)
    #: The digests of the fingerprints in which files have been looked for.
    searched: set[str] = field(default_factory=set)
    #: For each file of the cache, why it was of no use.
    refitted: dict[Path | None, str] = field(default_factory=dict)


_histories: WeakKeyDictionary[Method, _History] = WeakKeyDictionary()


class _Session:
    """What the tasks under one control share."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        journal.prune(folder)
        self.installed = fingerprint(files.installed()).digest
        self.settings = fingerprint(ProcessState().essentials(), patches(environment=False))
        self._prints: dict[object, Fingerprint] = {}

    def fingerprint(self, value: Method | Fact) -> Fingerprint:
        """As it was when first asked for, and so before these replications ran."""
        if value not in self._prints:
            self._prints[value] = fingerprint(value[:2] if isinstance(value, Fact) else value)
        return self._prints[value]


class Cache:
    """One task's file, as things stand under one control. `notes` is told what is not reused."""

    def __init__(self, folder: Path, task: Task, control: Control, notes: list[str]):
        self._task, self._notes = task, notes
        self._entries: dict[int, dict[str, Any]] = {}
        self._history = _histories.setdefault(task.method, _History())
        self._written = 0
        #: The digest of each file that the code names, until the next fit has ended.
        self._named: dict[str, str] = {}
        #: None if the cache cannot be used.
        self.file: Path | None = None
        with self._unless_the_disk_fails():
            self._session = control.held((_Session, folder), lambda: nullcontext(_Session(folder)))
            self.file = self._name(folder)
            if self.file and self.file.exists():
                self._read(self.file)
            elif self.file:
                self._explain(self.file)
        if reason := self._history.refitted.get(self.file):  # a pilot may have found it
            self._refitted(reason)

    @property
    def must_check(self) -> bool:
        """Whether the next stored replication must be refitted, and given to `check`."""
        return self.file is not None and self._history.checks[self.file.parent] < CHECKS

    def has(self, r: int, facts: Sequence[Fact]) -> bool:
        """Whether replication r is stored with these facts."""
        entry = self._entries.get(r)
        return entry is not None and all(self._key(fact) in entry["facts"] for fact in facts)

    def get(self, r: int, facts: Sequence[Fact]) -> Replication:
        """A stored replication, with those of these facts that it has."""
        entry = self._entries[r]
        stored = entry["facts"]
        return Replication(
            {fact: decoded(stored[key]) for fact in facts if (key := self._key(fact)) in stored},
            tuple(shared(Warned(*warning)) for warning in entry["warnings"]),
            shared(tuple(entry["remarks"])),
        )

    def check(self, r: int, fresh: Replication) -> None:
        """Hold a refit against what is stored, and `clear` if they differ."""
        stored = self.get(r, list(fresh.facts))
        refitted = Replication({fact: fresh.facts[fact] for fact in stored.facts})
        if self.file and refitted.agrees_with(Replication(stored.facts)):
            self._history.checks[self.file.parent] += 1
            return
        self.clear()
        self._refitted(
            f"replication {r} now gives another result: it depends on something unseen, or on "
            "randomness that is not seeded"
        )

    def clear(self) -> None:
        """Remove what is stored of this method, on every design."""
        self._entries = {}
        with self._unless_the_disk_fails():
            if self.file:
                journal.remove(self.file.parent, f"*-{self.file.name.split('-')[1]}-*")

    def prepare(self, facts: Sequence[Fact]) -> None:
        """Call before a fit, which may change what a measure reaches."""
        for fact in facts if self.file else ():
            self._key(fact)

    def watching(self) -> AbstractContextManager[None]:
        """A context in which the files that are read become a condition for reuse."""
        return files.opened(self._history.opened)

    def put(self, r: int, done: Replication, asked: Sequence[Fact]) -> None:
        """Store those of these facts that are new."""
        self._note_outputs()
        if self.file is None or not done.repeatable:
            return
        known, new = self._entries.get(r, {}).get("facts", ()), {}
        for fact, value in done.facts.items():
            is_wanted = not fact.size or fact in asked or self._written < _FOR_FIGURES
            if is_wanted and (key := self._key(fact)) and key not in known:
                with suppress(TypeError):
                    new[key] = encoded(value)
        if not new:
            return
        self._written += 1
        inputs = {file: files.digest_of(file) for file in files.only_read(self._history.opened)}
        entry = {"r": r, "facts": new, "warnings": done.warnings, "remarks": done.remarks}
        with self._unless_the_disk_fails():
            if not journal.append(self.file, entry | {"files": inputs}):
                self._note(f"the cache holds at most {journal.FILE_LIMIT // 10**6} MB of a study")

    def _name(self, folder: Path) -> Path | None:
        task, session = self._task, self._session
        method, design = session.fingerprint(task.method), fingerprint(task.design)
        reached = {"the method": method, "the design": design, "a patch": session.settings}
        for whose, found in reached.items():
            if doubt := found.doubt or max((code.unseen() for code in found.in_r), default=""):
                self._note(f"not cached, because {whose} reaches {doubt}")
                return None
            self._note_files(found)
        # One draw also shows a change that the design's code does not.
        with self.watching():
            drawn = checksum(task.design.draw(task.seed, 0))
        installed = fingerprint(session.installed, [code.installation() for code in method.in_r])
        title = fingerprint(task.method.label, repr(task.design), task.seed)
        parts = title, method, fingerprint(design.digest, drawn), installed, session.settings
        return folder / f"{'-'.join(part.digest for part in parts)}.jsonl"

    def _read(self, file: Path) -> None:
        reasons = set()
        for entry in journal.read(file):
            if entry is None:
                reasons.add("the cache was damaged")
            elif changed := [f for f, was in entry["files"].items() if files.digest_of(f) != was]:
                reasons.add(f"the file {changed[0]} has changed")
            else:
                for name in entry["files"]:
                    self._history.opened.setdefault(name, False)
                earlier = self._entries.get(entry["r"], {}).get("facts", {})
                self._entries[entry["r"]] = entry | {"facts": earlier | entry["facts"]}
        if reasons and not self._entries:
            self._refitted(max(reasons))

    def _explain(self, file: Path) -> None:
        """Say how this study differs from the nearest stored one with its title."""
        ours = file.stem.split("-")
        others = (other.stem.split("-") for other in file.parent.glob(f"{ours[0]}-*"))
        differences = [
            [part for part, a, b in zip(_PARTS, ours[1:], theirs[1:], strict=False) if a != b]
            for theirs in others
        ]
        if changed := min(differences, key=len, default=None):
            self._refitted(f"{changed[0]} has changed")

    def _key(self, fact: Fact) -> str:
        """Empty for a fact that cannot be stored."""
        found = self._session.fingerprint(fact)
        if found.doubt:
            self._note(f"a measure is not cached, because it reaches {found.doubt}")
        self._note_files(found)
        return "" if found.doubt else found.digest

    def _note_files(self, found: Fingerprint) -> None:
        """A file that the code names counts as read, unless it is seen to be written."""
        if found.digest not in self._history.searched:
            self._history.searched.add(found.digest)
            for file in files.named(found.texts, found.folders):
                self._history.opened.setdefault(file, False)
                self._named[file] = files.digest_of(file)

    def _note_outputs(self) -> None:
        """A fit may write to a file that Python does not open meanwhile, as a logger does."""
        for file, before in self._named.items():
            if files.digest_of(file) != before:
                self._history.opened[file] = True
        self._named.clear()

    def _refitted(self, reason: str) -> None:
        self._history.refitted[self.file] = reason
        self._note(f"nothing stored was reused, because {reason}")

    def _note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    @contextmanager
    def _unless_the_disk_fails(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.file, self._entries = None, {}
            self._note(f"not cached, because the folder cannot be used ({error})")
