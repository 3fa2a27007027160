"""Each clip that is given, from end to end."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import av

import whosin
from benchmarks import peer
from benchmarks.speed import clocks
from benchmarks.speed.bench import Bench
from benchmarks.speed.table import Row


def _decode(clip: Path) -> None:
    with av.open(clip) as video:
        video.streams.video[0].cctx.thread_type = "AUTO"
        for _ in video.decode(video=0):
            pass


def _row(job: str, clip: Path, call: Callable[[Path], object], *arguments: object) -> Row:
    """Python goes first, so that the command finds the networks compiled."""
    with av.open(clip) as video:
        title = f"{video.duration / av.time_base:.0f} s, {video.streams.video[0].cctx.height}p"
    row = Row(f"`{job}`", title, decoding=clocks.once(partial(_decode, clip)), base="command")
    row.python = clocks.once(partial(call, clip))
    row.command = clocks.command(job, clip, *arguments, "--json")
    return row


def scanning(bench: Bench) -> Iterator[Row]:
    for number, clip in enumerate(bench.options.videos):
        with whosin.Library(bench.scratch / f"clip{number}.python") as library:
            other = library.file.with_suffix(".command")
            yield _row("scan", clip, library.scan, "--library", other)


def tracking(bench: Bench) -> Iterator[Row]:
    script = Path(peer.__file__).with_name("peer_track.py")
    for clip in bench.options.videos:
        row = _row("track", clip, whosin.track)
        if python := bench.options.peer_python:
            tracks = bench.scratch / "peer.txt"
            row.peer = clocks.script(script, bench.peer_models, clip, tracks, python=python)
        yield row


def blurring(bench: Bench) -> Iterator[Row]:
    copy = bench.scratch / "blurred.mp4"
    for clip in bench.options.videos:
        blur = partial(whosin.blur, target=copy, overwrite=True)
        yield _row("blur", clip, blur, copy, "--overwrite")


def reading_pulses(bench: Bench) -> Iterator[Row]:
    for clip in bench.options.videos:
        yield _row("pulse", clip, whosin.pulse)


JOBS = {"scan-video": scanning, "track": tracking, "blur-video": blurring, "pulse": reading_pulses}
