"""The built-in embedder: convolutional up to a head that weighs each cell of the last map."""

import torch
from torch import nn

from whosin.training.layers import ConvNorm, Stem, stage

DIMENSIONS = 192
MAP_WIDTHS = (96, 192)


class WeightedPool(ConvNorm):
    """A learnt weight for each cell and channel: a depthwise convolution as large as the map."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width, side=7, padding=0, groups=width)
        nn.init.normal_(self.conv.weight, 0.1, 0.1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # The same sum as the convolution's, whose backward pass is ten times slower on a CPU.
        weights = self.conv.weight[:, 0].permute(1, 2, 0).contiguous()
        return self.norm((x.permute(0, 2, 3, 1) * weights).sum(dim=(1, 2))[..., None, None])


class EmbedderNetwork(nn.Module):
    output_names = ("embedding", "quality", "map")

    def __init__(self) -> None:
        super().__init__()
        middle, last = MAP_WIDTHS
        self.stride4 = stage(Stem(48), blocks=1)
        self.stride8 = stage(ConvNorm(48, middle, stride=2), blocks=3)
        self.stride16 = stage(ConvNorm(middle, last, stride=2), blocks=3)
        self.widen = ConvNorm(last, 640, side=1)
        self.pool = WeightedPool(640)
        self.output = nn.Conv2d(640, DIMENSIONS + 1, 1)

    def maps(self, faces: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the maps at strides 8 and 16 of images of any size."""
        middle = self.stride8(self.stride4(faces))
        return middle, self.stride16(middle)

    def head(self, last: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return raw embeddings, and quality: the expected cosine to the teachers' embedding."""
        output = self.output(self.pool(self.widen(last).relu_())).flatten(1).float()
        return output[:, :DIMENSIONS], output[:, DIMENSIONS].sigmoid()

    def forward(self, faces: torch.Tensor) -> tuple[torch.Tensor, ...]:
        _, last = self.maps(faces)
        return *self.head(last), last
