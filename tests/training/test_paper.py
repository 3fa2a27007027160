import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from whosin.detection import lffd_paper
from whosin.training.paper.network import VERSIONS, Branch, PaperNetwork
from whosin.training.paper.recipe import matched, mined

TABLES = {
    "v1": (2_290_608, [55, 71, 111, 143, 223, 383, 511, 639], [4, 4, 8, 8, 16, 32, 32, 32]),
    "v2": (1_520_606, [55, 95, 175, 335, 655], [4, 8, 16, 32, 64]),
}


@pytest.mark.parametrize("version", TABLES)
def test_parameters_receptive_fields_and_strides_are_those_of_the_tables(version):
    network, fields, field, step = PaperNetwork(VERSIONS[version]), [], 1, 1
    for stage in network.stages:
        for conv in (layer for layer in stage.modules() if isinstance(layer, torch.nn.Conv2d)):
            field, step = field + (conv.kernel_size[0] - 1) * step, step * conv.stride[0]
        fields.append(field)
    count = sum(parameter.numel() for parameter in network.parameters())
    assert (count, fields, network.strides) == TABLES[version]
    maps = network.to("meta")(torch.empty(1, 3, 640, 640, device="meta"))
    assert [cells.shape[1] for cells in maps] == [640 // stride - 1 for stride in network.strides]


def test_gray_limits_round_outwards_in_floating_point():
    assert [branch.gray for branch in VERSIONS["v1"]][4:7] == [(63, 122), (99, 275), (225, 441)]


def test_a_cell_is_positive_for_one_face_in_range_and_ignored_for_two_or_a_gray_one():
    boxes = [[7, 7, 31, 31], [31, 7, 55, 31], [7, 47, 49, 89], [70, 7, 80, 17], [np.nan] * 4]
    positive, ignored, reach = matched(torch.tensor([boxes]), Branch((), 1, 20, 40), 8, 11)
    assert positive[0, 0].tolist() == [1, 1, 1, 0, 1, 1, 1, 0, 0, 0, 0]
    assert ignored[0, 0].nonzero().tolist() == [[3]]
    assert ignored[0, 5:, :6].all()
    assert reach[0, 1, 2].tolist() == [16, 8, -8, -16]


def test_mining_keeps_five_negatives_a_positive_or_else_the_hardest_tenth():
    odds, none = torch.arange(99.0), torch.zeros(99, dtype=torch.bool)
    assert mined(odds, odds == 98, odds == 97).tolist() == [96, 95, 94, 93, 92]
    assert mined(odds, none, none).tolist() == list(range(98, 88, -1))


def test_a_network_that_gives_its_targets_detects_its_faces():
    boxes = torch.tensor([[[20.0, 30, 50, 66], [70, 10, 130, 85]]])
    network = PaperNetwork(VERSIONS["v2"])

    class Perfect:
        def run(self, images):
            for branch, stride in zip(network.branches, network.strides, strict=True):
                positive, _, reach = matched(boxes, branch, stride, 192 // stride - 1)
                yield torch.cat([20.0 * positive[..., None] - 10, reach], dim=3).numpy()

    found = lffd_paper.detect(Perfect(), network.strides, np.zeros((192, 192, 3), np.uint8), 0.11)
    assert sorted(found.boxes.tolist()) == boxes[0].tolist()
