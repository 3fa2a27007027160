"""Compares what a pack says of a network with what its file gives."""

import json
from pathlib import Path

import numpy as np

from whosin.errors import ModelError
from whosin.models.cache import cached
from whosin.models.engine import Network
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

    def sizes() -> bytes:
        network = Network(file, spec.pixels, spec.outputs, (1, side, side))
        outputs = network.run(np.zeros((1, side, side, 3), np.uint8))
        return json.dumps([output.size for output in outputs]).encode()

    if (given := json.loads(cached((spec.sha256, spec.outputs, side), sizes))) != stated:
        raise ModelError(
            f"{file} gives outputs of {given} values for an input of {side} px, "
            f"where its pack.toml means {stated}."
        )
