"""`detect`, `embed`, `analyze` and `verify`."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output

commands = typer.Typer()

Columns = dict[str, Callable[[Any], object]]
"""By title, what to show of a face."""

_DETECTION: Columns = {"score": lambda face: face.score, "angle": lambda face: round(face.angle)}
_TRAITS: Columns = {
    "age": lambda face: None if face.age is None else round(face.age),
    "80% interval": lambda face: (
        face.age_interval and "{:.0f} to {:.0f}".format(*face.age_interval)
    ),
    "gender": lambda face: face.gender,
    "expression": lambda face: face.expression,
    "note": lambda face: face.reason,
}


@commands.command()
def detect(
    paths: options.PhotoPaths,
    min_score: options.MinScore = None,
    draw: Annotated[
        Path | None, Option(metavar="DIR", help="Write copies with the faces marked here.")
    ] = None,
    exclude: options.Exclude = None,
    models: options.Models = "builtin",
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Find the faces in photos."""
    verb = functools.partial(
        whosin.detect, min_score=min_score, models=models, detector=detector, device=device
    )
    _list_faces(verb, paths, exclude or [], device, draw, as_json)


@commands.command()
def embed(
    paths: options.PhotoPaths,
    min_score: options.MinScore = None,
    aligned: options.Aligned = False,
    exclude: options.Exclude = None,
    models: options.Models = "builtin",
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Find the faces in photos, with their embeddings (printed by --json)."""
    verb = functools.partial(
        whosin.embed,
        min_score=min_score,
        aligned=aligned,
        models=models,
        detector=detector,
        device=device,
    )
    _list_faces(verb, paths, exclude or [], device, None, as_json)


@commands.command()
def analyze(
    paths: options.PhotoPaths,
    min_score: options.MinScore = None,
    aligned: options.Aligned = False,
    exclude: options.Exclude = None,
    models: options.Models = "builtin",
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Estimate each face's age, apparent gender and expression."""
    verb = functools.partial(
        whosin.analyze,
        min_score=min_score,
        aligned=aligned,
        models=models,
        detector=detector,
        device=device,
    )
    _list_faces(verb, paths, exclude or [], device, None, as_json, _TRAITS)


@commands.command()
def verify(
    first: Annotated[str, Argument(metavar="A")],
    second: Annotated[str, Argument(metavar="B")],
    first_face: Annotated[int | None, Option(help="A's face, as `detect` numbers it.")] = None,
    second_face: Annotated[int | None, Option(help="B's face, as `detect` numbers it.")] = None,
    threshold: options.Threshold = None,
    partial: Annotated[bool, Option("--partial", help="B is a piece of a face.")] = False,
    aligned: options.Aligned = False,
    models: options.Models = "builtin",
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Say whether the main faces of two photos are the same person."""
    match = whosin.verify(
        *options.existing(first, second),
        first_face=first_face,
        second_face=second_face,
        threshold=threshold,
        partial=partial,
        aligned=aligned,
        models=models,
        detector=detector,
        device=device,
    )
    if as_json:
        output.print_json([match])
    elif match.same is None:
        print(f"Cannot tell: {match.reason}.")
    else:
        verdict = "The same person" if match.same else "Different people"
        print(f"{verdict}: similarity {match.similarity:.2f}, threshold {match.threshold:.2f}.")
        shown = "what shows of " if match.evidence == "partial" else ""
        print(f"Compared {shown}the faces at {' and '.join(map(output.box_text, match.boxes))}.")


def _list_faces(
    verb: Callable[[Path], "whosin.Faces"],
    paths: list[str],
    exclude: list[str],
    device: options.DeviceName,
    draw: Path | None,
    as_json: bool,
    columns: Columns = _DETECTION,
) -> None:
    from whosin.api import batch
    from whosin.api.json_form import plain

    photos, failures = batch.list_photos(paths, exclude)
    if draw is not None:
        verb = batch.drawing(verb, photos, draw)
    rows: list[list[object]] = []
    with output.progress("Reading") as progress:
        for path, faces in zip(photos, batch.for_each(verb, photos, progress, device), strict=True):
            if isinstance(faces, whosin.Failure):
                failures.append(faces)
            elif as_json:
                output.print_json([{"path": path} | plain(faces)])
            else:
                rows += [
                    [path, index, output.box_text(face.box), *(of(face) for of in columns.values())]
                    for index, face in enumerate(faces)
                ] or [[path, "none", None, *(None for _ in columns)]]
    output.print_table(["photo", "face", "box", *columns], rows)
    output.exit_for(failures)
