"""A training step of adapters on XLM-R base in float32, with the frozen weights in 8-bit integers
and without.
"""

from functools import partial

from benchmarks.measure import XLMR, kftt_test, median_seconds
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.lightning_modules.training import Optimization


def step(module: TLMModule, batch: object) -> None:
    module.model.encode(batch.tokens).square().mean().backward()


def main() -> None:
    keep_freed_memory()
    modules = [TLMModule(XLMR, Optimization(adapter_rank=16, int8=int8)) for int8 in (False, True)]
    batch = modules[0].collator()([("".join(ja), " ".join(en)) for ja, en in kftt_test()[:8]])
    floats, integers = median_seconds([partial(step, module, batch) for module in modules], 5)
    print(
        f"Floats {floats:.2f} s, integers {integers:.2f} s: {floats / integers:.2f} times as fast"
    )


if __name__ == "__main__":
    main()
