"""Where each face should be embedded: both teachers' views, joined."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from whosin.geometry import unit
from whosin.training.faces.corpus import Corpus, faces_of
from whosin.training.loop import batch_size
from whosin.training.teachers.embedders import TeacherEmbedders

DIMENSIONS = 192
_TEACHER_WEIGHTS = (0.8, 0.5)
_SAME_PERSON = 0.55


class Targets:
    """`stored` has a row for each crop. Calling gives the targets of other faces."""

    def __init__(self, corpus: Corpus, teachers: Path) -> None:
        self._teachers = TeacherEmbedders(teachers, corpus.device)
        # Compiling for these batches as well would take longer than it saves.
        with torch.compiler.set_stance("force_eager"):
            embeddings = self._embeddings(corpus)
        fit_on = corpus.rows(corpus.is_face & ~corpus.held_out)
        self._means = [own[fit_on].mean(dim=0) for own in embeddings]
        joined = self._joined(embeddings)
        self._axes = _principal_axes(joined[fit_on])
        plain = functional.normalize(joined @ self._axes)
        held_out = plain[corpus.rows(corpus.held_out)]
        # Held-out people turn up among the crops without names too.
        alike = torch.cat([(c @ held_out.T > _SAME_PERSON).any(dim=1) for c in plain.split(4096)])
        self.is_usable = ~corpus.held_out & ~(alike.cpu().numpy() & (corpus.people == ""))
        mixed = _towards_their_person(plain.cpu().numpy(), corpus.people)
        self.stored = torch.from_numpy(mixed).to(corpus.device)

    def __call__(self, faces: torch.Tensor) -> torch.Tensor:
        return functional.normalize(self._joined(self._teachers(faces)) @ self._axes)

    def _joined(self, embeddings: list[torch.Tensor]) -> torch.Tensor:
        parts = zip(_TEACHER_WEIGHTS, embeddings, self._means, strict=True)
        return torch.hstack([w * functional.normalize(own - mean) for w, own, mean in parts])

    def _embeddings(self, corpus: Corpus) -> list[torch.Tensor]:
        """Return each teacher's embedding of every crop and its mirror image, computed once."""
        file = corpus.folder / f"teachers-{len(corpus.paths)}.pt"
        if not file.exists():
            everyone, batches = torch.arange(len(corpus.paths), device=corpus.device), []
            for rows in everyone.split(batch_size(512, corpus.device)):
                faces = faces_of(corpus.whole(rows))
                both = self._teachers(torch.cat([faces, faces.flip(3)]))
                batches.append([functional.normalize(torch.add(*own.chunk(2))) for own in both])
            partial = file.with_suffix(".part")
            torch.save([torch.cat(own).half() for own in zip(*batches, strict=True)], partial)
            partial.replace(file)
        return [own.float() for own in torch.load(file, corpus.device, weights_only=True)]


def _principal_axes(sample: torch.Tensor) -> torch.Tensor:
    """Return the main axes, scaled so as to half whiten."""
    variances, axes = torch.linalg.eigh((sample.T @ sample).double().cpu())
    variances, axes = variances[-DIMENSIONS:].clamp(min=1e-6), axes[:, -DIMENSIONS:]
    # An axis's sign is arbitrary; fixing it gives a resumed run the same targets on any machine.
    return (axes * axes.sum(dim=0).sign() / variances**0.25).to(sample)


def _towards_their_person(targets: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Mix in the person's other photos, which averages pose and light out of the target."""
    mixed = targets.copy()
    named = np.flatnonzero(people != "")
    named = named[np.argsort(people[named], kind="stable")]
    for group in np.split(named, np.unique(people[named], return_index=True)[1][1:]):
        # A photo that looks nothing like the rest carries a wrong name.
        agrees = (targets[group] @ targets[group].T > 0.25).astype(np.float32)
        mixed[group] += 2 * agrees @ targets[group] / agrees.sum(axis=1, keepdims=True)
    return unit(mixed)
