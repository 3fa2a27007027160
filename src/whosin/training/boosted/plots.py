"""Pictures of a training run: the error by round, and the features chosen."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from whosin.models.boosted import WINDOW
from whosin.training.boosted.waldboost import Round

_SHOWN = 4, 8


def plot_errors(history: Sequence[Round], file: Path) -> None:
    errors, missed, passed = np.transpose(history)
    rounds = np.arange(1, len(history) + 1)
    figure = Figure((7, 7), layout="constrained")
    weak, strong = figure.subplots(2, sharex=True)
    weak.plot(rounds, errors)
    weak.set(title="Each new stump, under its round's weights", ylabel="Error", ylim=(0, 0.5))
    strong.plot(rounds, missed, label="Faces rejected")
    strong.plot(rounds, passed, label="Other windows not yet rejected")
    strong.set(title="The classifier, on held-out scenes", xlabel="Round", ylabel="Share")
    strong.set(xscale="log", yscale="log")
    strong.legend()
    figure.savefig(file)


def plot_features(stumps: np.ndarray, mean_face: np.ndarray, file: Path) -> None:
    """Draw the first features on the mean face, white where a face is the brighter."""
    figure = Figure((10, 5.8), layout="constrained")
    panels = figure.subplots(*_SHOWN).ravel()
    for panel in panels:
        panel.set_axis_off()
    for number, (panel, stump) in enumerate(zip(panels, stumps, strict=False), 1):
        x, y, width, height, across, down = stump["feature"].tolist()
        signs = (-1) ** np.indices((down, across)).sum(axis=0) * np.sign(stump["vote"])
        extent = x, x + width * across, y + height * down, y
        panel.imshow(mean_face, "gray", extent=(0, WINDOW, WINDOW, 0), interpolation="bicubic")
        panel.imshow(signs, "gray", extent=extent, alpha=0.75, interpolation="nearest")
        panel.set(xlim=(0, WINDOW), ylim=(WINDOW, 0), title=f"{number}: {abs(stump['vote']):.2f}")
    figure.savefig(file)
