"""Trains a small flow network twice, with Sylvite's correlation and with plain PyTorch's."""

from collections.abc import Callable

import sylvite.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn

REACH = 2
STEPS = 30

Correlate = Callable[[Tensor, Tensor], Tensor]


def plain_correlation(a: Tensor, b: Tensor) -> Tensor:
    windows = F.unfold(b, 2 * REACH + 1, padding=REACH).view(*a.shape[:2], -1, *a.shape[2:])
    return (a[:, :, None] * windows).mean(1)


class FlowNet(nn.Module):
    def __init__(self, correlate: Correlate) -> None:
        super().__init__()
        self.correlate = correlate
        self.encode = nn.Sequential(nn.Conv2d(1, 16, 3, padding=1), nn.GroupNorm(4, 16))
        self.decode = nn.Sequential(nn.AvgPool2d(8), nn.Conv2d((2 * REACH + 1) ** 2, 2, 1))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.decode(self.correlate(self.encode(first), self.encode(second)))


def train(correlate: Correlate) -> list[float]:
    """On noise that moves by whole pixels."""
    torch.manual_seed(0)
    network = FlowNet(correlate)
    optimiser = torch.optim.Adam(network.parameters(), 0.1)
    losses = []
    for _ in range(STEPS):
        first = torch.randn(16, 1, 24, 24)
        motion = torch.randint(-REACH, REACH + 1, (16, 2))
        moves = zip(first, motion.tolist(), strict=True)
        second = torch.stack([image.roll(move, (2, 1)) for image, move in moves])
        loss = (network(first, second) - motion[..., None, None]).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    layer = sylvite.torch.Correlation(pad_size=REACH, max_displacement=REACH, stride2=1)
    print("step   Sylvite   PyTorch")
    for step, losses in enumerate(zip(train(layer), train(plain_correlation), strict=True)):
        print(f"{step:4}  {losses[0]:.6f}  {losses[1]:.6f}")
