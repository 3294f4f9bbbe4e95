"""Runs commands on a pretend CUDA device. Its one argument is a JSON list of commands, each a list
of words.

Tensors say cuda:0, follow CUDA's autocast rules and hold real CPU values. Mixing devices raises, as
it does on a GPU. For each command it prints a line of JSON: its layer normalisations on the device
and on the CPU, or its error. An empty command mixes devices on purpose. This shows nothing about
real kernels, pinned memory, NCCL or speed.
"""

import collections
import contextlib
import ctypes
import importlib.util
import json
import pathlib
import subprocess
import sys
import tempfile
import traceback

with tempfile.TemporaryDirectory() as scratch:
    home = pathlib.Path(importlib.util.find_spec("torch").origin).parent
    libraries = [f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", "-lc10", "-ltorch_cpu"]
    source = pathlib.Path(__file__).with_name("shim.cpp")
    subprocess.run(
        [
            "g++",
            "-std=c++20",
            "-shared",
            "-fPIC",
            f"-I{home}/include",
            source,
            *libraries,
            "-o",
            f"{scratch}/shim.so",
        ],
        check=True,
    )
    ctypes.CDLL(f"{scratch}/shim.so")  # Before torch, which would otherwise register its own hooks.

# These look for a real GPU when they are imported.
import lightning.pytorch.cli  # noqa: F401
import torch
import torch._dynamo
import transformers.modeling_utils  # noqa: F401
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map

from taiyaku.commands.main import main

CUDA = torch.device("cuda", 0)
CPU = torch.device("cpu")
INDEXED = {"index", "index_put", "index_put_", "_index_put_impl_"}
NORMALISATIONS = collections.Counter()


class OnCuda(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        return torch.Tensor._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=CUDA
        )

    def __init__(self, held):
        self.held = held

    def __repr__(self):
        return f"OnCuda({self.held!r})"

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, **k):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def __reduce_ex__(self, p):
        return self.detach().cpu().__reduce_ex__(p)

    def __format__(self, s):
        return format(self.held, s)

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return run(func, args, kwargs or {})


def run(func, args, kwargs):
    name = func.overloadpacket.__name__
    flat = [t for t in tree_flatten((args, kwargs))[0] if isinstance(t, torch.Tensor)]
    on = any(isinstance(t, OnCuda) for t in flat)
    asked = kwargs.get("device") or next((a for a in args if isinstance(a, torch.device)), None)
    if kwargs.get("pin_memory"):
        kwargs = {**kwargs, "pin_memory": False}
    NORMALISATIONS["cuda" if on else "cpu"] += "layer_norm" in name
    if not on and (asked is None or asked.type != "cuda"):
        return func(*args, **kwargs)
    if name == "_has_compatible_shallow_copy_type":
        return False
    if name not in ("copy_", "_to_copy", "to") and on:
        host = [t for t in flat if not isinstance(t, OnCuda) and t.dim()]
        if name in INDEXED and isinstance(args[0], OnCuda):
            host = [t for t in host if not any(t is i for i in args[1])]
        if host or (
            name.endswith("_")
            and isinstance(args[0], torch.Tensor)
            and not isinstance(args[0], OnCuda)
        ):
            raise RuntimeError(f"Expected all tensors to be on the same device: {func}")
    target = on if asked is None else asked.type == "cuda"
    if func.has_kernel_for_dispatch_key(
        torch._C.DispatchKey.CompositeImplicitAutograd
    ) and not func.has_kernel_for_dispatch_key(torch._C.DispatchKey.CPU):
        with MODE:
            return func.decompose(*args, **kwargs)
    if asked is not None:
        kwargs = {**kwargs, "device": CPU}
    back = {}

    def unwrap(t):
        if isinstance(t, OnCuda):
            back[id(t.held)] = t
            return t.held
        return t

    a, k = tree_map(unwrap, (args, kwargs))
    with torch.autocast("cpu", enabled=False):
        out = func(*a, **k)
    if func._schema.is_mutable:
        for t in back.values():
            if t.shape != t.held.shape or t.stride() != t.held.stride():
                with torch.utils._mode_utils.no_dispatch():
                    keep = torch._C._meta_in_tls_dispatch_include()
                    torch._C._set_meta_in_tls_dispatch_include(True)
                    try:
                        t.as_strided_(t.held.shape, t.held.stride(), t.held.storage_offset())
                    finally:
                        torch._C._set_meta_in_tls_dispatch_include(keep)
    if name == "copy_":
        return args[0]

    def wrap(t):
        if not isinstance(t, torch.Tensor) or not target:
            return t
        if func._schema.is_mutable and id(t) in back:
            return back[id(t)]
        with torch.inference_mode(t.is_inference() if not func.is_view else args[0].is_inference()):
            return OnCuda(t)

    return tree_map(wrap, out)


class Mode(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return run(func, args, kwargs or {})


MODE = Mode()


def install():
    torch._C._set_only_lift_cpu_tensors(True)
    torch.__future__.set_swap_module_params_on_conversion(True)
    torch.autograd.set_multithreading_enabled(False)
    c = torch.cuda
    c._lazy_init = lambda: None
    c.is_available = lambda: True
    c.device_count = lambda: 1
    c.current_device = lambda: 0
    c.is_bf16_supported = lambda *a, **k: True
    c.set_device = c.empty_cache = c.synchronize = lambda *a, **k: None
    c.is_current_stream_capturing = lambda: False
    c.get_device_capability = lambda *a: (7, 5)
    c.get_arch_list = lambda: ["sm_75"]
    c.get_rng_state_all = list
    c.set_rng_state_all = lambda s: None
    torch.Tensor.pin_memory = lambda self, *a, **k: self.clone()
    MODE.__enter__()
    torch.accelerator.current_device_index = lambda: 0
    torch.accelerator.set_device_index = lambda *_: None
    torch.accelerator.is_available = lambda: True


def outcome(command):
    NORMALISATIONS.clear()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            main(command) if command else torch.ones(2, device=CUDA) + torch.ones(2)
    except BaseException:
        return {"error": traceback.format_exc()}
    return {"cuda": NORMALISATIONS["cuda"], "cpu": NORMALISATIONS["cpu"]}


if __name__ == "__main__":
    install()
    for command in json.loads(sys.argv[1]):
        print(json.dumps(outcome(command)), flush=True)
