import numpy as np
import pytest

import deckwave as dw

pytestmark = pytest.mark.deep
torch = pytest.importorskip("torch", reason='needs the extra "deep"')

from matplotlib import cbook  # noqa: E402
from PIL import Image  # noqa: E402
from safetensors.torch import load_file, save_file  # noqa: E402

from deckwave import _core  # noqa: E402
from deckwave.models import networks  # noqa: E402
from deckwave.models.pretrained import find_weights, pretrained_network  # noqa: E402
from deckwave.models.runtime import OnnxRunner  # noqa: E402
from tests.echo.hits import ring  # noqa: E402
from tests.models import tiny  # noqa: E402


@pytest.mark.parametrize(
    ("name", "samples"),
    [("cnn1d", 512), ("cnn1d", 411), ("cnn1d", 200_000), ("AlexNet", 0), ("ResNet-18", 0)],
)
def test_onnx_equals_torch(name, samples):
    network, model, inputs = tiny.untrained(name, samples)
    expected = tiny.probabilities(network, inputs)
    assert np.ptp(expected) > 0.3
    np.testing.assert_allclose(OnnxRunner(model).predict(inputs), expected, atol=1e-4)


@pytest.mark.parametrize(("name", "published"), [("AlexNet", 61_100_840), ("ResNet-18", 11_689_512)])
def test_the_image_networks_have_their_published_size(name, published):
    with torch.device("meta"):
        network = networks.IMAGE_NETWORKS[name]()
    for_imagenet = 1000 * (network[-1].in_features + 1)
    assert sum(values.numel() for values in network[:-1].parameters()) + for_imagenet == published


def test_the_network_sees_the_public_scalogram():
    record = ring(6000)
    _, indices = _core.FrontEnd("scalogram", [1000, 40_000, 0.004, 0]).measure(record, 200_000, np.nan, 1)
    seen = networks.Colours()(torch.from_numpy(indices))[0].permute(1, 2, 0).numpy()
    image = (seen * networks.IMAGENET_SPREAD + networks.IMAGENET_MEAN) * 255
    np.testing.assert_allclose(image, dw.dsp.scalogram(record, 200_000), atol=1e-3)


def test_resnet_from_the_hub_recognises_a_photograph():
    try:
        path = find_weights("timm/resnet18.a1_in1k")
    except dw.InputError as error:
        pytest.skip(str(error))
    name, network = pretrained_network(path)
    photograph = np.array(Image.open(cbook.get_sample_data("grace_hopper.jpg", False)).resize((227, 227)))
    image = torch.tensor((photograph / 255 - networks.IMAGENET_MEAN) / networks.IMAGENET_SPREAD).float()
    tensors = load_file(path)
    scores = tensors["fc.weight"] @ network[1:-1].eval()(image.permute(2, 0, 1)[None])[0] + tensors["fc.bias"]
    military_uniform = 652
    assert name == "ResNet-18"
    assert military_uniform in scores.topk(3).indices


@pytest.mark.parametrize("name", networks.IMAGE_NETWORKS)
def test_weights_name_their_network(name, tmp_path, monkeypatch):
    tiny.narrow(monkeypatch)
    path = tiny.published(name, tmp_path / "model.safetensors")
    found, network = pretrained_network(find_weights(str(tmp_path)))
    assert found == name
    for key, values in network[:-1].state_dict().items():
        assert torch.equal(values, load_file(path)[key])


def test_unusable_weights(tmp_path, monkeypatch):
    tiny.narrow(monkeypatch)
    tensors = load_file(tiny.published("ResNet-18", tmp_path / "good.safetensors"))
    first = tensors["conv1.weight"]
    for change, cause in [
        ({"layer1.2.conv1.weight": first.clone()}, "not those of AlexNet or ResNet-18"),
        ({"conv1.weight": first[:2].clone()}, "not those of"),
        ({"conv1.weight": first * np.nan}, "not finite"),
    ]:
        save_file(tensors | change, tmp_path / "bad.safetensors")
        with pytest.raises(dw.InputError, match=cause):
            pretrained_network(tmp_path / "bad.safetensors")
    torch.save(tensors, tmp_path / "pickled.pth")
    with pytest.raises(dw.InputError, match=r"never unpickles.*save_file"):
        pretrained_network(tmp_path / "pickled.pth")


@pytest.mark.parametrize("source", ["weights/lost.safetensors", "./lost/x", "lost", "a/b/c"])
def test_a_mistyped_path_is_not_sent_to_the_hub(source, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", pytest.fail)
    with pytest.raises(dw.InputError, match="no such file"):
        find_weights(source)
