"""Opening a library, and filling it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import platformdirs

from whosin.errors import UsageError
from whosin.library import scanning, suggesting, upkeep
from whosin.library.catalogue import Catalogue
from whosin.library.surveying import Tally
from whosin.media.walk import Paths, existing_paths
from whosin.models.engine import Device
from whosin.models.pack import Models, load_pack
from whosin.paths import File, absolute
from whosin.store import locations, overview
from whosin.store import people as stored_people
from whosin.store.database import Database
from whosin.types import Failure, Progress, ScanReport


def default_file() -> Path:
    folder = platformdirs.user_data_path("whosin", appauthor=False)
    return absolute(os.environ.get("WHOSIN_LIBRARY") or folder / "library.whosin")


def path_or_id(file: File | int) -> Path | int:
    return file if isinstance(file, int) else absolute(file)


class Base:
    def __init__(
        self,
        file: File | None = None,
        *,
        models: Models = "builtin",
        detector: str | None = None,
        device: Device = "cpu",
        create: bool = True,
    ) -> None:
        self.file = absolute(file) if file else default_file()
        if not (create or self.file.exists()):
            raise UsageError(f"There is no library at {self.file}; `scan` makes one.")
        self._pack = load_pack(models, detector, device)
        self._catalogue = Catalogue(self._pack)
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
        cues: Literal["all", "face"] = "all",
    ) -> ScanReport:
        """Read the new and changed files under `paths`, and sort their faces into people.

        `exclude` takes names, paths and shell patterns. `workers` defaults to one per core.
        With `cues="face"` no body is looked for, so nobody is suggested by their clothes.
        """
        if cues not in ("all", "face"):
            raise UsageError(f"cues is all or face, not {cues!r}.")
        pack = self._pack if cues == "all" else replace(self._pack, people=None)
        roots = [root for group in paths for root in existing_paths(group)]
        patterns = [exclude] if isinstance(exclude, str) else exclude
        tally = scanning.scan(self._database, pack, roots, patterns, progress, workers)
        return self._report(tally, workers)

    def settle(self) -> None:
        """Finish the grouping that a scan or a decision has left. `people` and `find` do it too."""
        self._settle(None)

    def failures(self) -> list[Failure]:
        """Return the files that could not be read, each with its reason."""
        with self._database.reading() as sql:
            return locations.failures(sql)

    def _settle(self, threads: int | None) -> None:
        upkeep.settle(self._database, self._catalogue)
        suggesting.suggest(self._database, self._pack, threads)

    def _report(self, tally: Tally, threads: int | None = None) -> ScanReport:
        self._settle(threads)
        with self._database.reading() as sql:
            faces, people = overview.totals(sql)
            faces -= sum(map(len, stored_people.suggested_by_body(sql).values()))
        scanned, unchanged, skipped = (tally.counts[n] for n in ("scanned", "unchanged", "skipped"))
        failures = tuple(tally.failures)
        return ScanReport(scanned, unchanged, skipped, len(failures), faces, people, failures)
