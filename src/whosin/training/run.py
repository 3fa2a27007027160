"""A whole training run: prepare the data, train, and export into a pack."""

import logging
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from msgspec import structs

from whosin.errors import UsageError
from whosin.models.pack import BUILTIN, MANIFEST, checksum, load_pack
from whosin.training import loop, weights
from whosin.training.detector.recipe import DetectorRecipe
from whosin.training.detector.scenes import read_scenes, write_scenes
from whosin.training.embedder.corpus import load_corpus
from whosin.training.embedder.crops import write_shards
from whosin.training.embedder.recipe import EmbedderRecipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    data: Path
    labels: Path
    teachers: Path
    run: Path
    minutes: float
    start: str | None = None
    """The pack whose weights to go on from, where the run has no checkpoint yet."""
    device: str = "cpu"
    threads: int = 1


def train_detector(plan: Plan) -> Path:
    """Return the folder of a pack with the new detector."""
    file = _set_up(plan, "detector") / "scenes.jsonl"
    if not file.exists():
        log.info("Labelling photos with the teacher")
        write_scenes(plan.data, plan.labels, plan.teachers, file)
    return train_and_export(DetectorRecipe(read_scenes(file), plan.data), "detector", plan)


def train_embedder(plan: Plan) -> Path:
    """Return the folder of a pack with the new embedder."""
    crops = _set_up(plan, "embedder") / "crops"
    write_shards(plan.data, plan.teachers, crops, plan.threads)
    return train_and_export(EmbedderRecipe(load_corpus(crops), plan.teachers), "embedder", plan)


def train_and_export(
    recipe: loop.Recipe, kind: Literal["detector", "embedder"], plan: Plan
) -> Path:
    folder = plan.run / kind
    rng = np.random.default_rng(0)
    examples = [recipe.sampler(rng)["images"] for _ in range(4)]
    if plan.start:
        pack = load_pack(plan.start)
        weights.load_exported(recipe.network, pack.checked_file(getattr(pack, kind)), examples[0])
        recipe.adapt_to_loaded_weights()
    loop.train(recipe, folder, plan.minutes, torch.device(plan.device))

    target = plan.run / "pack"
    if not (target / MANIFEST).exists():
        shutil.copytree(
            load_pack(plan.start).folder if plan.start else BUILTIN, target, dirs_exist_ok=True
        )
    float_file, file = folder / "float.onnx", target / f"{kind}.onnx"
    weights.export_float(recipe.network, examples[0][:2], kind == "detector", float_file)
    weights.quantise(float_file, examples, file)
    pack = load_pack(target)
    spec = structs.replace(getattr(pack, kind), file=file.name, sha256=checksum(file))
    replace(pack, **{kind: spec}).save()
    return target


def _set_up(plan: Plan, kind: str) -> Path:
    try:
        torch.zeros(1, device=plan.device)
    except (AssertionError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise UsageError(f"The device '{plan.device}' cannot be used: {reason}") from error
    torch.manual_seed(0)
    torch.set_num_threads(plan.threads)
    cv2.setNumThreads(1)
    (plan.run / kind).mkdir(parents=True, exist_ok=True)
    return plan.run / kind
