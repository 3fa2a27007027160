"""`eval` and its kinds."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from whosin.cli import output
from whosin.cli.options import Aligned, AsJson, Detector, MinScore, Threshold

commands = typer.Typer(
    no_args_is_help=True,
    help="Measure whosin, or any system's output files, against labelled data.",
)

Truth = Annotated[str, Argument(metavar="TRUTH", help="The labels: a file or a folder.")]
Results = Annotated[
    list[str] | None,
    Argument(metavar="RESULT", help="Other systems' output. [default: run whosin itself]"),
]
NeededResults = Annotated[list[str], Argument(metavar="RESULT", help="The systems' output.")]
Packs = Annotated[
    list[str] | None,
    Option(metavar="NAME|FOLDER", help="A pack to run beside the results. Repeatable."),
]
Images = Annotated[
    str | None, Option(metavar="DIR", help="Where the truth's photos are. [default: beside it]")
]
By = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Slice by a label, with confidence intervals. Repeatable."),
]
Labels = Annotated[
    str | None, Option(metavar="FILE", help="A table of more labels per photo, for --by.")
]
Report = Annotated[Path | None, Option(metavar="FILE", help="Write one self-contained HTML page.")]
FalsePositiveRates = Annotated[
    list[float] | None, Option("--fpr", help="A false-positive rate. Repeatable.")
]
Iou = Annotated[float, Option(help="The least overlap of a match.")]


@commands.command()
def detection(
    truth: Truth,
    results: Results = None,
    images: Images = None,
    iou: Iou = 0.5,
    min_score: MinScore = None,
    rates: Annotated[
        list[float] | None, Option("--fppi", help="False positives per image. Repeatable.")
    ] = None,
    models: Packs = None,
    detector: Detector = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Precision, recall and AP, by the rules of WIDER FACE, FDDB or COCO."""
    _run("detection", **locals())


@commands.command()
def verification(
    truth: Truth,
    results: Results = None,
    images: Images = None,
    threshold: Threshold = None,
    rates: FalsePositiveRates = None,
    all_pairs: Annotated[
        bool, Option("--all-pairs", help="Compare every two of the listed photos.")
    ] = False,
    aligned: Aligned = False,
    models: Packs = None,
    detector: Detector = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Accuracy, ROC and error rates, on LFW, CFP, IJB-C, a table or a folder per person."""
    _run("verification", **locals())


@commands.command()
def identification(
    truth: Truth,
    results: Results = None,
    images: Images = None,
    distractors: Annotated[
        str | None, Option(metavar="PATH", help="More strangers: photos, or their embeddings.")
    ] = None,
    rates: Annotated[
        list[float] | None,
        Option("--fpir", help="A share of strangers that get a match. Repeatable."),
    ] = None,
    aligned: Aligned = False,
    models: Packs = None,
    detector: Detector = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """CMC, miss rates and open-set FNIR, with any number of distractors."""
    _run("identification", **locals())


@commands.command()
def partial(
    truth: Truth,
    images: Images = None,
    methods: Annotated[
        list[str] | None,
        Option("--method", help="default, placed, dfm, dfm-plain or stretched. Repeatable."),
    ] = None,
    alphas: Annotated[
        list[float] | None, Option("--alpha", help="DFM's reward for likeness. Repeatable.")
    ] = None,
    betas: Annotated[
        list[float] | None, Option("--beta", help="DFM's demand for sparseness. Repeatable.")
    ] = None,
    whole: Annotated[float, Option(help="The share of the probes to leave whole.")] = 0,
    rates: FalsePositiveRates = None,
    models: Packs = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Identification and verification of pieces of faces; --by visible, region or kind."""
    _run("partial", results=None, **locals())


@commands.command()
def grouping(
    truth: Truth,
    results: Results = None,
    images: Images = None,
    models: Packs = None,
    detector: Detector = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Pairwise and BCubed precision, recall and F."""
    _run("grouping", **locals())


@commands.command()
def people(
    truth: Truth,
    images: Images = None,
    models: Packs = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Naming by face and body, on PIPA's index, Market-1501, a table or a folder per person."""
    _run("people", results=None, **locals())


@commands.command()
def tracking(
    truth: Truth,
    results: NeededResults,
    images: Annotated[
        str | None, Option(metavar="DIR", help="Numbered frames, for the report's pictures.")
    ] = None,
    iou: Iou = 0.5,
    by: By = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """MOTA, MOTP, IDF1, HOTA, switches and fixed-mapping mismatches."""
    _run("tracking", **locals())


@commands.command()
def attributes(
    truth: Truth,
    results: Results = None,
    images: Images = None,
    aligned: Aligned = False,
    models: Packs = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Age error, and accuracy and confusion for gender and expression."""
    _run("attributes", **locals())


@commands.command()
def pulse(
    truth: Truth,
    results: Results = None,
    models: Packs = None,
    detector: Detector = None,
    by: By = None,
    labels: Labels = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Heart rates against a finger's signal, in UBFC-rPPG's layout."""
    _run("pulse", **locals())


def _run(
    kind: str,
    truth: str,
    results: list[str] | None,
    report: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    from whosin.experiments import evaluate, tables, write_report

    options = {name: value for name, value in given.items() if value is not None}
    with output.progress("Reading") as progress:
        evaluations = evaluate(
            kind, truth, *results or (), with_intervals=bool(report), progress=progress, **options
        )
    if as_json:
        output.print_json(record for one in evaluations for record in one.records())
    else:
        for table in tables.tables(evaluations):
            if table.title:
                output.print_title(table.title)
            output.print_table(table.header, table.rows)
    for one in evaluations:
        for warning in tables.warnings(one):
            output.say(f"{one.system.name}: {warning}")
        if failures := one.system.failures:
            output.say(
                f"{one.system.name}: no result for {output.counted(len(failures), 'input')}, "
                "which counts against it; --json and --report list them."
            )
    if report:
        write_report(evaluations, report)
        output.say(f"Wrote {report}.")
