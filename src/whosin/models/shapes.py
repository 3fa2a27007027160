"""Compares what a pack says of a network with what its file gives."""

import math
from pathlib import Path

from whosin.errors import ModelError
from whosin.models.engine import output_shapes
from whosin.models.specs import DetectorSpec, EmbedderSpec

_TRIAL_SIDE = 640
# By decoding: for each kind of output, its values per cell.
_VALUES = {"lffd": (15,), "yunet": (1, 1, 4, 10), "scrfd": (2, 8, 20)}


def check(spec: DetectorSpec | EmbedderSpec, file: Path) -> None:
    side: int
    if isinstance(spec, EmbedderSpec):
        side, stated = spec.input_size, [spec.dimensions, *[1] * (len(spec.outputs) - 1)]
    elif spec.decoding in _VALUES:
        cells = [(_TRIAL_SIDE // stride) ** 2 for stride in spec.strides]
        side, stated = _TRIAL_SIDE, [n * count for n in _VALUES[spec.decoding] for count in cells]
    else:
        return
    given = [math.prod(shape) for shape in output_shapes(file, spec.outputs, (1, side, side))]
    if given != stated:
        raise ModelError(
            f"{file} gives outputs of {given} values for an input of {side} px, "
            f"where its pack.toml means {stated}."
        )
