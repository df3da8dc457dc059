"""Muon for the TDNN matrices, which learns in fewer steps than Adam, and AdamW for the rest."""

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ADAM_RMS = 0.2  # scaling updates to Adam's usual size lets both share one learning rate


def quickest_dtype(values: Tensor) -> torch.dtype:
    """Bfloat16 on a CPU that has it; the others emulate it, slowly."""
    native = values.is_cpu and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _orthogonalised(matrix: Tensor) -> Tensor:
    a, b, c = NEWTON_SCHULZ
    matrix = (matrix / (matrix.norm() + 1e-7)).to(quickest_dtype(matrix))
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Optimiser:
    """Not `torch.optim.Muon`, which insists on bfloat16 on every CPU."""

    def __init__(self, network: nn.Module, weight_decay: float, template_haste: float = 1) -> None:
        """The templates are the network's own parameters, outside its layers."""
        self.weight_decay = weight_decay
        self.matrices = [m.weight for m in network.modules() if isinstance(m, nn.Linear)]
        self.momenta = [torch.zeros_like(matrix) for matrix in self.matrices]
        layers = (p for child in network.children() for p in child.parameters())
        groups = [
            {"params": [p for p in layers if not any(p is m for m in self.matrices)], "haste": 1},
            {"params": list(network.parameters(recurse=False)), "haste": template_haste},
        ]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, foreach=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group in self.adam.param_groups:
            group["lr"] = rate * group["haste"]
        self.adam.step()
        for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
            assert matrix.grad is not None
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            update = _orthogonalised(matrix.grad.lerp(momentum, MOMENTUM))
            matrix.mul_(1 - rate * self.weight_decay)
            matrix.sub_(update, alpha=rate * ADAM_RMS * max(matrix.shape) ** 0.5)

    def state_dict(self) -> dict:
        return {"adam": self.adam.state_dict(), "momenta": self.momenta}

    def load_state_dict(self, state: dict) -> None:
        self.adam.load_state_dict(state["adam"])
        self.momenta = state["momenta"]
