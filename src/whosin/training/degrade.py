"""What cameras, scanners and bad light do to a picture."""

import cv2
import numpy as np

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None, None]


def relight(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change exposure, contrast and colour cast; sometimes drop the colour."""
    if rng.random() < 0.1:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.4:
        return image
    gamma, gain = np.exp(rng.normal((0, -0.05), 0.22))
    haze = max(0.0, rng.normal(0, 0.08))
    curves = (_LEVELS ** float(gamma) * gain * rng.normal(1, 0.05, 3)) * (1 - haze) + haze
    return cv2.LUT(image, np.clip(curves * 255, 0, 255).astype(np.uint8))


def shake(image: np.ndarray, longest: int, rng: np.random.Generator) -> np.ndarray:
    """Blur as a moving camera or a missed focus does."""
    across, down = rng.integers(longest // 2 + 1, size=2) * 2 + 1
    return cv2.blur(image, (int(across), int(down)))
