"""Kills whosin at random moments, and checks after each that nothing finished was lost.

python -m tests.faults.kills COUNT [--workers]

Each victim is forked with its networks loaded, so that the kills fall on the work itself.
With --workers it starts processes to read its files, as the command does.
It reports each step once that has returned. The moment is drawn from the time that the same work
took undisturbed; a victim that finishes first does not count.
"""

import itertools
import json
import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import whosin
from tests.support import BIDEN, COLLINS, HOPPER, PORTRAIT, SPEECH, head, pack_with_new

_SOURCES = PORTRAIT, SPEECH, BIDEN, COLLINS, HOPPER


def prepare(root):
    """Make photos, two more packs, and a library that has half of the photos and some decisions."""
    for folder, sides in {"old": (96, 100), "new": (104, 108)}.items():
        (root / folder).mkdir()
        for number, photo in enumerate(_SOURCES):
            for side in sides:
                head(photo, side).save(root / folder / f"{number}-{side}.jpg")
    for kind in ("detector", "embedder"):
        pack_with_new(kind, root / kind)
    with whosin.Library(root / "start") as library:
        library.scan(root / "old", workers=1)
        seen = _by_file(library)
        library.assign(seen["0-96.jpg"], seen["1-96.jpg"], to="Barack")
        library.assign(seen["2-96.jpg"], to="Joe")
        library.reject(seen["2-100.jpg"], person="Joe")
        library.tag(root / "old/4-96.jpg", "Tagged", (0, 0, 9, 9))


def _by_file(library):
    return {a.path.name: a.id for person in library.people() for a in person.appearances}


def scanning(root, file, report):
    with whosin.Library(file) as library:
        library.scan(root / "new", workers=1, progress=lambda done, _: report(done))


def correcting(root, file, report):
    with whosin.Library(file) as library:
        seen = _by_file(library)
        steps = [
            lambda: library.assign(seen["3-96.jpg"], to="Eileen"),
            lambda: library.name("Eileen", "Collins"),
            lambda: library.reject(seen["3-100.jpg"], not_a_face=True),
            lambda: library.born("Barack", "1961"),
            lambda: library.merge("Joe", into="Collins"),
            library.undo,
            lambda: library.hide("Joe"),
            lambda: library.forget("Collins"),
        ]
        report(0)
        for done, step in enumerate(steps, 1):
            step()
            report(done)


def exporting(root, file, report):
    with whosin.Library(file) as library:
        report(0)
        library.export(file.with_name("out") / "people.json", overwrite=True)
        library.export_sidecars(file.with_name("out"))
        library.export_copies(file.with_name("out"), library.photos())
        library.backup(file.with_name("out") / "backup")


def changing_pack(root, file, report):
    report(0)
    for kind in ("embedder", "detector"):
        with whosin.Library(file, models=root / kind) as library:
            library.scan(root / "old", workers=1)


WORKS = scanning, correcting, exporting, changing_pack


def decided(file):
    """Return all that the user has said, read without any of the code under test."""
    queries = [
        "SELECT id, kind FROM decision",
        "SELECT id, name, hidden, born FROM person WHERE name NOT NULL",
        "SELECT sighting, person FROM assignment WHERE accepted",
        "SELECT sighting, person FROM refusal",
        "SELECT asset FROM erasure",
    ]
    with closing(sqlite3.connect(file)) as sql:
        return [sorted(sql.execute(query), key=str) for query in queries]


def _outputs(folder):
    files = {file.name: file for file in folder.glob("[!.]*")}
    return {name: decided(f) if name == "backup" else f.read_bytes() for name, f in files.items()}


def _fresh(root):
    shutil.rmtree(root / "run", ignore_errors=True)
    (root / "run/out").mkdir(parents=True)
    (root / "run/out/people.json").write_bytes(b"earlier")
    return shutil.copy(root / "start", root / "run/library")


def _run(work, root, file, seconds, with_workers):
    """Kill the work so long after its first report. Return its last, and how long it lived."""
    reports, sender = multiprocessing.Pipe(duplex=False)
    if not (victim := os.fork()):
        try:
            multiprocessing.current_process().daemon = not with_workers
            work(root, file, sender.send)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    sender.close()
    done, start = reports.recv(), time.monotonic()
    if seconds is not None:
        time.sleep(seconds)
        os.kill(victim, signal.SIGKILL)
    ending = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
    assert ending in (0, -signal.SIGKILL), "the work failed by itself"
    with suppress(EOFError):
        while reports.poll():
            done = reports.recv()
    return done if ending else None, time.monotonic() - start


def _undisturbed(work, root):
    """Return the decisions after each step, and the files that the work writes."""
    file, states = _fresh(root), {}
    work(root, file, lambda done: states.update({done: decided(file)}))
    return states, _outputs(file.with_name("out"))


def _verify(work, root, file, done, states, outputs):
    with whosin.Library(file) as library:
        assert decided(file) in (states[done], states.get(done + 1))
        if work is scanning:
            assert len(library.photos(folder=root / "new")) >= done
    with whosin.Library(file) as library:
        before = decided(file)
        assert (report := library.check()).ok, report
        assert not report.repaired
        if work is scanning:
            assert library.scan(root / "new", workers=1).unchanged >= done
            assert len(library.photos()) == 20
        assert {"0-96.jpg", "1-96.jpg"} <= {
            a.path.name for a in library.person("Barack").appearances
        }
    if work is changing_pack:
        work(root, file, lambda _: None)
    assert decided(file) == before
    for name, content in _outputs(file.with_name("out")).items():
        assert content in (outputs[name], b"earlier"), name


def campaign(root, count, with_workers):
    """Return the number of kills in each kind of work. A loss is an AssertionError."""
    # A daemon reads files itself, so the networks are loaded here for each victim to inherit.
    multiprocessing.current_process().daemon = True
    prepare(root)
    dice, kills, plans = random.Random(0), Counter(), {}
    for work in (scanning, changing_pack) if with_workers else WORKS:
        expected = _undisturbed(work, root)
        plans[work] = expected, _run(work, root, _fresh(root), None, with_workers)[1]
    for work in itertools.islice(itertools.cycle(plans), count):
        (expected, seconds), done = plans[work], None
        while done is None:
            file = _fresh(root)
            done, waited = _run(work, root, file, dice.uniform(0, seconds), with_workers)
            if done is None:
                # The machine was busier when the work was timed.
                plans[work] = expected, (seconds := min(seconds, waited))
        _verify(work, root, file, done, *expected)
        kills[f"{work.__name__} after step {done}"] += 1
    return kills


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        kills = campaign(Path(folder), int(sys.argv[1]), "--workers" in sys.argv)
    print(json.dumps(kills, sort_keys=True))
