import pytest

from tests.support import BIDEN, COLLINS, HOPPER, PORTRAIT, SPEECH, head

# In a head of 200 px.
LEFT_HALF, EYES, CORNER = "45,50,108,160", "45,55,155,112", "0,0,5,5"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("people")
    for person, photos in {
        "obama": (PORTRAIT, SPEECH),
        "biden": (BIDEN, BIDEN),
        "collins": (COLLINS, COLLINS),
        "hopper": (HOPPER,),
    }.items():
        (root / person).mkdir()
        for number, photo in enumerate(photos):
            head(photo, 200).save(root / person / f"{number}.jpg")
    return root


@pytest.fixture
def truth(folders, tmp_path):
    rows = [
        "person,gallery,probe,x1,y1,x2,y2",
        "obama,0.jpg,1.jpg,,,,",
        f"biden,0.jpg,1.jpg,{LEFT_HALF}",
        f"collins,0.jpg,1.jpg,{EYES}",
        f"collins,,1.jpg,{CORNER}",
        f"hopper,,0.jpg,{EYES}",
    ]
    (tmp_path / "pieces.csv").write_text("\n".join(rows))
    return "partial", tmp_path / "pieces.csv", "--images", folders, "--json"


def test_a_piece_that_cannot_be_told_counts_against_the_system(command, truth):
    whole, *slices = command("eval", *truth, "--by", "region", "--by", "kind").lines
    assert (whole["cmc@1"], whole["gallery"], whole["pieces"]) == (0.75, 3, 5)
    assert (whole["named_rightly"] >= 0.5, whole["strangers_named"]) == (True, 0)
    assert ["too small" in failure["reason"] for failure in whole["failures"]] == [True]
    counts = {line["slice"]: line["pieces"] for line in slices}
    assert counts == {"eyes": 2, "no feature": 1, "one half": 1, "whole": 1, "piece": 4}


def test_methods_and_a_sweep_stand_side_by_side(command, truth):
    sweep = "--alpha", 0, "--alpha", 2.1, "--beta", 0.1, "--beta", 0.4
    lines = command("eval", *truth, "--method", "stretched", "--method", "dfm-plain", *sweep).lines
    assert [line["system"].removeprefix("whosin builtin ") for line in lines] == [
        "stretched",
        "dfm-plain a=0 b=0.1",
        "dfm-plain a=0 b=0.4",
        "dfm-plain",
        "dfm-plain a=2.1 b=0.4",
    ]
    assert min(line["cmc@1"] for line in lines[1:]) >= 0.5


def test_folders_give_the_same_random_pieces_each_time(command, folders, tmp_path):
    arguments = "eval", "partial", folders, "--by", "visible", "--json"
    assert command(*arguments).lines == command(*arguments).lines
    whole, only = command(*arguments, "--whole", 1, "--report", tmp_path / "report.html").lines
    assert (whole["cmc@1"], whole["pieces"], only["slice"]) == (1, 4, "80 to 100%")
    assert "CMC" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "best"), "no method 'best'"),
        (("--method", "placed", "--alpha", 1), "belong to"),
        (("--beta", 0), "above 0"),
        (("--whole", 2), "from 0 to 1"),
    ],
)
def test_wrong_use_is_refused(command, truth, options, message):
    result = command("eval", *truth, *options)
    assert (result.code, message in result.err) == (2, True)
