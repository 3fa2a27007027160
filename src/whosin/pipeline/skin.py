"""Reads the colour of tracked faces, frame by frame."""

from collections.abc import Sequence

import numpy as np

from whosin.heartbeat.skin import LightMeter, SkinWatcher, Trace
from whosin.media.video import Video
from whosin.trail import Trail
from whosin.types import Progress


def read_traces(
    video: Video, trails: Sequence[Trail], wanted: Sequence[int], progress: Progress | None = None
) -> list[Trace]:
    """Return a trace for each `wanted` trail. The light is measured away from all of them."""
    watchers, meter = {row: SkinWatcher() for row in wanted}, LightMeter()
    starts, ends = np.array([(trail.start, trail.end) for trail in trails]).T
    for frame in video.frames(progress):
        rows = np.flatnonzero((starts <= frame.time) & (frame.time < ends)).tolist()
        if watchers.keys().isdisjoint(rows):
            continue
        boxes = np.vstack([trails[row].at(np.array([frame.time])).boxes for row in rows])
        light = meter.change(frame.pixels(), boxes)
        for row, box in zip(rows, boxes, strict=True):
            if row in watchers:
                watchers[row].watch(frame.time, frame.pixels(), box, light)
    return [watcher.trace() for watcher in watchers.values()]
