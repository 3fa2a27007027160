"""Damages each kind of file in seeded ways, and reports whatever is no result and no clear error.

python -m tests.faults.mutations COUNT [KIND...]

Each kind is read in a process of its own, with 2 GB of memory and 20 s of processor time a file.
"""

import mmap
import os
import random
import re
import signal
import sys
import tempfile
import traceback
import warnings
import zlib
from collections import Counter
from pathlib import Path

import whosin
from tests.faults.seeds import KINDS

_MEMORY, _SECONDS = 2 * 10**9, 20
_WORDS = [
    *b"0 -1 1e999 -1e308 1e30 nan inf 99999999999999999999 4000000000 0.5 null true".split(),
    *b"""[] {} [[1]] "" "x" " ' , ; \\ / . < & [ { \\ud800 \xff \xc2\xb2""".split(),
    *(b"", b"\n", b"\0", b"9" * 5000, b"[" * 3000),
]
_NUMBERS = [b"\0" * 4, b"\xff" * 4, b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f", b"\x80\0", b"\0\1"]


def mutated(content, dice):
    """Change bytes where there is data, and in text whole values too."""
    data = bytearray(as_bytes(content))
    is_text = isinstance(content, str) or data.startswith(b"<")
    for _ in range(dice.choice([1, 1, 2, 4])):
        places = (dice.randrange(len(data)) for _ in range(200 * bool(data)))
        at = next((at for at in places if any(data[max(at - 3, 0) : at + 1])), 0)
        length, way = dice.choice([1, 2, 4, 16, 64]), dice.randrange(20 if is_text else 12)
        if way < 4 and data:
            data[at] ^= 1 << dice.randrange(8)
        elif way < 7:
            data[at : at + length] = dice.randbytes(length)
        elif way < 9:
            number = dice.choice(_NUMBERS)
            data[at : at + len(number)] = number
        elif way == 9:
            del data[at : at + length]
        elif way == 10:
            data[at:at] = data[at : at + length]
        elif way == 11:
            del data[at:]
        elif values := [v.span() for v in re.finditer(rb'"[^"]*"|\[[^][]*]|[-\w.]+', data)]:
            data[slice(*dice.choice(values))] = dice.choice(_WORDS)
    return _with_good_checksums(data) if data.startswith(b"\x89PNG") else data


def _with_good_checksums(png):
    """Or else nearly every change would stop at the first of them."""
    at = 8
    while (end := at + 8 + int.from_bytes(png[at : at + 4])) + 4 <= len(png):
        png[end : end + 4], at = zlib.crc32(png[at + 4 : end]).to_bytes(4), end + 4
    return png


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def lay_out(seeds, folder):
    """Write each seed in a folder of its own, and make sure that it is read when whole."""
    files = []
    for number, seed in enumerate(seeds):
        for name, content in (seed.beside | {seed.name: seed.content}).items():
            (file := folder / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(as_bytes(content))
        seed.read(file := folder / str(number) / seed.name)
        files.append(file)
    return files


def is_read(seeds, files, number):
    """Return False for a clear refusal."""
    seed, file = seeds[number % len(seeds)], files[number % len(seeds)]
    file.write_bytes(mutated(seed.content, random.Random(number)))
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            seed.read(file)
    except whosin.WhosinError:
        return False
    return True


def _run(kind, count, tally):
    """`tally` holds the next mutation, then how many were read and how many refused."""
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    seeds, causes = KINDS[kind](), Counter()
    files = lay_out(seeds, Path(tempfile.mkdtemp()))
    while (number := tally[0]) < count:
        tally[0] += 1
        signal.setitimer(signal.ITIMER_PROF, _SECONDS)
        signal.alarm(10 * _SECONDS)
        try:
            tally[1 if is_read(seeds, files, number) else 2] += 1
        except Exception as error:
            own = [f for f in traceback.extract_tb(error.__traceback__) if "whosin" in f.filename]
            place = f"{Path(own[-1].filename).name}:{own[-1].lineno}" if own else "its check"
            causes[cause := (place, type(error))] += 1
            if causes[cause] == 1:
                print(f"  {kind} {number}, in {place}: {error!r:.150}", flush=True)


def campaign(kind, count):
    """Return how many mutations were read and how many refused. The rest are faults."""
    tally = memoryview(mmap.mmap(-1, 24)).cast("q")
    while (first := tally[0]) < count:
        if not (child := os.fork()):
            try:
                _run(kind, count, tally)
            except BaseException:
                traceback.print_exc()
            os._exit(0)
        if ending := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            print(f"  {kind} {tally[0] - 1} ended the process with {ending}", flush=True)
        if tally[0] == first:
            break
    return tally[1], tally[2]


if __name__ == "__main__":
    count, faults = int(sys.argv[1]), 0
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        for kind in sys.argv[2:] or KINDS:
            start = sum(os.times()[2:4])
            read, refused = campaign(kind, count)
            faults += (others := count - read - refused)
            seconds = sum(os.times()[2:4]) - start
            print(
                f"{kind}: {read} read, {refused} refused, {others} faults; {seconds:.0f} s",
                flush=True,
            )
    sys.exit(faults > 0)
