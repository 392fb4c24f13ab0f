"""A device that computes on the CPU and keeps a GPU's rules. As a program, it is `stepmine` on it.

Like CUDA, it refuses an operation on tensors of both devices, unless the CPU's are scalars or indices, and
it gives nothing to NumPy. The registration holds for the whole process, so tests start one of their own.
"""

import atexit
import sys
from collections import Counter

import torch
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("simulated")
torch.simulated.get_amp_supported_dtype = lambda: [torch.bfloat16]
DEVICE, aten = torch.device("simulated", 0), torch.ops.aten
COPYING = {aten.copy_, aten._to_copy}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
operations = Counter()


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        tensor = cls._make_wrapper_subclass(cls, held.shape, device=DEVICE, **layout)
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnDevice({self.held!r})"

    def tolist(self):
        return self.held.tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        options, kind = dict(options or {}), operation.overloadpacket
        operations[kind] += 1
        if kind in INDEXING and not isinstance(arguments[0], cls):
            raise RuntimeError(f"{operation}: a tensor on the CPU has indices on the device")
        operands = (arguments[0], arguments[2:]) if kind in INDEXING else (arguments, options)
        on_cpu = [
            one for one in tree_leaves(operands) if isinstance(one, torch.Tensor) and not one.is_simulated
        ]
        if kind not in COPYING and any(one.dim() for one in on_cpu):
            raise RuntimeError(f"{operation}: its tensors are on two devices")
        stays = (options.get("device") or DEVICE).type == DEVICE.type
        if "device" in options:
            options["device"] = torch.device("cpu")
        plain, plain_options = tree_map_only(cls, lambda one: one.held, (arguments, options))
        given = {id(one.held): one for one in tree_leaves(arguments) if isinstance(one, cls)}
        result = operation(*plain, **plain_options)
        if not stays or (kind is aten.copy_ and not arguments[0].is_simulated):
            return result
        return tree_map_only(
            torch.Tensor, lambda one: given[id(one)] if id(one) in given else cls(one), result
        )


def on_cpu_then_wrapped(operation):
    return lambda *arguments, **options: OnDevice(operation(*arguments, **options | {"device": "cpu"}))


makers = torch.library.Library("aten", "IMPL")
for maker in (aten.empty.memory_format, aten.empty_strided.default):
    makers.impl(maker, on_cpu_then_wrapped(maker), "PrivateUse1")
autocast = torch.library.Library("_", "IMPL")
autocast.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")

if __name__ == "__main__":
    from stepmine.cli import main
    from stepmine_ml.runtime import device

    torch.autograd.set_multithreading_enabled(False)
    device.choose_device = lambda wish: DEVICE
    atexit.register(lambda: print(f"{operations.total()} operations ran on the device.", file=sys.stderr))
    main()
