import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import whosin
from tests.support import COLLINS, HOPPER, encoded, overlap
from whosin.media.photo import Photo

pillow_heif.register_heif_opener()
Turn = Image.Transpose
STORED_AS = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_270,
}


def oriented(image, orientation, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = image.transpose(STORED_AS[orientation]) if orientation > 1 else image
    return encoded(stored, kind, exif=exif.tobytes())


def assert_same_face(source, expected=HOPPER, similarity=0.9, **options):
    found, clean = whosin.embed(source, **options), whosin.embed(expected)
    assert (found.width, found.height, len(found)) == (clean.width, clean.height, 1)
    assert overlap(found[0].box, clean[0].box) > 0.9
    assert found[0].embedding @ clean[0].embedding > similarity


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "TIFF", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_gives_the_same_face_and_box(orientation, kind):
    data = oriented(Image.open(HOPPER), orientation, kind)
    assert_same_face(data)
    assert_same_face(Image.open(io.BytesIO(data)))


def test_a_large_turned_jpeg_keeps_full_size_coordinates():
    large = Image.open(HOPPER).resize((2049, 2401))
    assert_same_face(oriented(large, 6, "JPEG"), large)


@pytest.mark.parametrize("container_turns", [True, False])
def test_heic_is_turned_exactly_once(container_turns):
    upright = Image.open(HOPPER).resize((256, 300))
    if container_turns:
        data = oriented(upright, 6, "HEIF")
    else:
        # Some phones write the EXIF tag alone.
        tag = b"\x01\x12\x00\x03\x00\x00\x00\x01\x00"
        data = oriented(upright.transpose(Turn.ROTATE_90), 1, "HEIF").replace(
            tag + b"\1", tag + b"\6"
        )
    assert (b"irot" in data) == container_turns
    assert_same_face(data, upright, 0.8)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "GIF", "BMP"])
def test_formats_are_known_by_content_and_not_by_suffix(kind, tmp_path, library):
    small, file = Image.open(COLLINS).crop((96, 0, 352, 256)), tmp_path / "in" / "photo.dat"
    file.parent.mkdir()
    file.write_bytes(encoded(small, kind))
    assert_same_face(file, small, 0.8)
    assert library.scan(file.parent).faces == 1


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA"])
def test_gray_palette_and_alpha_are_converted(mode):
    image = Image.open(HOPPER).quantize() if mode == "P" else Image.open(HOPPER).convert(mode)
    expected = image.convert("RGB")
    assert_same_face(encoded(image, "PNG"), expected, 0.999)
    assert_same_face(image if mode == "P" else np.asarray(image), expected, 0.999)


def test_what_is_transparent_is_not_seen():
    hidden = Image.open(HOPPER).convert("RGBA")
    hidden.putalpha(0)
    assert len(whosin.detect(encoded(hidden, "PNG"))) == 0


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_gray_is_rescaled(kind):
    gray = Image.open(HOPPER).convert("L")
    deep = np.asarray(gray).astype(np.uint16) * 257
    assert_same_face(encoded(Image.fromarray(deep), kind), gray, 0.999)
    assert_same_face(deep, gray, 0.999)


def test_cmyk_is_not_a_negative():
    assert_same_face(encoded(Image.open(HOPPER).convert("CMYK"), "JPEG", quality=95))


def test_paths_bytes_images_and_arrays_agree():
    array = np.asarray(Image.open(HOPPER))
    for source in (str(HOPPER), HOPPER.read_bytes(), Image.open(HOPPER), array, array / 255):
        assert_same_face(source, similarity=0.9999)
    assert_same_face(array[..., ::-1], similarity=0.9999, bgr=True)


@pytest.mark.parametrize(
    "array", [np.zeros((3, 50, 50)), np.zeros(9), np.zeros((0, 5, 3)), np.full((9, 9), -1.0)]
)
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(whosin.ImageError, match="must"):
        whosin.detect(array)


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded():
    data = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(whosin.ImageError, match="300 megapixels"):
        whosin.detect(data)


@pytest.mark.filterwarnings("ignore")
def test_damaged_tags_do_not_cost_the_photo():
    data = oriented(Image.open(HOPPER), 6, "JPEG")
    one_entry = b"\x00\x01\x01\x12\x00\x03"
    assert one_entry in data
    assert whosin.verify(data.replace(one_entry, b"\x00\x09" + one_entry[2:]), HOPPER).same


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP"]), st.randoms())
def test_damage_gives_pixels_or_an_image_error(kind, random):
    data = bytearray(oriented(Image.open(HOPPER).resize((24, 32)), 6, kind))
    for _ in range(3):
        data[random.randrange(30, min(len(data), 300))] = random.randrange(256)
    try:
        photo = Photo(data)
    except whosin.ImageError:
        return
    assert photo.pixels().shape == (photo.height, photo.width, 3)
