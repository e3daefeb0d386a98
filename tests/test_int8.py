import pytest
import torch
from torch import nn

from intentd_server.encoders.int8 import Int8ByToken, calibrated, feed_forward


def block_with_huge_neurons(count):
    torch.manual_seed(0)
    block = nn.Sequential(nn.Linear(32, 512), nn.GELU(), nn.Linear(512, 32))
    with torch.no_grad():
        block[0].weight[:count] *= 15
    return block.requires_grad_(False)


@pytest.mark.parametrize(("huge", "by_token"), [(0, False), (3, False), (200, True)])
def test_a_feed_forward_block_keeps_its_huge_activations(huge, by_token):
    block, tokens = block_with_huge_neurons(huge), torch.randn(2, 200, 32)
    seen = calibrated(block, [tokens[:1].double()])
    up, down = feed_forward(block[0], seen[block[0]], block[2], seen[block[2]])
    expected, actual = block(tokens[1:]), down(block[1](up(tokens[1:])))
    assert (seen[block[2]].high > 20) == bool(huge)
    assert (actual - expected).norm() / expected.norm() < 0.06
    assert isinstance(down, Int8ByToken) == by_token
