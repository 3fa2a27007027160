"""The teachers of identity."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from whosin.imaging.align import FACE_SIDE
from whosin.models.engine import Network
from whosin.models.specs import Pixels
from whosin.training.layers import as_bytes
from whosin.training.teachers import IMAGENET_DEVIATION, IMAGENET_MEAN
from whosin.training.teachers.graph import Graph

Embed = Callable[[torch.Tensor], torch.Tensor]

_TEACHERS = (
    ("edgeface_xs.onnx", "embedding", Pixels(mean=(127.5,) * 3, deviation=(127.5,) * 3)),
    ("mobilefacenet.onnx", "output0", Pixels(mean=IMAGENET_MEAN, deviation=IMAGENET_DEVIATION)),
)


class TeacherEmbedders:
    """EdgeFace-XS (George et al. 2023) and MobileFaceNet, side by side."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._teachers = [
            _on_the_processor(folder / file, output, pixels)
            if device.type == "cpu"
            else _on_a_gpu(folder / file, pixels, device)
            for file, output, pixels in _TEACHERS
        ]

    def __call__(self, faces: torch.Tensor) -> list[torch.Tensor]:
        """Return each teacher's unit embeddings of (N, 3, 112, 112) faces."""
        return [functional.normalize(embed(faces).float()) for embed in self._teachers]


def _on_the_processor(file: Path, output: str, pixels: Pixels) -> Embed:
    """There OpenVINO is several times as fast as PyTorch."""
    network = Network(file, pixels, [output], (1, FACE_SIDE, FACE_SIDE))
    return lambda faces: torch.from_numpy(
        np.concatenate([network.run(face[None])[0] for face in as_bytes(faces)])
    )


def _on_a_gpu(file: Path, pixels: Pixels, device: torch.device) -> Embed:
    graph = Graph(file).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    mean, deviation = torch.tensor([pixels.mean, pixels.deviation], device=device)[..., None, None]

    @torch.compile(dynamic=False)
    def embed(faces: torch.Tensor) -> torch.Tensor:
        return graph((faces - mean) / deviation)

    def fast(faces: torch.Tensor) -> torch.Tensor:
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16):
            return embed(faces.contiguous(memory_format=torch.channels_last))

    return fast
