"""The folder that bakes are kept in."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from . import _native
from ._bundle import Bundle
from ._types import StrPath


@dataclass(frozen=True)
class Entry:
    """One bake in a cache. Its `bytes` count the parts that it shares with others; its `own_bytes` do not."""

    key: str
    path: Path
    source: Path | None
    bytes: int
    last_use: datetime
    pins: list[str]
    own_bytes: int
    superseded: bool


class Cache:
    """The cache in `folder`, else in RAYKILN_CACHE_DIR, else in the platform's cache folder."""

    def __init__(self, folder: StrPath | None = None) -> None:
        self.folder = (_native.default_cache() if folder is None else Path(folder)).absolute()

    def get(self, name: str) -> Bundle:
        """Opens the bundle that is pinned as `name`, else the only one whose key starts with it."""
        return Bundle(_native.find(self.folder, name))

    def pin(self, name: str, bundle: Bundle | str) -> None:
        """Names a bundle that it holds, or the one with this key, for `get`, and protects it from eviction."""
        _native.pin(self.folder, name, bundle if isinstance(bundle, str) else bundle.key)

    def unpin(self, name: str) -> None:
        """Takes a name away. Its bundle stays until it is evicted."""
        _native.unpin(self.folder, name)

    def entries(self) -> list[Entry]:
        """What it holds, the most recently used first."""
        return [Entry(*fields) for fields in _native.list_cache(self.folder)]

    def evict(
        self,
        *keys: str,
        max_size: int | None = None,
        older_than: timedelta | None = None,
        superseded: bool = False,
        stale: bool = False,
        all: bool = False,
        dry_run: bool = False,
    ) -> list[str]:
        """Deletes what any argument selects, except pinned entries, and returns the keys that went.

        `max_size` selects the least recently used until that many bytes are left, and `superseded` the
        earlier bakes of files that have been baked again with the same options. `stale` takes the
        target parts that this machine cannot use. Open bundles stay usable.
        """
        return _native.evict(self.folder, keys, max_size, older_than, (superseded, stale, all), dry_run)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Cache({str(self.folder)!r})"
