"""The networks in torch. Each takes a front end's flat row, and ends in one linear unit: a defect's logit.

One logit through a sigmoid is the same function as the paper's softmax over two classes.
"""

import math
from collections import OrderedDict
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from deckwave import _core

IMAGE_SIDE = 227
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
DROPOUT = 0.5
# Multiples of 16 fill the channel blocks of ONNX Runtime's fastest CPU convolution.
CNN1D_CHANNELS, CNN1D_KERNELS, CNN1D_DENSE = (16, 32, 64), (31, 9, 5), (128, 32)
CNN1D_LAST_STEPS = 32
ALEXNET_CHANNELS, ALEXNET_DENSE = (64, 192, 384, 256, 256), 4096
RESNET_CHANNELS = (64, 128, 256, 512)


class Waveform(nn.Module):
    """Scale every record by one factor, so that loudness still reaches the network."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, rows: Tensor) -> Tensor:
        return rows[:, None] * self.scale


class Colours(nn.Module):
    """Turn colour indices into the viridis image, normalised as ImageNet's networks expect."""

    table: Tensor

    def __init__(self) -> None:
        super().__init__()
        mean, spread = torch.tensor(IMAGENET_MEAN), torch.tensor(IMAGENET_SPREAD)
        table = (torch.tensor(_core.VIRIDIS) / 255 - mean) / spread
        self.register_buffer("table", table, persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        indices = rows.int().view(-1, IMAGE_SIDE, IMAGE_SIDE)
        return nn.functional.embedding(indices, self.table).permute(0, 3, 1, 2)


class Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)])

    def branch(self) -> nn.Sequential:
        return nn.Sequential(self.conv1, self.bn1, nn.ReLU(inplace=True), self.conv2, self.bn2)

    def forward(self, images: Tensor) -> Tensor:
        return torch.relu_(self.branch()(images) + self.downsample(images))


def cnn1d_pool(samples: int) -> int:
    """The width of both pools. It grows with the record, so that the dense head does not."""
    return math.ceil(math.sqrt(samples / CNN1D_LAST_STEPS))


def cnn1d(samples: int, scale: float) -> nn.Sequential:
    pool, network = cnn1d_pool(samples), nn.Sequential(Waveform(scale))
    for (before, after), kernel in zip(pairwise((1, *CNN1D_CHANNELS)), CNN1D_KERNELS, strict=True):
        if before > 1:
            network.append(nn.MaxPool1d(pool))
        convolution = nn.Conv1d(before, after, kernel, padding=kernel // 2, bias=False)
        network.extend([convolution, nn.BatchNorm1d(after), nn.ReLU(inplace=True)])
    network.append(nn.Flatten())
    for before, after in pairwise((samples // pool // pool * CNN1D_CHANNELS[-1], *CNN1D_DENSE)):
        network.extend([nn.Linear(before, after), nn.ReLU(), nn.Dropout(DROPOUT)])
    return network.append(nn.Linear(CNN1D_DENSE[-1], 1))


# The parts of the next two carry torchvision's names, which published weights use.
def alexnet() -> nn.Sequential:
    features = nn.Sequential()
    shapes = [(11, 4, 2), (5, 1, 2), (3, 1, 1), (3, 1, 1), (3, 1, 1)]  # kernel, stride and padding
    for index, channels in enumerate(pairwise((3, *ALEXNET_CHANNELS))):
        features.extend([nn.Conv2d(*channels, *shapes[index]), nn.ReLU(inplace=True)])
        if index in (0, 1, 4):
            features.append(nn.MaxPool2d(3, 2))
    classifier = nn.Sequential()
    for before in (6 * 6 * ALEXNET_CHANNELS[-1], ALEXNET_DENSE):
        classifier.extend([nn.Dropout(DROPOUT), nn.Linear(before, ALEXNET_DENSE), nn.ReLU(inplace=True)])
    parts = OrderedDict(colours=Colours(), features=features, flatten=nn.Flatten(), classifier=classifier)
    return nn.Sequential(OrderedDict(parts, head=nn.Linear(ALEXNET_DENSE, 1)))


def resnet18() -> nn.Sequential:
    first = RESNET_CHANNELS[0]
    parts = OrderedDict(
        colours=Colours(),
        conv1=nn.Conv2d(3, first, 7, 2, 3, bias=False),
        bn1=nn.BatchNorm2d(first),
        relu=nn.ReLU(inplace=True),
        maxpool=nn.MaxPool2d(3, 2, 1),
    )
    for number, (before, after) in enumerate(pairwise((first, *RESNET_CHANNELS)), 1):
        stride = 1 if number == 1 else 2
        parts[f"layer{number}"] = nn.Sequential(Residual(before, after, stride), Residual(after, after, 1))
    parts.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), head=nn.Linear(RESNET_CHANNELS[-1], 1))
    return nn.Sequential(parts)


IMAGE_NETWORKS: dict[str, Callable[[], nn.Sequential]] = {"AlexNet": alexnet, "ResNet-18": resnet18}
