"""Each kind of photo is read as a viewer shows it."""

import hashlib
import io
import struct
import sys
from datetime import datetime

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

import whosin
from tests.media.test_photo import STORED_AS
from tests.raws import dng, jxl_of_jpeg
from tests.support import COLLINS, encoded
from whosin.api.previews import preview
from whosin.media.photo import Photo

UPRIGHT = Image.open(COLLINS).crop((96, 0, 352, 192))
TAKEN = datetime(2019, 3, 21, 11, 4, 22)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def stored_as(orientation):
    return UPRIGHT.transpose(STORED_AS[orientation]) if orientation > 1 else UPRIGHT


def levels_apart(photo, expected):
    assert (photo.width, photo.height) == expected.size
    return abs(photo.pixels() - np.asarray(expected, float)).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_xl_is_turned_once_and_keeps_its_time(orientation):
    pytest.importorskip("imagecodecs")
    photo = Photo(jxl_of_jpeg(stored_as(orientation), orientation))
    assert levels_apart(photo, UPRIGHT) < 3
    assert photo.taken == TAKEN


@pytest.mark.parametrize("size", [(8, 16), (96, 54), (601, 7), (9001, 3)])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_jpeg_xl_of_any_size_and_depth(size, mode):
    codecs, image = pytest.importorskip("imagecodecs"), UPRIGHT.resize(size).convert(mode)
    deep = codecs.jpegxl_encode(np.asarray(image).astype(np.uint16) * 257, lossless=True, effort=1)
    assert levels_apart(Photo(deep), image.convert("RGB")) == 0


def test_jpeg_xl_past_the_limit_is_refused_by_its_header():
    pytest.importorskip("imagecodecs")
    square_of_30_000 = 0b10 << 1 | 29_999 << 3 | 1 << 21
    with pytest.raises(whosin.ImageError, match="300 megapixels"):
        Photo(b"\xff\x0a" + square_of_30_000.to_bytes(8, "little"))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_raw_shows_its_preview_turned_once(orientation):
    pytest.importorskip("rawpy")
    stored = stored_as(orientation)
    photo = Photo(dng(ImageOps.invert(stored), orientation, preview=stored))
    assert levels_apart(photo, UPRIGHT) < 3
    assert photo.taken == TAKEN


def test_a_preview_that_is_upright_already_is_not_turned():
    pytest.importorskip("rawpy")
    assert levels_apart(Photo(dng(stored_as(6), 6, preview=UPRIGHT)), UPRIGHT) < 3


def test_raw_with_only_a_thumbnail_is_developed():
    pytest.importorskip("rawpy")
    data = dng(stored_as(6), 6)
    assert levels_apart(Photo(data), UPRIGHT) < 20
    assert Photo(data).taken == TAKEN
    assert whosin.verify(data, COLLINS).same


def test_a_missing_extra_is_named(monkeypatch):
    for module, extra, data in ("rawpy", "raw", dng(UPRIGHT)), ("imagecodecs", "jxl", b"\xff\x0a"):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(whosin.ImageError, match=rf"whosin\[{extra}\]") as refusal:
            Photo(data)
        assert refusal.value.may_pass


def with_gamma(gamma):
    """Return the sRGB profile with a plain power for its curve."""
    start = SRGB.index(b"para") + 8
    return SRGB[:start] + struct.pack(">HHi", 0, 0, round(gamma * 65536)) + SRGB[start + 8 :]


def test_colours_far_from_srgb_are_converted_and_the_hash_stays():
    stored = UPRIGHT.point(lambda level: round(255 * (level / 255) ** (2.2 / 1.5)))
    photo = Photo(encoded(stored, "PNG", icc_profile=with_gamma(1.5)))
    assert levels_apart(photo, UPRIGHT) < 4 < levels_apart(photo, stored)
    assert photo.colour_profile is None
    # Libraries know a photo by this hash, whatever profile a tool gives it.
    assert photo.content_hash() == hashlib.sha256(b"256x192" + stored.tobytes()).digest()


def test_colours_near_srgb_keep_their_profile_in_a_preview(library, tmp_path):
    UPRIGHT.save(file := tmp_path / "a.png", icc_profile=with_gamma(2.2))
    assert levels_apart(Photo(file), UPRIGHT) == 0
    library.scan(file)
    shown = Image.open(io.BytesIO(preview(library.photos()[0], 64)))
    assert shown.info["icc_profile"] == with_gamma(2.2)


def test_a_damaged_profile_is_passed_over():
    assert levels_apart(Photo(encoded(UPRIGHT, "PNG", icc_profile=SRGB[:200])), UPRIGHT) == 0


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
@pytest.mark.parametrize(("curve", "gray", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_is_tone_mapped(kind, curve, gray, white):
    """ITU-R BT.2408 gives these signals for a gray card (26 nits) and for white (203)."""
    pillow_heif.register_heif_opener()
    levels = np.uint8([[0, round(gray * 255), round(white * 255), 255]]).repeat(16, 0).repeat(16, 1)
    data = bytearray(encoded(Image.fromarray(levels).convert("RGB"), kind, quality=100))
    at = data.index(b"colrnclx") + 8
    data[at : at + 4] = struct.pack(">HH", 9, curve)
    assert Photo(data).pixels()[8, 8::16, 1].tolist() == pytest.approx([0, 100, 225, 253], abs=6)


def test_files_from_real_cameras_and_editors_look_as_in_a_viewer(research_data):
    pytest.importorskip("imagecodecs")
    folder = research_data / "data/formats"
    small = {}
    for file in folder.glob("*/*.*"):
        if file.suffix != ".xmp":
            small[file.name] = Image.fromarray(Photo(file).pixels()).resize((32, 32), 1)
    assert len(small) == 37

    def apart(first, second):
        return abs(np.asarray(first, float) - second).mean()

    assert max(apart(small[f"Portrait_{n}.jpg"], small["Portrait_1.jpg"]) for n in range(9)) < 1
    assert apart(small["portrait-orientation-6.jpg"], small["portrait.jpg"]) < 4
    for name in ("0g16", "2c16", "4a16", "6a16"):
        assert small[f"basi{name}.png"] == small[f"basn{name}.png"]
    assert small["Alpha Lossless (2).webp"].getpixel((0, 0)) == (255, 255, 255)
    assert min(small["Multiple ICC segments.jpg"].getpixel((0, 0))) > 250
    assert np.max(small["10bit-HDR-P3-nclx.avif"]) > 220
    assert min(np.std(picture) for picture in small.values()) > 20
