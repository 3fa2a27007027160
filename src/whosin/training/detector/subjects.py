"""What differs between detecting faces and detecting bodies."""

import math
from dataclasses import dataclass

Span = tuple[float, float]


@dataclass(frozen=True)
class Subject:
    widths: tuple[int, int, int]
    blocks: tuple[int, int, int]
    # The longer sides that each branch detects. They overlap, so that no size falls between two.
    scales: tuple[Span, Span, Span]
    # The sides to aim at in a mosaic of one, two and four tiles.
    sizes: tuple[Span, Span, Span]
    # Outside these sides a box is neither subject nor background.
    limits: Span
    # How often each source of scenes is drawn.
    shares: dict[str, float]
    mirrored_points: tuple[int, ...]
    # A face is found at any angle, and unlike a body's its box goes on past the picture's edge.
    is_face: bool


FACES = Subject(
    widths=(32, 64, 96),
    blocks=(1, 2, 2),
    scales=((0, 40), (28, 88), (64, math.inf)),
    sizes=((48, 230), (24, 140), (11, 72)),
    limits=(7, 280),
    shares={
        "wider": 0.6,
        "news": 0.17,
        "everyday": 0.11,
        "classrooms": 0.05,
        "animals": 0.035,
        "things": 0.035,
    },
    mirrored_points=(1, 0, 2, 4, 3),
    is_face=True,
)
BODIES = Subject(
    widths=(48, 96, 128),
    blocks=(1, 2, 3),
    scales=((0, 80), (56, 176), (128, math.inf)),
    sizes=((110, 420), (70, 320), (36, 170)),
    limits=(16, math.inf),
    shares={"wider": 0.27, "news": 0.22, "everyday": 0.42, "animals": 0.035, "things": 0.055},
    mirrored_points=(0, 1, 3, 2, 4),
    is_face=False,
)
