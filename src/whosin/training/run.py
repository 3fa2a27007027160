"""A whole training run: prepare the data, train, and export into a pack."""

import itertools
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from msgspec import structs

from whosin.errors import UsageError
from whosin.models.pack import BUILTIN, checksum, load_pack
from whosin.training import loop, weights
from whosin.training.appearance import AppearanceRecipe
from whosin.training.detector.bodies import body_scenes
from whosin.training.detector.recipe import DetectorRecipe
from whosin.training.detector.scenes import Scene, face_scenes, read_scenes, write_scenes
from whosin.training.detector.subjects import BODIES, FACES
from whosin.training.faces.attributes import AttributeRecipe
from whosin.training.faces.corpus import Corpus, faces_of
from whosin.training.faces.crops import write_shards
from whosin.training.faces.embedder import EmbedderNetwork, EmbedderRecipe
from whosin.training.faces.own import OwnPeopleRecipe
from whosin.training.faces.placer import PlacerRecipe
from whosin.training.faces.targets import Targets
from whosin.training.layers import as_bytes
from whosin.training.paper.recipe import PaperRecipe
from whosin.training.plan import Plan
from whosin.training.teachers.bodies import TeacherBodies

_EXAMPLES = 64

log = logging.getLogger(__name__)


def _loading(plan: Plan) -> tuple[torch.device, int]:
    """Return the device and its loaders. A processor's cores are better spent on the network."""
    device = torch.device(plan.device)
    return device, 0 if device.type == "cpu" else plan.threads


def _detector(plan: Plan) -> loop.Recipe:
    if plan.variant:
        return PaperRecipe(plan.variant, face_scenes(plan), plan.data, *_loading(plan))
    return DetectorRecipe(face_scenes(plan), plan.data, FACES, *_loading(plan))


def _body_scenes(plan: Plan) -> list[Scene]:
    if not (file := plan.run / "body-scenes.jsonl").exists():
        faces, teacher = face_scenes(plan), TeacherBodies(plan.teachers, torch.device(plan.device))
        log.info("Labelling bodies with the teacher")
        write_scenes(body_scenes(faces, plan.data, teacher), file)
    return read_scenes(file)


def _corpus(plan: Plan) -> Corpus:
    write_shards(plan.data, plan.teachers, plan.run / "faces", plan.threads)
    return Corpus(plan.run / "faces", torch.device(plan.device))


def _embedder(plan: Plan) -> loop.Recipe:
    if plan.people:
        return OwnPeopleRecipe(plan.people, load_pack(plan.start or BUILTIN), _loading(plan)[0])
    corpus = _corpus(plan)
    return EmbedderRecipe(corpus, Targets(corpus, plan.teachers))


def _attributes(plan: Plan) -> AttributeRecipe:
    corpus, embedder, builtin = _corpus(plan), EmbedderNetwork(), load_pack()
    rows = corpus.rows(corpus.is_face)
    faces = as_bytes(faces_of(corpus.crops(rows[:: len(rows) // _EXAMPLES + 1])))
    weights.load_exported(embedder, builtin.checked_file(builtin.embedder), faces)
    return AttributeRecipe(corpus, plan.labels, embedder)


# By the network's name in a pack.
RECIPES: dict[str, Callable[[Plan], loop.Recipe]] = {
    "detector": _detector,
    "people": lambda p: DetectorRecipe(_body_scenes(p), p.data, BODIES, *_loading(p)),
    "embedder": _embedder,
    "placer": lambda p: PlacerRecipe(_corpus(p)),
    "attributes": _attributes,
    "appearance": lambda p: AppearanceRecipe(p.data, torch.device(p.device)),
}


def train(kind: str, plan: Plan) -> Path:
    """Return the folder of a pack with the new network."""
    try:
        torch.zeros(1, device=plan.device)
    except (AssertionError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise UsageError(f"The device '{plan.device}' cannot be used: {reason}") from error
    torch.manual_seed(0)
    torch.set_num_threads(plan.threads)
    cv2.setNumThreads(1)
    (plan.run / kind).mkdir(parents=True, exist_ok=True)
    return train_and_export(RECIPES[kind](plan), kind, plan)


def train_and_export(recipe: loop.Recipe, kind: str, plan: Plan) -> Path:
    batches = itertools.islice(recipe.batches(0), 4)
    examples = [as_bytes(batch["images"][:_EXAMPLES]) for batch in batches]
    if plan.start:
        _load_start(recipe, kind, plan, examples[0])
    loop.train(recipe, plan.run / kind, plan.minutes, torch.device(plan.device))
    recipe.finish()

    pack = load_pack(plan.pack_folder())
    float_file, file = plan.run / kind / "float.onnx", pack.folder / f"{kind}.onnx"
    described = getattr(load_pack(plan.start or BUILTIN), kind)
    spec = structs.replace(described, file=file.name, **recipe.description())
    weights.export_float(recipe.network, examples[0][:2], recipe.is_free_size, float_file)
    weights.quantise(float_file, examples, spec.pixels, file)
    replace(pack, **{kind: structs.replace(spec, sha256=checksum(file))}).save()
    return pack.folder


def _load_start(recipe: loop.Recipe, kind: str, plan: Plan, images: np.ndarray) -> None:
    origin = load_pack(plan.start or BUILTIN)
    if kind not in origin.networks:
        raise UsageError(f"The pack {plan.start} has no {kind} network to go on from.")
    try:
        weights.load_exported(recipe.network, origin.checked_file(origin.networks[kind]), images)
    except (KeyError, RuntimeError) as error:
        raise UsageError(f"The {kind} of {plan.start} has another design than this one.") from error
    recipe.to(torch.device(plan.device)).adapt_to_loaded_weights()
