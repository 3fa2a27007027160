"""The teacher of body boxes."""

from pathlib import Path

import numpy as np
import torch

from whosin.geometry import boxes_around
from whosin.imaging.resample import resize
from whosin.training.teachers import IMAGENET_DEVIATION, IMAGENET_MEAN

_CANVAS, _PERSON = 768, 1


class TeacherBodies:
    """DETR with ResNet-50 (Carion et al. 2020), from the model hub or a folder of that name."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        from transformers import DetrForObjectDetection

        local = folder / "detr-resnet-50"
        source = local if local.exists() else f"facebook/{local.name}"
        self._network, self._device = DetrForObjectDetection.from_pretrained(source), device
        self._network.to(device).eval()

    def detect(self, images: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each image's candidate boxes, and the probability that each holds a person."""
        canvases = np.zeros((len(images), _CANVAS, _CANVAS, 3), np.uint8)
        masks = np.zeros(canvases.shape[:3], bool)
        for canvas, mask, image in zip(canvases, masks, images, strict=True):
            height, width = np.array(image.shape[:2]) * _CANVAS // max(image.shape)
            canvas[:height, :width] = resize(image, (int(width), int(height)))
            mask[:height, :width] = True
        pixels, shown = (torch.from_numpy(a).to(self._device) for a in (canvases, masks))
        mean, deviation = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION], device=self._device)
        pixels = (pixels - mean) / deviation * shown[..., None]
        with torch.no_grad(), torch.autocast("cuda", enabled=pixels.is_cuda):
            found = self._network(pixels.permute(0, 3, 1, 2), shown)
        scores = found.logits.float().softmax(dim=-1)[..., _PERSON].cpu().numpy()
        shares = found.pred_boxes.float().cpu().numpy()
        boxes = boxes_around(shares[..., :2], shares[..., 2:])
        return [
            (own * np.tile(image.shape[1::-1], 2), score)
            for image, own, score in zip(images, boxes, scores, strict=True)
        ]
