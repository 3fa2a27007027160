"""The least that the peer needs to compare two photos.

python benchmarks/peer_verify.py YUNET SFACE A B
"""

import sys

import cv2

detector = cv2.FaceDetectorYN.create(sys.argv[1], "", (320, 320), 0.7)
recogniser = cv2.FaceRecognizerSF.create(sys.argv[2], "")
features = []
for image in map(cv2.imread, sys.argv[3:]):
    detector.setInputSize(image.shape[1::-1])
    features.append(recogniser.feature(recogniser.alignCrop(image, detector.detect(image)[1][0])))
print(recogniser.match(*features))
