import pytest
import torch

from sceneprobe.models.families.linear import run_linears_in_onednn


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("shape", [(6,), (0, 6), (5, 6), (2, 5, 6), (2, 1, 5, 6)])
def test_products_equal_torchs_own_for_any_shape_and_still_have_a_gradient(shape, bias):
    layer = torch.nn.Linear(6, 4, bias)
    inputs = torch.randn(*shape[:-1], 12, generator=torch.Generator().manual_seed(0))[..., ::2]
    expected = layer(inputs)
    run_linears_in_onednn(layer)
    with torch.inference_mode():
        torch.testing.assert_close(layer(inputs), expected)
    layer(inputs).sum().backward()
    assert layer.weight.grad is not None
