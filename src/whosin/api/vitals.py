"""Heart rates from a video."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from whosin.geometry import prominences
from whosin.identity.linking import link
from whosin.media.output import new_file
from whosin.media.video import Video
from whosin.media.walk import existing_paths
from whosin.models.engine import Device
from whosin.models.pack import Models, Pack, load_pack
from whosin.paths import File
from whosin.pipeline.footage import FOR_TRACKS, read_footage
from whosin.pipeline.reader import reader_for
from whosin.render.waves import FORMATS, plot_pulses
from whosin.trail import Trail
from whosin.types import Box, Progress
from whosin.vitals import Pulse


def pulse(
    video: File,
    *,
    plot: File | None = None,
    overwrite: bool = False,
    models: Models = "builtin",
    detector: str | None = None,
    device: Device = "cpu",
    progress: Progress | None = None,
) -> Pulse:
    """Return the main person's heart rate, with everyone else's in `others`.

    `plot` writes a picture of each person's waveform and rate over time.
    """
    pack, (path,) = load_pack(models, detector, device), existing_paths(video)
    picture = (
        nullcontext() if plot is None else new_file(plot, FORMATS, [path], overwrite=overwrite)
    )
    with picture as draft:
        result = read_pulse(pack, path, progress)
        if draft:
            plot_pulses([result, *result.others], draft)
    return result


def read_pulse(pack: Pack, path: Path, progress: Progress | None = None) -> Pulse:
    """Read the video twice: for where the faces are, and then for their colours."""
    # These load SciPy, which takes a while.
    from whosin.heartbeat.measuring import measure
    from whosin.pipeline.skin import read_traces

    with Video(path) as video:
        footage = read_footage(reader_for(pack), video, FOR_TRACKS, _half(progress, 0))
    if not footage.tracks:
        return Pulse(reason="no face was found", fault=footage.fault)
    trails, people = [track.trail for track in footage.tracks], link(pack, footage.tracks).tolist()
    rows = _best_of_each(trails, people, (footage.reel.width, footage.reel.height))
    with Video(path) as video:
        traces = read_traces(video, trails, rows, _half(progress, 1))
    main, *others = (
        replace(measure(trace), person=people[row], box=_middle_box(trails[row]))
        for row, trace in zip(rows, traces, strict=True)
    )
    return replace(main, others=tuple(others), fault=footage.fault)


def _best_of_each(trails: Sequence[Trail], people: list[int], size: tuple[int, int]) -> list[int]:
    """Return the row of each person's longest trail, the main person's first."""
    seconds = np.array([trail.end - trail.start for trail in trails])
    longest = {people[row]: row for row in seconds.argsort().tolist()}
    standing = seconds * prominences(np.array([_middle_box(trail) for trail in trails]), size)
    return sorted(longest.values(), key=lambda row: -standing[row])


def _middle_box(trail: Trail) -> Box:
    return tuple(trail.at(np.array([(trail.start + trail.end) / 2])).boxes[0].tolist())


def _half(progress: Progress | None, which: int) -> Progress | None:
    return progress and (lambda done, total: progress((which * total + done) // 2, total))
