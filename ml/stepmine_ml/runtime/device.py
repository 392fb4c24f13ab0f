"""Where, and in which precision, networks run."""

import logging
from contextlib import AbstractContextManager

import torch

from stepmine_eventlog.errors import InputError
from stepmine_ml.settings import Device

log = logging.getLogger(__name__)


def choose_device(wish: Device) -> torch.device:
    fault = None if wish == "cpu" else cuda_fault()
    if fault and wish == "cuda":
        raise InputError(f"A GPU was asked for, but {fault} Or use --device cpu.")
    if fault and torch.cuda.is_available():
        log.warning("The CPU is used, as %s", fault)
    return torch.device("cpu" if wish == "cpu" or fault else "cuda")


def cuda_fault() -> str | None:
    """Why no GPU can be used, with the remedy.

    A build of torch also finds GPUs for which it has no kernels, so this tries one.
    """
    build = f"torch {torch.__version__}"
    if not torch.backends.cuda.is_built():
        return f"{build} is built without CUDA. Install a CUDA build, or use the CUDA image."
    try:
        (torch.ones(1, device="cuda") + 1).item()
    except RuntimeError as error:
        return (
            f"{build} for CUDA {torch.version.cuda} cannot compute on a GPU here "
            f"({str(error).splitlines()[0]}). Check NVIDIA's driver. A driver before 580, a V100 and a "
            "P100 need torch's build for CUDA 12.6."
        )
    return None


def mixed_precision(device: torch.device, depth: int) -> AbstractContextManager[object]:
    """bfloat16 where the hardware computes in it. Emulated, it is many times slower than float32.

    `depth` is the fewest frames that a 3D convolution will see. Over two frames, the CPU's bfloat16 kernel
    (oneDNN 3.12) leaves part of the weights' gradient unwritten, so it holds whatever was in memory.
    """
    if device.type == "cuda":
        enabled = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        enabled = torch.cpu._is_avx512_bf16_supported() and depth > 2
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
