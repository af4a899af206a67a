import pytest
import torch
import torch.nn.functional as F

from dipexp.networks import convolution, winograd

STRIDED = [(3, 2, False), (5, 2, False)]
TILED = [(3, 1, False), (5, 1, False), (4, 2, True), (6, 2, True), (8, 2, True), (10, 2, True)]


@pytest.fixture(autouse=True)
def avx2(monkeypatch):
    monkeypatch.setattr(convolution, "ONLY_AVX2", True)
    torch.manual_seed(0)


def stock(x, weight, stride, transposed):
    margin = (weight.shape[-1] - 1) // 2
    return (F.conv_transpose2d if transposed else F.conv2d)(x, weight, None, stride, margin)


@pytest.mark.parametrize("size", [(1, 2), (12, 8), (12, 9), (7, 30)])
@pytest.mark.parametrize(
    ("way", "kernel", "stride", "transposed"),
    [("ByBands", *case) for case in STRIDED + TILED] + [("Tiled", *case) for case in TILED],
)
def test_each_way_is_torchs_to_second_order(way, kernel, stride, transposed, size, monkeypatch):
    monkeypatch.setattr(convolution, "BAND_PIXELS", 20)
    monkeypatch.setattr(winograd, "BAND_TILES", 4)
    if way == "Tiled":
        monkeypatch.setattr(convolution, "TILED_PIXELS", 1)
        monkeypatch.setattr(convolution, "TILED_CHANNELS", 1)
    x = torch.randn(2, 16, *size, dtype=torch.double, requires_grad=True)
    channels = (16, 5) if transposed else (5, 16)
    weight = torch.randn(*channels, kernel, kernel, dtype=torch.double, requires_grad=True)

    def derivatives(y):
        first = torch.autograd.grad(y.sin().sum(), (x, weight), create_graph=True)
        return y, first, torch.autograd.grad(sum(g.square().sum() for g in first), (x, weight))

    ours = convolution.convolve(x, weight, stride, transposed)
    assert way in (ours if ours._base is None else ours._base).grad_fn.name()
    expected = derivatives(stock(x, weight, stride, transposed))
    torch.testing.assert_close(derivatives(ours), expected)


@pytest.mark.parametrize("size", [(48, 44), (45, 47)])
@pytest.mark.parametrize(("kernel", "stride", "transposed"), [*TILED, (7, 1, False), *STRIDED])
def test_wide_layers_keep_single_precision(kernel, stride, transposed, size):
    x, weight = torch.rand(1, 64, *size), torch.randn(64, 64, kernel, kernel)
    probe = torch.randn_like(stock(x, weight, stride, transposed))

    def results(convolve, dtype):
        inputs = [value.to(dtype).requires_grad_() for value in (x.clone(), weight.clone())]
        y = convolve(*inputs, stride, transposed).mul_(probe)  # layers go on in place
        return y, *torch.autograd.grad(y.sum(), inputs)

    both = results(convolution.convolve, torch.float), results(stock, torch.double)
    for ours, exact in zip(*both, strict=True):
        assert (ours - exact).norm() < 1e-5 * exact.norm()
