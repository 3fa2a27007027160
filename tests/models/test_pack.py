import shutil

import pytest

import whosin
from tests.support import HOPPER, pack_with_new
from whosin.models.pack import BUILTIN, load_pack


@pytest.fixture
def pack(tmp_path):
    return shutil.copytree(BUILTIN, tmp_path / "pack")


def test_a_folder_works_as_a_pack(pack):
    assert whosin.to_json(whosin.embed(HOPPER, models=pack)) == whosin.to_json(whosin.embed(HOPPER))


def test_a_missing_or_altered_network_is_named(pack):
    (pack / "embedder.onnx").write_bytes(b"cut off")
    with pytest.raises(whosin.ModelError, match=r"embedder\.onnx does not match its checksum"):
        whosin.embed(HOPPER, models=pack)
    (pack / "embedder.onnx").unlink()
    with pytest.raises(whosin.ModelError, match=r"embedder\.onnx is missing"):
        whosin.embed(HOPPER, models=pack)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("min_score", "min_scor", "min_scor"),
        ('"rgb"', '"grb"', "channels"),
        ("stride8", "nope", "nope"),
    ],
)
def test_a_wrong_description_is_refused(pack, old, new, message):
    (pack / "pack.toml").write_text((pack / "pack.toml").read_text().replace(old, new))
    with pytest.raises(whosin.ModelError, match=message):
        whosin.detect(HOPPER, models=pack)


def test_the_threshold_tightens_as_more_people_are_known():
    few, some, many = map(load_pack().thresholds.find_among, (10, 1000, 100_000))
    assert few < some < many < 1


def test_the_builtin_pack_is_small_and_holds_no_paths():
    networks = [file.read_bytes() for file in BUILTIN.glob("*.onnx")]
    assert 0 < sum(map(len, networks)) < 15_000_000
    assert not any(b"site-packages" in network for network in networks)


def test_a_library_remembers_its_pack(tmp_path, command):
    folder, file = pack_with_new("embedder", tmp_path / "pack"), tmp_path / "default.whosin"
    assert command("scan", HOPPER, "--models", folder).code == 0
    assert command("people").code == command("blur", HOPPER, tmp_path / "copy.jpg").code == 0
    with whosin.Library(file) as library:
        assert library.models == str(folder)
    shutil.rmtree(folder)
    refusal = command("people")
    assert (refusal.code, "--models" in refusal.err, str(folder) in refusal.err) == (2, True, True)
    assert command("people", "--models", "builtin").code == command("people").code == 0
