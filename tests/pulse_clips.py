"""Clips of photographed faces that move, under flickering light, with a known pulse or none."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

import whosin
from tests import clips
from whosin.geometry import centres, longer_sides, similarity

# How strongly blood changes red, green and blue (de Haan and van Leest 2014), with green as one.
BLOOD = np.array([0.33, 0.77, 0.53]) / 0.77


@dataclass(frozen=True)
class Scene:
    bpm: float | None = 72
    """None films the photograph as it is."""
    depth: float = 0.005
    """The amplitude in green, as a share of the skin's brightness."""
    harmonic: float = 0.25
    """The second harmonic's share of the first's amplitude."""
    rise: float = 0
    """By how many beats a minute the rate climbs from start to end."""
    seconds: float = 12
    rate: int = 20
    face: int = 90
    size: tuple[int, int] = (192, 192)
    sway: float = 0.08
    """In the face's size."""
    sway_hertz: float = 0.3
    flicker: float = 0.01
    flicker_hertz: float = 1.7
    flicker_colour: tuple[float, float, float] = (1, 1, 1)
    noise: float = 1.5
    crf: int = 18
    preset: str = "veryfast"
    keyframes: int = 250
    seed: int = 0

    def beats(self, times):
        """Return the pulse: a wave with a weaker second harmonic, as a finger's sensor gives."""
        if self.bpm is None:
            return np.zeros(len(times))
        phase = 2 * np.pi / 60 * times * (self.bpm + self.rise * (times / self.seconds - 1) / 2)
        return (np.sin(phase) + self.harmonic * np.sin(2 * phase + 1)) / (1 + self.harmonic)


def frames(photo, scene):
    rng, box = np.random.default_rng(scene.seed), whosin.detect(photo).boxes[0]
    scale = scene.face / longer_sides(box)
    image = Image.open(photo).convert("RGB")
    image = image.resize([round(side * scale) for side in image.size], Image.Resampling.LANCZOS)
    still, box = np.asarray(image, np.float32), box * scale
    rows, columns = np.indices(still.shape[:2])
    from_middle = (np.dstack([columns, rows]) - centres(box)) / (box[2:] - box[:2])
    skin = np.clip(8 * (0.56 - np.linalg.norm(from_middle, axis=2)), 0, 1)
    blush = (still * skin[..., None] * BLOOD * scene.depth).astype(np.float32)
    grain = rng.normal(0, scene.noise, (scene.size[1] + 64, scene.size[0] + 64, 3)).astype("f4")

    times, phases = np.arange(0, scene.seconds, 1 / scene.rate), rng.uniform(0, 7, 5)
    for time, beat in zip(times, scene.beats(times), strict=True):
        sways = np.sin(
            2 * np.pi * scene.sway_hertz * time * np.array([1, 0.7, 0.45, 0.3]) + phases[:4]
        )
        x, y, turn, zoom = scene.sway * sways
        place = np.divide(scene.size, 2) + scene.face * np.array([x, y / 2])
        pose = similarity(1 + zoom / 3, 40 * turn, centres(box), place)
        moved = cv2.warpAffine(
            still + blush * np.float32(beat), pose, scene.size, borderMode=cv2.BORDER_REPLICATE
        )
        flicker = scene.flicker * np.sin(2 * np.pi * scene.flicker_hertz * time + phases[4])
        lit = cv2.transform(moved, np.diag(1 + flicker * np.array(scene.flicker_colour)))
        left, top = rng.integers(64, size=2)
        noise = grain[top : top + scene.size[1], left : left + scene.size[0]]
        yield cv2.add(lit, noise, dtype=cv2.CV_8U)


def write(file, pictures, scene):
    def prepare(stream):
        stream.cctx.options = {
            "preset": scene.preset,
            "crf": str(scene.crf),
            "g": str(scene.keyframes),
            "threads": "1",
        }

    return clips.write(file, pictures, rate=scene.rate, prepare=prepare)


def film(file, photo, scene):
    return write(file, frames(photo, scene), scene)


def at_random(rng, has_pulse):
    """Draw a scene from the range of cameras, light and motion that the figures are given for."""
    is_tinted = rng.random() < 0.25
    is_fixed = not has_pulse and rng.spawn(1)[0].random() < 0.3
    return Scene(
        bpm=rng.uniform(45, 180) if has_pulse else None,
        depth=rng.uniform(0.003, 0.005),
        rise=rng.uniform(-4, 4),
        seconds=int(rng.choice([12, 20, 30])),
        rate=int(rng.choice([24, 25, 30, 30])),
        face=int(rng.uniform(100, 180)),
        size=(352, 288),
        sway=rng.uniform(0.02, 0.15) * (not is_fixed),
        sway_hertz=rng.uniform(0.15, 0.6) if rng.random() < 0.8 else rng.uniform(0.6, 1.5),
        flicker=rng.uniform(0.005, 0.03),
        flicker_hertz=rng.uniform(0.7, 3),
        flicker_colour=tuple(rng.uniform(0.6, 1, 3)) if is_tinted else (1, 1, 1),
        noise=rng.uniform(0.5, 3),
        crf=int(rng.choice([18, 20, 23])),
        preset=str(rng.choice(["ultrafast", "veryfast", "medium"])),
        keyframes=int(rng.choice([30, 60, 250, 250])),
        seed=int(rng.integers(2**31)),
        harmonic=rng.uniform(0, 0.5),
    )
