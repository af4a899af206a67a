import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from dipexp.coils.espirit import orthonormal
from dipexp.linalg import DampedInverse, conjugate_gradient, consistent
from dipexp.operators import FourierSampling, GaussianBlur, Identity, Sampling, Sensitivities, inner

quick = settings(max_examples=25, deadline=None, derandomize=True)
sizes = st.tuples(st.integers(2, 13), st.integers(2, 13))
patterns = st.sampled_from(["points", "columns", "rows"])


def some_mask(size, pattern="points"):
    torch.manual_seed(size[0] * 100 + size[1])
    shape = {"points": size, "columns": (1, size[1]), "rows": (size[0], 1)}[pattern]
    mask = torch.rand(shape) < 0.5
    mask[0, 0] = True
    return mask.expand(size).clone()


def noise(*shape):
    return torch.randn(*shape, dtype=torch.cfloat)


def sense(size, pattern="points", sets=2):
    return FourierSampling(some_mask(size, pattern)) @ Sensitivities(
        orthonormal(noise(sets, 3, *size))
    )


@quick
@given(sizes, patterns)
def test_every_operator_passes_the_adjoint_test(size, pattern):
    mask, A = some_mask(size, pattern), sense(size, pattern)
    picture = torch.randn(3, *size)
    for operator, x in [
        (FourierSampling(mask), noise(3, *size)),
        (A, noise(2, *size)),
        (DampedInverse(A, 0.1, 5), A(noise(2, *size))),
        (Sampling(mask), picture),
        (Identity(size), picture),
        (Sampling(mask) @ GaussianBlur(size, 1.6, torch.device("cpu")), picture),
    ]:
        y = torch.randn_like(operator(x))
        left, right = (operator(x).conj() * y).sum(), (x.conj() * operator.adjoint(y)).sum()
        torch.testing.assert_close(left, right, atol=2e-4, rtol=1e-4)
        torch.testing.assert_close(operator.normal(x), operator.adjoint(operator(x)))


@quick
@given(sizes, patterns)
def test_sampling_equals_numpys_centred_fft(size, pattern):
    mask, x = some_mask(size, pattern), noise(2, *size)
    shifted = np.fft.ifftshift(x.numpy(), (-2, -1))
    kspace = np.fft.fftshift(np.fft.fft2(shifted, norm="ortho"), (-2, -1))
    np.testing.assert_allclose(FourierSampling(mask)(x), kspace[:, mask.numpy()], atol=1e-5)


def test_the_gradient_through_an_operator_is_autograds():
    A, x = sense((7, 5)), noise(2, 7, 5).requires_grad_()
    ours, stock = (torch.autograd.grad(f(x).abs().sum(), x)[0] for f in (A, A.apply))
    torch.testing.assert_close(ours, stock)


def test_blur_equals_scipys():
    x = torch.rand(1, 9, 20)
    expected = ndimage.gaussian_filter(x[0].numpy(), 1.6)
    np.testing.assert_allclose(GaussianBlur((9, 20), 1.6, x.device)(x)[0], expected, atol=1e-6)


def dense_normal(A):
    return A.normal(torch.eye(30, dtype=torch.cfloat).view(30, 1, 6, 5)).flatten(1).T


@pytest.mark.parametrize("method", ["cg", "chebyshev"])
def test_iterative_solves_equal_a_dense_one(method):
    A = sense((6, 5), sets=1)
    y = A(noise(1, 6, 5))
    u = A.adjoint(y)
    exact = torch.linalg.solve(dense_normal(A) + 0.1 * torch.eye(30), u.flatten())
    x = conjugate_gradient(A, u, 0.1, 25) if method == "cg" else DampedInverse(A, 0.1, 25)(y)
    torch.testing.assert_close(x.flatten(), exact, atol=1e-4, rtol=0)


def test_data_consistency_has_the_gradients_of_a_dense_solve():
    A = sense((6, 5), sets=1)
    u, probe = A.normal(noise(1, 6, 5)), noise(1, 6, 5)
    z, weight = noise(1, 6, 5).requires_grad_(), torch.tensor(0.2, requires_grad=True)
    exact = torch.linalg.solve(dense_normal(A) + weight * torch.eye(30), (u + weight * z).flatten())
    ours = consistent(z, A, u, weight, 25).flatten()
    gradients = [torch.autograd.grad(inner(x, probe), (z, weight)) for x in (ours, exact)]
    torch.testing.assert_close((ours, *gradients[0]), (exact, *gradients[1]), atol=1e-3, rtol=1e-3)
