"""Results go to standard output; progress and messages go to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import whosin

SOME_FAILED, WRONG_USE = 1, 2
APPEARANCE_COLUMNS = ["appearance", "evidence", "box", "start", "end", "file"]
_SECONDS_BETWEEN_LOG_LINES = 10
_CONTROL_CHARACTERS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)]}


def say(message: str) -> None:
    print(_harmless(message), file=sys.stderr)


def print_json(values: Iterable[object]) -> None:
    for value in values:
        print(whosin.to_json(value))
    sys.stdout.flush()


def print_title(title: str) -> None:
    print(f"\n{_harmless(title)}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    # A column with nothing in it, such as the times of photos, is left out.
    filled = [c for c in zip(header, *rows, strict=True) if any(v is not None for v in c[1:])]
    columns = [[_harmless(_cell(value)) for value in column] for column in filled]
    widths = [max(map(cell_len, column)) for column in columns]
    for line in zip(*columns, strict=True):
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        )
        print("  ".join(cells).rstrip())


def exit_for(failures: Sequence["whosin.Failure"]) -> None:
    """Name each input that failed, and end with the code that says so."""
    name_failures(failures)
    if failures:
        sys.exit(SOME_FAILED)


def name_failures(failures: Sequence["whosin.Failure"]) -> None:
    for failure in failures:
        say(f"whosin: {short_path(failure.path)}: {failure.reason}")


def print_report(report: "whosin.ScanReport", as_json: bool) -> None:
    print_counts(report, as_json)
    exit_for(report.failures)


def print_counts(report: "whosin.ScanReport", as_json: bool) -> None:
    if as_json:
        print_json([report])
    else:
        print(
            f"Read {counted(report.scanned, 'file')}; {report.unchanged:,} unchanged, "
            f"{report.skipped:,} skipped, {report.failed:,} failed.\n"
            f"The library has {counted(report.faces, 'face')}, and "
            f"{counted(report.people, 'person', 'people')} besides passers-by.",
            flush=True,
        )


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def short_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def box_text(box: Sequence[float] | None) -> str:
    return "-" if box is None else ",".join(f"{value:.0f}" for value in box)


def time_text(seconds: float | None) -> str | None:
    from whosin.formats.timecode import clock

    return None if seconds is None else clock(seconds)


def appearance_cells(seen: "whosin.Appearance | None") -> list[object]:
    if seen is None:
        return [None] * len(APPEARANCE_COLUMNS)
    times = map(time_text, (seen.start, seen.end))
    return [seen.id, seen.evidence, box_text(seen.box), *times, seen.path]


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield progress_lines(label)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console, both_on_screen = Console(stderr=True), sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=both_on_screen) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def progress_lines(label: str) -> Callable[[int, int], None]:
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if not done:
            last = time.monotonic()
        elif time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            say(f"{label}: {done:,} of {total:,}")

    return report


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:.2f}"
        case Path():
            return short_path(value)
    return str(value)


def _harmless(text: str) -> str:
    """Keep a file's name from steering the terminal."""
    return text.translate(_CONTROL_CHARACTERS)
