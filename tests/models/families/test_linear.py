import pytest
import torch

from sceneprobe.models.families.linear import keep_attention_keys_contiguous, run_linears_in_onednn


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


def test_a_pooling_head_gets_the_same_keys_in_a_layout_that_one_product_can_take():
    torch.manual_seed(0)
    head = torch.nn.MultiheadAttention(8, 2, batch_first=True).requires_grad_(False)
    probe, tokens = torch.randn(3, 1, 8), torch.randn(3, 5, 8)
    expected, given = head(probe, tokens, tokens)[0], []
    keep_attention_keys_contiguous(head)
    head.register_forward_pre_hook(lambda _, inputs: given.extend(inputs))
    assert torch.allclose(head(probe, tokens, tokens)[0], expected, atol=1e-6)
    assert given[1] is given[2] and given[1].transpose(0, 1).is_contiguous()
