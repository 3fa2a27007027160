"""The open library behind the routes, and the work that goes on between requests."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from fastapi import Depends, Request, Response

from whosin.api.json_form import to_json
from whosin.api.library import Library
from whosin.errors import UsageError, WhosinError
from whosin.models.pack import Models
from whosin.store import people
from whosin.types import Person, ScanReport

_LEAST_REST_SECONDS, _REST_PER_WORK = 2.0, 10


@dataclass(frozen=True)
class ScanState:
    running: bool = False
    path: Path | None = None
    done: int = 0
    total: int | None = None
    report: ScanReport | None = None
    error: str | None = None


class _StoppedError(Exception):
    pass


class _Brief(Library):
    """Its corrections do not list the appearances of their person, who may have thousands."""

    def _after_deciding(self, person: int) -> Person:
        with self._database.reading() as sql:
            return people.described(sql, {person: []})[0]


class Desk:
    """Corrections have a connection of their own, so that no long search or scan holds them up."""

    def __init__(
        self, file: Path | None, models: Models | None = None, detector: str | None = None
    ) -> None:
        self.quick, self.slow, self._scanning = (
            Library(file, models=models, detector=detector) for _ in range(3)
        )
        self.brief: Library = _Brief(file, models=models, detector=detector)
        self.models, self.detector = self.quick.models, detector
        self.scan_state = ScanState()
        self._closing, self._stopping = threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        self._start(threading.Thread(target=self._keep_grouping, daemon=True))
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self.stop_scan()
        for thread in self._threads:
            thread.join(timeout=3)
        if not any(thread.is_alive() for thread in self._threads):
            for library in (self.quick, self.brief, self.slow, self._scanning):
                library.close()

    def start_scan(self, path: Path, exclude: list[str], names: bool) -> None:
        with self._starting:
            if self.scan_state.running:
                raise UsageError(f"A scan of {self.scan_state.path} is under way.")
            self.scan_state = ScanState(running=True, path=path)
            self._stopping.clear()
            self._start(
                threading.Thread(target=self._scan, args=[path, exclude, names], daemon=True)
            )

    def stop_scan(self) -> None:
        self._stopping.set()

    def _start(self, thread: threading.Thread) -> None:
        self._threads.append(thread)
        thread.start()

    def _scan(self, path: Path, exclude: list[str], names: bool) -> None:
        def progress(done: int, total: int) -> None:
            self.scan_state = replace(self.scan_state, done=done, total=total)
            if self._stopping.is_set():
                raise _StoppedError

        library, report, error = self._scanning, None, "The scan failed; the terminal says why."
        try:
            report = library.scan(path, exclude=exclude, progress=progress)
            if names:
                failures = library.import_names(path, source="regions", exclude=exclude).failures
                failures = tuple(dict.fromkeys(report.failures + failures))
                report = replace(report, failed=len(failures), failures=failures)
            error = ""
        except _StoppedError:
            error = "The scan was stopped. It has kept what it finished."
        except WhosinError as failure:
            error = str(failure)
        finally:
            self.scan_state = replace(
                self.scan_state, running=False, report=report, error=error or None
            )

    def _keep_grouping(self) -> None:
        """Show people while a scan runs, and draw the wider conclusions from corrections."""
        rest = 0.0
        while not self._closing.wait(rest):
            start = time.monotonic()
            # A request will meet the same fault, and can report it.
            with suppress(WhosinError):
                self.slow.settle()
            rest = max(_LEAST_REST_SECONDS, _REST_PER_WORK * (time.monotonic() - start))


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


AtDesk = Annotated[Desk, Depends(_desk)]


def answer(result: object) -> Response:
    """Use the one JSON form, whatever the route's declared model."""
    return Response(to_json(result), media_type="application/json")
