"""Starts the 3D network from a 2D Inception-v1 (Carreira and Zisserman, 2017)."""

import pickle
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from stepmine_eventlog.errors import InputError

_REMEDY = "Set train.paper.checkpoint to the weights of torchvision's GoogLeNet"


def inflate(kernel: Tensor, frames: int) -> Tensor:
    """Spread a 2D kernel evenly over time, so that a still clip gives what the picture gave."""
    return kernel.unsqueeze(2).expand(-1, -1, frames, -1, -1) / frames


def start_from(network: nn.Module, checkpoint: Path) -> None:
    """Fill the RGB stream, and the layers of the flow stream that have the same shape."""
    flat = _read(checkpoint)
    for stream in ("rgb", "flow"):
        for name, weights in network.get_submodule(f"{stream}.body").state_dict().items():
            if ".attention." in name or name.endswith("num_batches_tracked"):
                continue
            given = flat.get(name)
            if given is not None and given.ndim == 4 and weights.ndim == 5:
                given = inflate(given, weights.shape[2])
            if given is not None and given.shape == weights.shape:
                weights.copy_(given)
            elif stream == "rgb":
                raise InputError(f'{checkpoint} has no "{name}" of the shape of Inception-v1. {_REMEDY}.')


def _read(checkpoint: Path) -> dict[str, Tensor]:
    if not checkpoint.is_file():
        raise InputError(f"{checkpoint}: there is no such file. {_REMEDY}, or to null.")
    try:
        if checkpoint.suffix == ".safetensors":
            return load_file(checkpoint)
        content = torch.load(checkpoint, map_location="cpu", weights_only=True)
        return {name: value for name, value in content.items() if isinstance(value, Tensor)}
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, LookupError, AttributeError):
        raise InputError(f"{checkpoint} is not a file of plain named weights. {_REMEDY}.") from None
