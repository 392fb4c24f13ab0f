import math

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from stepmine_eventlog.errors import InputError
from stepmine_ml.engines.paper.inception import Cbam, Inception
from stepmine_ml.engines.paper.inflation import inflate, start_from
from stepmine_ml.engines.paper.networks import cross_entropy, fuse, two_streams
from stepmine_ml.engines.paper.settings import PaperSettings
from stepmine_ml.engines.training_loop import fit_network
from stepmine_ml.runtime.device import mixed_precision

FULL_SIZE = PaperSettings(width=1, side=224, clip_frames=16, time_stride=8)


def test_cross_entropy_is_formula_6():
    # Softmax gives 1/4, 3/4 in the first frame and 1/2, 1/2 in the second. The third has no label.
    logits = torch.tensor([[[[0, 0, 9], [math.log(3), 0, 0]]]])
    loss = cross_entropy(logits, torch.tensor([[1, 0, -1]]))
    assert loss.item() == pytest.approx(-(math.log(3 / 4) + math.log(1 / 2)) / 2)
    assert cross_entropy(logits, torch.tensor([[-1, -1, -1]])) == 0


def test_fusion_is_the_softmax_of_the_mean_logits():
    logits = torch.tensor([[0, math.log(9)], [0, 0]]).view(2, 1, 2, 1)
    assert fuse(logits).flatten().tolist() == pytest.approx([1 / 4, 3 / 4])


def test_cbam_weighs_channels_and_then_places():
    attention = Cbam(2).requires_grad_(False)
    for weights in attention.parameters():
        weights.zero_()
    attention.channels[0].weight[0, 0] = attention.channels[2].weight[0, 0] = 1
    attention.places.weight[0, 1, 3, 3] = 1
    clip = torch.tensor([[1.0, 3.0], [4.0, 0.0]]).view(1, 2, 1, 1, 2)
    # Channel 0 has mean 2 and maximum 3, so its weight is sigmoid(5); the other's is sigmoid(0).
    weight = 1 / (1 + math.exp(-5))
    weighed = torch.tensor([[weight, 3 * weight], [2, 0]])
    torch.testing.assert_close(attention(clip).view(2, 2), weighed * torch.tensor([2, 3 * weight]).sigmoid())


def test_the_full_size_network_has_the_papers_shape_and_takes_a_training_step():
    torch.manual_seed(0)
    network = two_streams(21, FULL_SIZE)
    rgb, flow = (
        [m for m in stream.modules() if isinstance(m, Inception)] for stream in (network.rgb, network.flow)
    )
    assert [module.outputs for module in rgb] == [256, 480, 512, 512, 512, 528, 832, 832, 1024]
    assert all(isinstance(module.attention, Cbam) for module in rgb + flow)
    assert len(flow) < len(rgb)
    assert isinstance(network.rgb.body.maxpool1, nn.Identity)
    assert network.rgb.head[1].in_features == 1024 * 14 * 14

    clips = torch.randn(1, 3, 16, 224, 224), torch.randn(1, 2, 16, 224, 224)
    first_layers = network.rgb.body.conv1.conv.weight, network.flow.body.inception3a.branch1.conv.weight

    def loss():
        with mixed_precision(torch.device("cpu"), FULL_SIZE.depth):
            return cross_entropy(network(*clips), torch.full((1, 16), 20))

    before = [weights.clone() for weights in first_layers]
    fit_network(network, loss, 1, learning_rate=0.01, weight_decay=0)
    for old, new in zip(before, first_layers, strict=True):
        assert new.isfinite().all()
        assert not torch.equal(old, new)
    assert all(weights.grad.any() for weights in network.parameters() if weights.ndim == 5)


@pytest.mark.parametrize(("clip_frames", "time_stride"), [(8, 8), (8, 4), (16, 8), (24, 8), (32, 2)])
def test_mixed_precision_gives_the_last_layers_the_gradient_of_float32(clip_frames, time_stride):
    torch.manual_seed(0)
    settings = PaperSettings(clip_frames=clip_frames, time_stride=time_stride)
    body = two_streams(3, settings).rgb.body
    grid = body(torch.randn(4, 3, clip_frames, settings.side, settings.side))
    assert grid.shape[2] == settings.depth

    layer = body.inception5b.branch2[1].conv
    clips = torch.randn(4, layer.in_channels, *grid.shape[2:]).to(memory_format=torch.channels_last_3d)
    (exact,) = torch.autograd.grad(layer(clips).square().sum(), layer.weight)
    with mixed_precision(torch.device("cpu"), settings.depth):
        (mixed,) = torch.autograd.grad(layer(clips).float().square().sum(), layer.weight)
    assert (mixed - exact).norm() < 0.03 * exact.norm()


@pytest.mark.parametrize("time_stride", [1, 4, 8])
def test_every_frame_gets_an_answer(time_stride):
    network = two_streams(3, PaperSettings(width=0.1, side=48, clip_frames=8, time_stride=time_stride))
    assert network(torch.zeros(1, 3, 8, 48, 48), torch.zeros(1, 2, 8, 48, 48)).shape == (2, 1, 3, 8)


def test_an_inflated_kernel_sees_in_a_still_clip_what_it_saw_in_the_picture():
    kernel, picture = torch.randn(4, 3, 3, 3), torch.randn(1, 3, 8, 8)
    seen = nn.functional.conv3d(picture[:, :, None].expand(-1, -1, 3, -1, -1), inflate(kernel, 3))
    torch.testing.assert_close(seen[:, :, 0], nn.functional.conv2d(picture, kernel))


@pytest.fixture
def narrow():
    return two_streams(3, PaperSettings(width=0.1, side=32))


@pytest.mark.parametrize(("name", "save"), [("2d.pth", torch.save), ("2d.safetensors", save_file)])
def test_a_checkpoint_fills_both_streams(narrow, tmp_path, name, save):
    flat = {
        key: torch.rand(weights.shape[:2] + weights.shape[3:])
        for key, weights in narrow.rgb.body.state_dict().items()
        if "attention" not in key
    }
    save(flat | {"fc.weight": torch.zeros(1000, 1024)}, tmp_path / name)
    start_from(narrow, tmp_path / name)
    torch.testing.assert_close(narrow.rgb.body.conv1.conv.weight.sum(2), flat["conv1.conv.weight"])
    for stream in (narrow.rgb, narrow.flow):
        layer = stream.body.inception4a.branch2[1]
        torch.testing.assert_close(layer.conv.weight.sum(2), flat["inception4a.branch2.1.conv.weight"])
        torch.testing.assert_close(layer.bn.running_var, flat["inception4a.branch2.1.bn.running_var"])


def test_a_wrong_checkpoint_is_refused(narrow, tmp_path):
    torch.save({"conv1.weight": torch.zeros(64, 3, 7, 7)}, tmp_path / "resnet.pth")
    torch.save(nn.Linear(1, 1), tmp_path / "pickled.pth")
    (tmp_path / "text.safetensors").write_text("hello")
    causes = {
        "resnet.pth": 'no "conv1.conv.weight"',
        "pickled.pth": "not a file of plain named weights",
        "text.safetensors": "not a file of plain named weights",
        "absent.pth": "no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            start_from(narrow, tmp_path / name)
    with pytest.raises(ValueError, match="set width to 1"):
        PaperSettings(checkpoint="googlenet.pth")
