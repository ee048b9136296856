"""Networks small enough to train in a test, and model files of untrained ones."""

import numpy as np
import pytest

from deckwave.models.export import Trained, serialise
from deckwave.models.file import ModelFile

torch = pytest.importorskip("torch", reason='needs the extra "deep"')

from safetensors.torch import save_file  # noqa: E402

from deckwave.models import networks  # noqa: E402
from deckwave.models.network_export import network_graph  # noqa: E402

PIXELS = networks.IMAGE_SIDE**2


def narrow(monkeypatch):
    """Keep every layer of the image networks, with few channels in each."""
    monkeypatch.setattr(networks, "ALEXNET_CHANNELS", (8, 8, 8, 8, 8))
    monkeypatch.setattr(networks, "ALEXNET_DENSE", 32)
    monkeypatch.setattr(networks, "RESNET_CHANNELS", (4, 8, 8, 16))


def published(name, path):
    """Write random weights as they are published: with ImageNet's last layer, under its usual name."""
    torch.manual_seed(0)
    tensors = dict(networks.IMAGE_NETWORKS[name]()[:-1].state_dict())
    tensors["classifier.6.bias" if name == "AlexNet" else "fc.bias"] = torch.zeros(1000)
    save_file(tensors, path)
    return path


def inputs_for(width, hits):
    random = np.random.default_rng(width)
    if width != PIXELS:
        return (random.normal(size=(hits, width)) * random.uniform(0.2, 3, (hits, 1))).astype(np.float32)
    return np.floor(random.random((hits, width)) * random.uniform(20, 256, (hits, 1))).astype(np.float32)


def probabilities(network, inputs):
    with torch.no_grad():
        return network.eval()(torch.from_numpy(inputs)).sigmoid()[:, 0].numpy()


def untrained(name, samples=512):
    """Return a network whose answers spread over 0 to 1, its model file, and some inputs."""
    torch.manual_seed(0)
    width = samples if name == "cnn1d" else PIXELS
    network = networks.cnn1d(samples, 0.7) if name == "cnn1d" else networks.IMAGE_NETWORKS[name]()
    inputs = inputs_for(width, 5)
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, torch.nn.Conv1d | torch.nn.Conv2d | torch.nn.Linear):
                torch.nn.init.kaiming_normal_(layer.weight)
            elif isinstance(layer, torch.nn.BatchNorm1d | torch.nn.BatchNorm2d):
                for values in (layer.weight, layer.running_var):
                    values.uniform_(0.5, 1.5)
                for values in (layer.bias, layer.running_mean):
                    values.normal_(0, 0.2)
        logits = network.eval()(torch.from_numpy(inputs))
        network[-1].bias.sub_(logits.mean()).div_(logits.std())
        network[-1].weight.div_(logits.std())
    example = probabilities(network, np.ones((1, width), np.float32))[0]
    settings = [samples, 128_000, 0] if name == "cnn1d" else [1000, 40_000, 0.004, 0]
    trained = Trained(
        network_graph(network, width), "graph", 0.5, [1], example, {}, {"front_end_settings": settings}
    )
    front_end = "waveform" if name == "cnn1d" else "scalogram"
    return network, ModelFile(serialise(trained, task="echo", method=name, front_end=front_end), name), inputs
