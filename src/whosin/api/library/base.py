"""Opening a library, and filling it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import platformdirs

from whosin.errors import UsageError
from whosin.library import scanning, upkeep
from whosin.media.walk import Paths, existing_paths
from whosin.models.pack import Models, load_pack
from whosin.paths import File, absolute
from whosin.store import locations, overview
from whosin.store.database import Database
from whosin.types import Failure, Progress, ScanReport


def default_file() -> Path:
    folder = platformdirs.user_data_path("whosin", appauthor=False)
    return absolute(os.environ.get("WHOSIN_LIBRARY") or folder / "library.whosin")


def path_or_id(file: File | int) -> Path | int:
    return file if isinstance(file, int) else absolute(file)


class Base:
    def __init__(
        self, file: File | None = None, *, models: Models = "builtin", create: bool = True
    ) -> None:
        self.file = absolute(file) if file else default_file()
        if not (create or self.file.exists()):
            raise UsageError(f"There is no library at {self.file}; `scan` makes one.")
        self._pack = load_pack(models)
        self._database = Database(self.file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def scan(
        self,
        *paths: Paths,
        exclude: str | Sequence[str] = (),
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> ScanReport:
        """Read the new and changed files under `paths`, and sort their faces into people.

        `exclude` takes names, paths and shell patterns. `workers` defaults to one per core.
        """
        roots = [root for group in paths for root in existing_paths(group)]
        patterns = [exclude] if isinstance(exclude, str) else exclude
        return self._report(
            scanning.scan(self._database, self._pack, roots, patterns, progress, workers)
        )

    def settle(self) -> None:
        """Finish the grouping that a scan or a decision has left. `people` and `find` do it too."""
        upkeep.settle(self._database, self._pack)

    def failures(self) -> list[Failure]:
        """Return the files that could not be read, each with its reason."""
        with self._database.reading() as sql:
            return locations.failures(sql)

    def _report(self, tally: scanning.Tally) -> ScanReport:
        self.settle()
        with self._database.reading() as sql:
            faces, people = overview.totals(sql)
        scanned, unchanged, skipped = (tally.counts[n] for n in ("scanned", "unchanged", "skipped"))
        failures = tuple(tally.failures)
        return ScanReport(scanned, unchanged, skipped, len(failures), faces, people, failures)
