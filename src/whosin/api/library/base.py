"""Opening a library, and filling it."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

import platformdirs

from whosin.errors import ModelError, UsageError
from whosin.library import scanning, suggesting, upkeep
from whosin.library.catalogue import Catalogue
from whosin.library.surveying import Tally
from whosin.media.walk import Paths, existing_paths
from whosin.models.engine import Device
from whosin.models.pack import NAMES, Models, load_pack
from whosin.paths import File, absolute
from whosin.store import locations, overview, settings
from whosin.store import people as stored_people
from whosin.store.database import Database
from whosin.types import Failure, Progress, ScanReport

Cues = Literal["all", "face"]


def default_file() -> Path:
    folder = platformdirs.user_data_path("whosin", appauthor=False)
    return absolute(os.environ.get("WHOSIN_LIBRARY") or folder / "library.whosin")


def path_or_id(file: File | int) -> Path | int:
    return file if isinstance(file, int) else absolute(file)


def _roots(paths: Sequence[Paths]) -> list[Path]:
    return [root for group in paths for root in existing_paths(group)]


def _remembered(file: Path) -> str:
    if not file.exists():
        return "builtin"
    with closing(Database(file)) as database:
        return _models_in(database)


def _models_in(database: Database) -> str:
    """It is kept as JSON, which can hold a path that is not text."""
    with database.reading() as sql:
        return json.loads(settings.get(sql, "models") or '"builtin"')


class Base:
    def __init__(
        self,
        file: File | None = None,
        *,
        models: Models | None = None,
        detector: str | None = None,
        device: Device = "cpu",
        create: bool = True,
    ) -> None:
        self.file = absolute(file) if file else default_file()
        if not (create or self.file.exists()):
            raise UsageError(f"There is no library at {self.file}; `scan` makes one.")
        chosen = _remembered(self.file) if models is None else models
        try:
            self._pack = load_pack(chosen, detector, device)
        except ModelError as error:
            if models is not None or chosen == "builtin":
                raise
            fix = "The library uses it; `whosin people --models PACK` changes that."
            raise ModelError(f"{error} {fix}") from error
        self.models: Models = chosen if chosen in NAMES else str(self._pack.folder)
        self._catalogue = Catalogue(self._pack)
        self._database = Database(self.file)
        if _models_in(self._database) != self.models:
            with self._database.writing() as sql:
                settings.put(sql, "models", json.dumps(self.models))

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
        cues: Cues = "all",
        cluster: str | None = None,
    ) -> ScanReport:
        """Read the new and changed files under `paths`, and sort their faces into people.

        `exclude` takes names, paths and shell patterns. `workers` defaults to one per core.
        With `cues="face"` no body is looked for, so nobody is suggested by their clothes.
        `cluster` is the address of a Ray cluster, whose cores then read the files.
        """
        scan = self._scanner(_roots(paths), exclude, workers, progress, cues)
        if cluster is None:
            return self._report(scan(), workers)
        if workers or self._pack.engine == "gpu":
            raise UsageError("A cluster reads on the cores that Ray has; give no workers or gpu.")
        from whosin.pipeline.cluster import connected

        with connected(cluster):
            tally = scan(on_cluster=True)
        return self._report(tally)

    def watch(
        self,
        *paths: Paths,
        exclude: str | Sequence[str] = (),
        workers: int | None = None,
        progress: Progress | None = None,
        cues: Cues = "all",
        stop: threading.Event | None = None,
    ) -> Iterator[ScanReport]:
        """Scan `paths` now and whenever they change, and yield each report until `stop` is set."""
        from whosin.library.watching import occasions

        if not (roots := _roots(paths)):
            raise UsageError("Give a folder to watch.")
        scan = self._scanner(roots, exclude, workers, progress, cues)
        for has_changed in occasions(roots, self.file, stop):
            report = self._report(scan(), workers)
            if has_changed or report.scanned:
                yield report

    def settle(self) -> None:
        """Finish the grouping that a scan or a decision has left. `people` and `find` do it too."""
        self._settle(None)

    def failures(self) -> list[Failure]:
        """Return the files that could not be read, each with its reason."""
        with self._database.reading() as sql:
            return locations.failures(sql)

    def _scanner(
        self,
        roots: Sequence[Path],
        exclude: str | Sequence[str],
        workers: int | None,
        progress: Progress | None,
        cues: Cues,
    ) -> partial[Tally]:
        if cues not in ("all", "face"):
            raise UsageError(f"cues is all or face, not {cues!r}.")
        pack = self._pack if cues == "all" else replace(self._pack, people=None)
        patterns = [exclude] if isinstance(exclude, str) else exclude
        return partial(scanning.scan, self._database, pack, roots, patterns, progress, workers)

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
