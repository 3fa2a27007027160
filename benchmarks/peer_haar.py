"""The boosted detector's peer: a frontal Haar cascade of OpenCV 4, on one core.

    python benchmarks/peer_haar.py CASCADE FACTOR PHOTO...

It needs an environment of its own, as OpenCV 5 has no cascades. Each line of the output has the
form of `whosin detect --json`, with the processor's `seconds`. A score is a count of windows.
"""

import json
import sys
import time

import cv2


def main() -> None:
    name, factor, *photos = sys.argv[1:]
    cv2.setNumThreads(1)
    cascade = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_{name}.xml")
    for photo in photos:
        gray = cv2.imread(photo, cv2.IMREAD_GRAYSCALE)
        start = time.process_time()
        squares, counts = cascade.detectMultiScale2(gray, float(factor), 1, minSize=(24, 24))
        seconds = time.process_time() - start
        # Its squares are short for a head, and would lose faces by overlap alone.
        faces = [
            {"box": [int(x), y - 0.15 * side, int(x + side), y + 1.1 * side], "score": int(count)}
            for (x, y, side, _), count in zip(squares, counts, strict=True)
        ]
        height, width = gray.shape
        about = {"path": photo, "width": width, "height": height, "seconds": seconds}
        print(json.dumps(about | {"faces": faces}))


if __name__ == "__main__":
    main()
