"""Named vocabularies: whole model files in a directory that all workers and replicas share."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from warpword.model.errors import ModelError, WarpwordError
from warpword.model.recognizer import Recognizer
from warpword.model.store.modelfile import Model, save_model
from warpword.service.settings import Settings

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
SUFFIX = ".warpword"
LOADED = 8


class Stored(NamedTuple):
    recognizer: Recognizer
    etag: str  # with its quotes


class VocabularyStore:
    def __init__(self, settings: Settings, base: Recognizer) -> None:
        self.folder, self.capacity = settings.data_dir / "vocabularies", settings.max_vocabularies
        self.base = base
        self._load = lru_cache(LOADED)(self._open)

    def path(self, name: str) -> Path:
        if not NAME.fullmatch(name):
            problem = "a vocabulary's name is 1 to 64 lower-case letters, digits, _ or -"
            raise WarpwordError(problem, "invalid_request")
        return self.folder / f"{name}{SUFFIX}"

    def names(self) -> list[str]:
        return sorted(p.stem for p in self.folder.glob(f"*{SUFFIX}") if NAME.fullmatch(p.stem))

    def recognizer(self, name: str | None) -> Recognizer:
        return self.base if name is None else self.read(name).recognizer

    def read(self, name: str) -> Stored:
        """The file is looked at each time, since another worker may have replaced it."""
        try:
            status = self.path(name).stat()
        except OSError:
            raise _unknown() from None
        return self._load(name, status.st_ino, status.st_mtime_ns, status.st_size)

    def _open(self, name: str, *_version: int) -> Stored:
        base, path = self.base, self.path(name)
        # The tag is read first. If a write comes between, it is the older of the two, and a
        # write that relies on it is refused.
        if not (etag := _etag(path)):
            raise _unknown()
        try:
            return Stored(
                Recognizer.load(path, dtw=base.dtw, grammars=base.grammars, limits=base.limits),
                etag,
            )
        except ModelError:
            damaged = ModelError("the stored vocabulary is damaged, or from a newer warpword")
            raise (damaged if path.exists() else _unknown()) from None

    @contextmanager
    def writing(self, name: str, check: Callable[[str | None], None]) -> Iterator[Writer]:
        """Keep out every other writer, in any process, once `check` accepts the stored ETag."""
        path = self.path(name)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                for abandoned in self.folder.glob(".*.part"):
                    abandoned.unlink()
                check(_etag(path))
                yield Writer(self, name)
        except OSError as error:
            problem = f"nothing was changed: {error.strerror}"
            raise WarpwordError(problem, "storage_failed") from None


class Writer(NamedTuple):
    """What may be done to one vocabulary while the lock is held."""

    store: VocabularyStore
    name: str

    def current(self) -> Recognizer:
        # Not from the cache, which could miss two writes within one tick of the file's clock.
        return self.store._open(self.name).recognizer

    def save(self, model: Model) -> str:
        """Store the model, and return its ETag."""
        path, capacity = self.store.path(self.name), self.store.capacity
        if not path.exists() and len(self.store.names()) >= capacity:
            problem = f"at most {capacity} vocabularies are kept; delete one"
            raise WarpwordError(problem, "too_many_vocabularies")
        save_model(model, path)
        return _etag(path) or ""

    def delete(self) -> None:
        try:
            self.store.path(self.name).unlink()
        except FileNotFoundError:
            raise _unknown() from None


def _etag(path: Path) -> str | None:
    """A hash of the file, so that every replica gives the same tag. None if there is no file."""
    try:
        return f'"{hashlib.sha256(path.read_bytes()).hexdigest()[:32]}"'
    except FileNotFoundError:
        return None


def _unknown() -> WarpwordError:
    return WarpwordError("there is no vocabulary of that name", "unknown_vocabulary")
