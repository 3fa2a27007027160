"""The peer: OpenCV's YuNet and SFace, one process per core.

    python benchmarks/peer.py MODELS PHOTOS OUT.jsonl [--min-score S] [--longest PX] [--no-embed]

MODELS holds the two files of OpenCV Zoo. The output has the form of `whosin embed --json`, so
`whosin eval` scores it.
"""

import argparse
import functools
import json
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

YUNET, SFACE = "face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec.onnx"
MIN_SCORE, LONGEST_SIDE = 0.7, 1280


def unquantised(models: Path, folder: Path) -> Path:
    """Return a folder with float networks; the block-quantised SFace is slower in OpenCV."""
    if (models / SFACE).exists():
        return models
    import onnx
    from onnx import numpy_helper

    model = onnx.load(models / SFACE.replace(".onnx", "_int8bq.onnx"))
    graph = model.graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in list(graph.node):
        inputs = [values.get(name) for name in node.input]
        if node.op_type == "DequantizeLinear":
            settings = {attribute.name: attribute.i for attribute in node.attribute}
            scale, zero = (
                np.repeat(value.astype(np.float32), settings["block_size"], settings["axis"])
                for value in inputs[1:]
            )
            width = inputs[0].shape[-1]
            values[node.output[0]] = (inputs[0] - zero[..., :width]) * scale[..., :width]
        elif node.op_type == "Reshape" and inputs[0] is not None:
            values[node.output[0]] = inputs[0].reshape(inputs[1])
        else:
            continue
        graph.node.remove(node)
    used = {name for node in graph.node for name in node.input}
    del graph.initializer[:], graph.input[1:], graph.value_info[:]
    graph.initializer.extend(numpy_helper.from_array(v, n) for n, v in values.items() if n in used)
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / SFACE)
    (folder / YUNET).write_bytes((models / YUNET).read_bytes())
    return folder


@functools.cache
def networks(models: Path, min_score: float) -> tuple[cv2.FaceDetectorYN, cv2.FaceRecognizerSF]:
    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(str(models / YUNET), "", (320, 320), min_score, 0.3, 5000)
    return detector, cv2.FaceRecognizerSF.create(str(models / SFACE), "")


def detect(detector: cv2.FaceDetectorYN, image: np.ndarray, longest: float = LONGEST_SIDE) -> list:
    """Return a row for each face, in the image's own pixels."""
    scale = min(1, longest / max(image.shape))
    small = image if scale == 1 else cv2.resize(image, None, fx=scale, fy=scale)
    detector.setInputSize(small.shape[1::-1])
    if (rows := detector.detect(small)[1]) is None:
        return []
    rows[:, :14] /= scale
    return list(rows)


def read(options: argparse.Namespace, path: Path) -> str:
    detector, recogniser = networks(options.models, options.min_score)
    image = cv2.imread(str(path))
    (height, width), faces = image.shape[:2], []
    for row in detect(detector, image, options.longest):
        x, y, w, h = row[:4].tolist()
        faces.append({"box": [x, y, x + w, y + h], "score": float(row[14])})
        if options.embed:
            (embedding,) = recogniser.feature(recogniser.alignCrop(image, row))
            faces[-1]["embedding"] = embedding.tolist()
    return json.dumps({"path": str(path), "width": width, "height": height, "faces": faces})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("models", "photos", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--min-score", type=float, default=MIN_SCORE)
    parser.add_argument(
        "--longest", type=float, default=LONGEST_SIDE, help="shrink to this to detect"
    )
    parser.add_argument("--no-embed", dest="embed", action="store_false")
    options = parser.parse_args()
    options.models = unquantised(options.models, options.out.with_name("peer-float"))
    photos = sorted(path.absolute() for path in options.photos.rglob("*.jpg"))
    with (
        ProcessPoolExecutor(os.cpu_count(), get_context("spawn")) as pool,
        options.out.open("w") as out,
    ):
        for line in pool.map(functools.partial(read, options), photos, chunksize=4):
            print(line, file=out)


if __name__ == "__main__":
    main()
