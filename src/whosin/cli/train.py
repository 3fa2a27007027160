"""`train` and `fit`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from whosin.cli import options, output
from whosin.errors import UsageError

commands = typer.Typer()

_DATA = Option(metavar="DIR", help="The root of the public training sets.")


class Variant(StrEnum):
    V1 = "v1"
    V2 = "v2"


class Kind(StrEnum):
    DETECTOR = "detector"
    EMBEDDER = "embedder"
    PLACER = "placer"
    SLIDING = "sliding"
    PEOPLE = "people"
    APPEARANCE = "appearance"
    ATTRIBUTES = "attributes"
    BOOSTED = "boosted"


@commands.command()
def train(
    network: Kind,
    data: Annotated[Path | None, _DATA] = None,
    people: Annotated[
        Path | None,
        Option(metavar="DIR", help="Train the embedder on your own folder per person instead."),
    ] = None,
    variant: Annotated[
        Variant | None, Option(help="Train the detector as this published LFFD instead.")
    ] = None,
    teachers: Annotated[
        Path | None, Option(metavar="DIR", help="Holds the teachers' ONNX files.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="DIR", help="Holds the label folders. [default: --data]")
    ] = None,
    minutes: Annotated[float, Option(min=0, help="The time budget, over all runs.")] = 60,
    run: Annotated[
        Path, Option(metavar="DIR", help="For prepared data, checkpoints and the new pack.")
    ] = Path("runs"),
    start: Annotated[
        str | None,
        Option(
            "--from", metavar="NAME|FOLDER", help="A pack to go on from. [default: random weights]"
        ),
    ] = None,
    device: Annotated[str, Option(help="A PyTorch device, such as cpu or cuda.")] = "cpu",
    threads: Annotated[int, Option(min=1, help="Processor cores to use.")] = 1,
    rounds: Annotated[int, Option(min=1, help="Weak classifiers, for boosted.")] = 1600,
) -> None:
    """Train a built-in model, and export it to a pack. Run it again to resume."""
    from whosin.training.plan import Plan

    logging.basicConfig(format="%(message)s")
    logging.getLogger("whosin").setLevel(logging.INFO)
    if (people and network is not Kind.EMBEDDER) or (variant and network is not Kind.DETECTOR):
        raise UsageError("--people is for the embedder, and --variant for the detector.")
    if not (root := people or data):
        raise UsageError("Give the root of the training sets as --data.")
    data, labels = options.existing(root, labels or root)
    teachers = teachers and options.existing(teachers)[0]
    plan = Plan(
        data, labels, teachers, run, minutes, start, device, threads, variant, people and data
    )
    if network is Kind.BOOSTED:
        from whosin.training.boosted.recipe import train_boosted

        folder = train_boosted(plan, rounds)
        advice = f"Use it with --detector boosted; its plots are in {run / 'boosted'}"
    elif network is Kind.SLIDING:
        from whosin.training.sliding import train_projection

        train_projection(folder := plan.pack_folder(), data, minutes)
        advice = "`whosin eval partial` measures it"
    else:
        try:
            from whosin.training.run import train as train_network

            folder = train_network(network.value, plan)
        except ModuleNotFoundError as error:
            extra = "train-people" if network is Kind.PEOPLE else "train"
            raise UsageError(
                f'Training needs {error.name}; in whosin\'s folder, run: pip install ".[{extra}]"'
            ) from error
        advice = (
            f"Fit its thresholds with `whosin fit {folder} --data {'DATA' if people else data}`"
        )
    output.say(f"Wrote the pack {folder}. {advice}.")


@commands.command()
def fit(
    pack: Annotated[Path, typer.Argument(help="The pack's folder; its pack.toml is rewritten.")],
    data: Annotated[Path, _DATA],
    as_json: options.AsJson = False,
) -> None:
    """Fit a pack's thresholds on people whom its networks never trained on."""
    from whosin.experiments.cues import fit_cues
    from whosin.experiments.thresholds import fit_thresholds

    pack, data = options.existing(pack, data)
    with output.progress("Embedding") as progress:
        figures = fit_thresholds(pack, data, progress) | fit_cues(pack, data, progress)
    if as_json:
        output.print_json([figures])
    else:
        output.print_table(["figure", "value"], [[k, f"{v:.4g}"] for k, v in figures.items()])
