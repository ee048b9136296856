"""Pretrained weights for the image networks, from a safetensors file or the Hugging Face hub."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from deckwave.errors import InputError
from deckwave.models.networks import IMAGE_NETWORKS

WEIGHTS_FILE = "model.safetensors"
_CONVERT = (
    "deckwave never unpickles, so convert a checkpoint that you trust with: python -c "
    "\"import torch, safetensors.torch as s; s.save_file(torch.load('IN.pth', weights_only=True), 'OUT.safetensors')\""
)


def find_weights(source: str) -> Path:
    """Return the file that `source` names. Only a name such as `owner/model` goes to the hub."""
    path = Path(source).expanduser()
    if path.is_dir():
        path /= WEIGHTS_FILE
    if path.is_file():
        return path
    is_file_name = path.suffix.lower() in (".safetensors", ".pth", ".pt", ".bin", ".ckpt")
    if is_file_name or source.count("/") != 1 or source[0] in "./~":
        raise InputError(f"{path}: no such file; give a .safetensors file, or a hub name such as owner/model")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, WEIGHTS_FILE, user_agent="deckwave"))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's, and OSError
        raise InputError(
            f"{source}: is no file here, and the hub gave no {WEIGHTS_FILE} for it ({type(error).__name__}); "
            "check the name and the connection, or give a .safetensors file"
        ) from None


def _is_of_the_body(key: str) -> bool:
    """The last layer is replaced, and older files lack the batch counters."""
    return not key.startswith(("fc.", "classifier.6.")) and not key.endswith("num_batches_tracked")


def pretrained_network(path: Path) -> tuple[str, nn.Sequential]:
    """Return the name of the network that the weights fit, and that network with a new last layer."""
    try:
        tensors = load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: cannot be read as safetensors ({error}); {_CONVERT}") from None
    body = {key: tensor for key, tensor in tensors.items() if _is_of_the_body(key)}
    for name, build in IMAGE_NETWORKS.items():
        with torch.device("meta"):
            own = build()[:-1].state_dict()
        # Equal, because a deeper ResNet holds all of ResNet-18's tensors, and more.
        wanted = {key: tensor.shape for key, tensor in own.items() if _is_of_the_body(key)}
        if {key: tensor.shape for key, tensor in body.items()} == wanted:
            if not all(tensor.isfinite().all() for tensor in body.values()):
                raise InputError(f"{path}: holds weights that are not finite; fetch it again")
            network = build()
            network.load_state_dict(body, strict=False)
            return name, network
    raise InputError(
        f"{path}: its tensors are not those of {' or '.join(IMAGE_NETWORKS)}; "
        "give weights for one of them, named as torchvision and timm name them"
    )
