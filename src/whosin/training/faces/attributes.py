"""The network for age, apparent gender and expression, and its training."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from whosin.errors import DataError
from whosin.training import views
from whosin.training.faces import covers, samples
from whosin.training.faces.corpus import Corpus, Draw, faces_of
from whosin.training.faces.embedder import FEATURES, EmbedderNetwork
from whosin.training.loop import Batch, Recipe, batch_size

_AGES, _EXPRESSIONS, _UNKNOWN = 101, 7, -1
_BATCH = 384
_SHARES = {"utkface": 0.38, "raf-db": 0.38, "fairface": 0.17, "all-age-faces": 0.07}
_LAST_WOMAN_OF_ALL_AGE_FACES = 7380
_HELD_OUT_EVERY = 25
_FAVOUR = 0.25


class AttributeNetwork(nn.Module):
    output_names = ("age", "woman", "expression")

    def __init__(self, embedder: EmbedderNetwork) -> None:
        """It takes over the embedder's layers, as the labelled faces are too few to start on."""
        super().__init__()
        self.trunk, self.widen, self.pool = embedder.trunk, embedder.widen, embedder.pool
        # The first layers see the same edges whatever the task, and cost the most to train.
        self.trunk.stride4.requires_grad_(False)
        self.output = nn.Conv2d(FEATURES, _AGES + 1 + _EXPRESSIONS, 1)

    def forward(self, faces: torch.Tensor) -> tuple[torch.Tensor, ...]:
        features = self.pool(self.widen(self.trunk(faces)).relu_())
        output = self.output(functional.dropout(features, 0.2, self.training)).flatten(1).float()
        return output[:, :_AGES], output[:, _AGES], output[:, _AGES + 1 :]


class AttributeRecipe(Recipe):
    decay, pace = 0.05, 0.4

    def __init__(self, corpus: Corpus, labels: Path, embedder: EmbedderNetwork) -> None:
        super().__init__()
        self.network: AttributeNetwork = AttributeNetwork(embedder)
        self._corpus = corpus
        table = _labels(corpus, labels)
        self._labels = torch.from_numpy(table).to(corpus.device)
        is_labelled = np.isin(corpus.sources, list(_SHARES))
        held_out = is_labelled & (np.arange(len(table)) % _HELD_OUT_EVERY == 0)
        self._held_out = corpus.rows(held_out)
        weights = is_labelled * ~held_out * _rarities(table)
        for source, share in _SHARES.items():
            group = corpus.sources == source
            weights[group] *= share / max(weights[group].sum(), 1e-9)
        self._draw = Draw(weights, corpus.device)

    def batches(self, seed: int) -> Iterator[Batch]:
        torch.manual_seed(seed)
        corpus = self._corpus
        while True:
            rows = self._draw(batch_size(_BATCH, corpus.device))
            crops, _ = samples.covered(corpus.whole(rows), rows, corpus, {covers.obstacle: 0.1})
            shown = (corpus.depths(rows).gt(0) | views.chance(crops, 0.35)).float()
            images = samples.as_seen(crops, shown, slack=1.2, blurred=0.12)
            yield {"images": images, "labels": self._labels[rows]}

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        ages, woman, expressions = self.network(batch["images"])
        youngest, oldest, is_woman, expression = batch["labels"].T
        # For each year: is the person at most that old? An age band leaves its own years open.
        years, at_most = torch.arange(_AGES, device=ages.device), ages.softmax(dim=1).cumsum(dim=1)
        wrong = at_most * (years < youngest[:, None]) + (1 - at_most) * (years >= oldest[:, None])
        age_losses = -(1 - wrong).clamp(min=1e-4).log().sum(dim=1)
        gender_losses = functional.binary_cross_entropy_with_logits(
            woman, 0.02 + 0.96 * is_woman.clamp(min=0), reduction="none"
        )
        expression_losses = functional.cross_entropy(
            expressions, expression, ignore_index=_UNKNOWN, label_smoothing=0.05, reduction="none"
        )
        return {
            "age": 0.08 * (age_losses * (youngest != _UNKNOWN)).mean(),
            "gender": 0.5 * (gender_losses * (is_woman != _UNKNOWN)).mean(),
            "expression": expression_losses.mean(),
        }

    def finish(self) -> None:
        """Undo the favour shown to rare expressions, so that a probability means what it says."""
        expressions = self._labels[:, 3]
        counts = expressions[expressions != _UNKNOWN].bincount(minlength=_EXPRESSIONS).clamp(min=1)
        bias = self.network.output.get_parameter("bias").data
        bias[-_EXPRESSIONS:] += _FAVOUR * (counts / counts.max()).log()

    def validate(self) -> dict[str, float]:
        parts = [self.network(faces_of(self._corpus.crops(r))) for r in self._held_out.split(256)]
        ages, woman, expressions = map(torch.cat, zip(*parts, strict=True))
        youngest, oldest, is_woman, expression = self._labels[self._held_out].T
        medians = (ages.softmax(dim=1).cumsum(dim=1) < 0.5).sum(dim=1)
        results = {
            "age error": (medians - oldest).abs()[(youngest == oldest) & (oldest != _UNKNOWN)],
            "gender right": ((woman > 0) == is_woman)[is_woman != _UNKNOWN],
            "expression right": (expressions.argmax(dim=1) == expression)[expression != _UNKNOWN],
        }
        return {name: values.float().mean().item() for name, values in results.items()}


def _labels(corpus: Corpus, folder: Path) -> np.ndarray:
    """Return a row for each crop: youngest and oldest age, whether a woman, and expression."""
    fairface = _fairface(folder / "fairface/train.csv") if "fairface" in corpus.sources else {}
    table = np.full((len(corpus.paths), 4), _UNKNOWN)
    for row, path in zip(table, corpus.paths, strict=True):
        if found := re.match(r"utkface/train/(\d+)_([01])_", path):
            row[:3] = int(found[1]), int(found[1]), int(found[2])
        elif found := re.match(r"all-age-faces/(\d+)A(\d+)", path):
            row[:3] = int(found[2]), int(found[2]), int(found[1]) <= _LAST_WOMAN_OF_ALL_AGE_FACES
        elif found := re.match(r"raf-db/train/([1-7])/", path):
            row[3] = int(found[1]) - 1
        elif path in fairface:
            row[:3] = fairface[path]
    for name, column in (("age", 0), ("gender", 2), ("expression", 3)):
        if len(set(table[:, column]) - {_UNKNOWN}) < 2:
            raise DataError(f"The training data has fewer than two classes of {name}.")
    return np.minimum(table, _AGES - 1)


def _fairface(file: Path) -> dict[str, tuple[int, int, bool]]:
    labels = {}
    for row in csv.DictReader(file.read_text("utf-8-sig").splitlines()):
        youngest, oldest, *_ = *map(int, re.findall(r"\d+", row["age"])), _AGES - 1
        labels[f"fairface/{row['file']}"] = youngest, oldest, row["gender"] == "Female"
    return labels


def _rarities(table: np.ndarray) -> np.ndarray:
    """Draw babies, old people and rare expressions more often than their numbers would."""
    kinds = np.where(table[:, 3] != _UNKNOWN, -2 - table[:, 3], table[:, 0] // 10)
    _, inverse, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    return counts[inverse] ** -_FAVOUR
