"""Small camera RAW and JPEG XL files, made from a picture."""

import struct

import numpy as np
from PIL import ExifTags, Image

from tests.support import encoded

Tag = ExifTags.Base
_XYZ_TO_SRGB = 3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.204, 1.057


def dng(stored, orientation=1, preview=None):
    """Lay a file out as cameras do: a JPEG preview first, and the sensor's values below it."""
    light = (np.asarray(stored) / 255) ** 2.2 * 65535
    rows, columns = np.indices(light.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2].astype("<u2").tobytes()
    preview = preview or stored.resize((16, 16))
    jpeg = encoded(preview, "JPEG", quality=95)
    sensor_at, first_at = 8 + len(mosaic), 8 + len(mosaic) + 256
    sensor = _directory(stored.size, 8, len(mosaic), {254: 0, 258: 16, 262: 32803, 277: 1})
    sensor |= {33421: (3, [2, 2]), 33422: (1, [0, 1, 1, 2])}
    first = _directory(preview.size, first_at + 512, len(jpeg), {254: 1, 259: 7, 262: 6, 277: 3})
    first |= {
        Tag.BitsPerSample: (3, [8, 8, 8]),
        Tag.Make: (2, b"Test\0"),
        Tag.Model: (2, b"One\0"),
        Tag.Orientation: (3, [orientation]),
        Tag.DateTime: (2, b"2019:03:21 11:04:22\0"),
        Tag.SubIFDs: (4, [sensor_at]),
        Tag.DNGVersion: (1, [1, 4, 0, 0]),
        Tag.ColorMatrix1: (10, [n for v in _XYZ_TO_SRGB for n in (round(v * 10_000), 10_000)]),
        Tag.AsShotNeutral: (5, [1] * 6),
    }
    directories = _packed(sensor, sensor_at).ljust(256) + _packed(first, first_at).ljust(512)
    return b"II*\0" + struct.pack("<I", first_at) + mosaic + directories + jpeg


def _directory(size, start, length, shorts):
    longs = {256: size[0], 257: size[1], 273: start, 278: size[1], 279: length, 254: shorts[254]}
    shorts = {259: 1} | shorts
    return {tag: (3, [v]) for tag, v in shorts.items()} | {t: (4, [v]) for t, v in longs.items()}


def _packed(entries, at):
    table, rest = struct.pack("<H", len(entries)), b""
    for tag, (kind, values) in sorted(entries.items()):
        code, per_value = {1: "B", 2: "B", 3: "H", 4: "I", 5: "I", 10: "i"}[kind], 1 + (kind > 4)
        data = struct.pack(f"<{len(values)}{code}", *values)
        if len(data) > 4:
            data, rest = struct.pack("<I", at + 6 + 12 * len(entries) + len(rest)), rest + data
        table += struct.pack("<HHI4s", tag, kind, len(values) // per_value, data)
    return table + bytes(4) + rest


def jxl_of_jpeg(stored, orientation=1):
    """Recompress a JPEG, which keeps its tags in boxes and its orientation in the header."""
    import imagecodecs

    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.Exif)[Tag.DateTimeOriginal] = "2019:03:21 11:04:22"
    return imagecodecs.jpegxl_encode_jpeg(encoded(stored, "JPEG", exif=exif, quality=95))
