"""Reading and correcting a library. `benchmarks/page.py` does so on a far larger one."""

from collections.abc import Iterator
from functools import partial

import whosin
from benchmarks.speed import clocks
from benchmarks.speed.bench import Bench
from benchmarks.speed.table import Row
from tests.support import PORTRAIT, head

_TURNS = range(5)


def _listing(name: str, bench: Bench) -> Iterator[Row]:
    """`people`, `photos` and `questions`."""
    for title, file in bench.libraries.items():
        with whosin.Library(file) as library, clocks.served(file) as client:
            yield Row(
                f"`{name}`",
                title,
                clocks.each(lambda _: getattr(library, name)(), _TURNS),
                clocks.command(name, "--library", file, "--json"),
                clocks.each(lambda _: client.get(name), _TURNS),
            )


def finding(bench: Bench, *, is_piece: bool) -> Iterator[Row]:
    probe, flags = bench.scratch / "probe.jpg", ["--partial"] if is_piece else []
    (head(PORTRAIT, 240, 0).crop((0, 0, 240, 130)) if is_piece else head(PORTRAIT, 480)).save(probe)
    request = {"params": {"partial": is_piece}, "files": {"photo": probe.read_bytes()}}
    for title, file in bench.libraries.items():
        with whosin.Library(file) as library, clocks.served(file) as client:
            find, probes = partial(library.find, partial=is_piece), [probe for _ in _TURNS]
            yield Row(
                f"`{' '.join(['find', *flags])}`",
                title,
                clocks.each(find, probes),
                clocks.command("find", probe, *flags, "--library", file, "--json"),
                clocks.each(lambda _: client.post("find", **request), _TURNS),
                networks=clocks.networks_in(find, probes),
            )


def naming(bench: Bench) -> Iterator[Row]:
    for title, file in bench.libraries.items():
        with whosin.Library(file) as library, clocks.served(file) as client:
            person = library.people()[0].id
            asked = [{"person": person, "name": f"B {turn}"} for turn in _TURNS]
            yield Row(
                "`name`",
                title,
                clocks.each(partial(library.name, person), [f"A {turn}" for turn in _TURNS]),
                clocks.command("name", person, "C", "--library", file, "--json"),
                clocks.each(lambda body: client.post("name", json=body), asked),
            )


def exporting(bench: Bench) -> Iterator[Row]:
    table = bench.scratch / "people.csv"
    for title, file in bench.libraries.items():
        with whosin.Library(file) as library, clocks.served(file) as client:
            yield Row(
                "`export`",
                title,
                clocks.each(partial(library.export, overwrite=True), [table for _ in _TURNS]),
                clocks.command("export", table, "--overwrite", "--library", file),
                clocks.each(lambda _: client.get("export", params={"format": "csv"}), _TURNS),
            )


JOBS = {
    **{name: partial(_listing, name) for name in ("people", "photos", "questions")},
    "find": partial(finding, is_piece=False),
    "find-piece": partial(finding, is_piece=True),
    "name": naming,
    "export": exporting,
}
