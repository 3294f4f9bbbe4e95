"""Take the least useful attention heads and feed-forward units out of an analyser that was trained
with adapters.

It goes in rounds. In each, the analyser learns a gain for every inner channel, so as to answer as
it did when whole. The squared gradients of those gains say what each part is worth (Fisher
information), and the parts that are worth least for their cost go. Training the result's adapters
with `fit` then makes up for much of the loss.
"""

import logging
import random
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.design import KIND
from taiyaku.cohesion.model import CAModel, divergences
from taiyaku.cohesion.teaching import segmented_lines
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.text import AUTO
from taiyaku.encoders.adapters import ADAPTER_FILE, Adapters, adapter_parameters, add_adapters
from taiyaku.encoders.families import head_size
from taiyaku.encoders.hardware import choose_device
from taiyaku.encoders.linear import train_in_integers, training_linear
from taiyaku.encoders.loading import base_encoder, load_transformer, model_identity
from taiyaku.encoders.pruning import PRUNING_FILE, Block, blocks_of_encoder, prune
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import Document
from taiyaku.shipped.models import model_path
from taiyaku.storage.manifest import read_manifest
from taiyaku.storage.model_folder import model_output, write_model_folder
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

_WINDOWS_IN_A_STEP = 6
_TEMPERATURE = 3
_GAIN_RATE = 1e-2
_SHIFT_RATE = 1e-3
# What a round leaves of the worth that earlier ones measured, and a step of the mean.
_MEMORY_OF_WORTH = 0.6
_MEMORY_OF_MEAN = 0.9


class Gate(nn.Module):
    """Stands in for a block's outlet, and scales each inner channel about its mean.

    A part is a head, or one feed-forward unit. Channels go `step` at a time, which keeps the
    matrices' sizes round.
    """

    def __init__(self, block: Block, step: int) -> None:
        super().__init__()
        self.block = block
        self.step = step
        self.part = step if len(block.inlets) > 1 else 1
        height, width = block.outlet.weight.shape
        self.weight = nn.Parameter(torch.ones(width))
        self.shift = nn.Parameter(torch.zeros(height))
        self.channels: Tensor = nn.Buffer(torch.arange(width))
        self.worth: Tensor = nn.Buffer(torch.zeros(width // self.part))
        self.mean = self.latest = self.windows = torch.empty(0)

    def forward(self, inner: Tensor) -> Tensor:
        mean = inner.detach().mean(0)
        self.mean = mean.lerp(self.mean, _MEMORY_OF_MEAN) if len(self.mean) else mean
        scaled = (inner - self.mean) * self.weight[self.channels]
        scaled.register_hook(partial(self._measure, scaled.detach()))
        return training_linear(self.block.outlet)(scaled + self.mean) + self.shift

    def _measure(self, scaled: Tensor, gradient: Tensor) -> None:
        """A window's sum is the true effect, and its tokens' are less noisy, so both count."""
        effects = (scaled * gradient).unflatten(1, (-1, self.part)).sum(2)
        self.latest = (self.windows @ effects).square().sum(0) + effects.square().sum(0)

    def ranking(self) -> tuple[Tensor, Tensor]:
        """Its parts `[steps, parts]`, best first, and each step's worth for its cost.

        The best step always stays.
        """
        order = self.worth.argsort(descending=True).view(-1, self.step // self.part)
        values = self.worth[order].sum(1) / self.cost
        values[0] = torch.inf
        return order, values.cpu()

    @property
    def cost(self) -> int:
        return self.step * (len(self.block.inlets) + 1)

    @torch.no_grad()
    def keep(self, parts: Tensor) -> None:
        stays = torch.zeros_like(self.worth, dtype=torch.bool).index_fill(0, parts.flatten(), True)
        kept = stays.repeat_interleave(self.part)
        outlet = self.block.outlet
        outlet.bias.data = outlet.bias + outlet.weight @ (self.mean * ~kept)
        self.block.narrow(kept)
        self.channels, self.mean, self.worth = (
            self.channels[kept],
            self.mean[kept],
            self.worth[stays],
        )

    @torch.no_grad()
    def record(self) -> dict[str, Tensor]:
        gains = self.weight[self.channels].half()
        outlet = self.block.outlet
        return {
            "gains": torch.zeros_like(self.weight).half().index_copy(0, self.channels, gains),
            "bias": outlet.bias + self.shift + outlet.weight @ ((1 - gains.float()) * self.mean),
        }


def add_gates(transformer: Any) -> dict[str, Gate]:
    names = {module: name for name, module in transformer.named_modules()}
    gates = {
        name: Gate(block, head_size(transformer.config))
        for name, block in blocks_of_encoder(transformer).items()
    }
    for gate in gates.values():
        transformer.set_submodule(names[gate.block.outlet], gate)
    return gates


def pruning_from(gates: dict[str, Gate]) -> dict[str, Tensor]:
    return {
        f"{block}.{kind}": value.cpu()
        for block, gate in gates.items()
        for kind, value in gate.record().items()
    }


def cut(gates: list[Gate], budget: float) -> None:
    """Keep the best steps of all blocks that together cost no more than `budget`."""
    orders, values = zip(*(gate.ranking() for gate in gates), strict=True)
    costs = torch.cat(
        [torch.full((len(own),), gate.cost) for gate, own in zip(gates, values, strict=True)]
    )
    ranked = torch.cat(values).argsort(descending=True, stable=True)
    stays = torch.zeros(len(costs), dtype=torch.bool).index_copy(
        0, ranked, costs[ranked].cumsum(0) <= budget
    )
    for gate, order, own in zip(gates, orders, stays.split(list(map(len, orders))), strict=True):
        gate.keep(order[: max(1, int(own.sum()))])
        gate.worth *= _MEMORY_OF_WORTH


def divergence(student: CAModel, teacher: CAModel, batch: CohesionBatch) -> Tensor:
    with torch.no_grad():
        beliefs = (teacher(batch) / _TEMPERATURE).softmax(1)
    return divergences(student(batch), beliefs, _TEMPERATURE).mean()


def find_pruning(
    name: str,
    documents: Iterator[Document],
    keep: float,
    rounds: int,
    steps: int,
    device: torch.device,
) -> dict[str, Tensor]:
    teacher = CAModel.load(name)
    student = CAModel.load(name).requires_grad_(False).eval().to(device)
    teacher.freeze(device, torch.float32, model_identity(name))
    train_in_integers(student.transformer)
    named = add_gates(student.transformer)
    gates = [gate.to(device) for gate in named.values()]
    whole = sum(gate.cost * len(gate.weight) / gate.step for gate in gates)
    gains = [gate.weight for gate in gates]
    shifts = [gate.shift for gate in gates]
    optimizer = torch.optim.Adam(
        [{"params": gains, "lr": _GAIN_RATE}, {"params": shifts, "lr": _SHIFT_RATE}]
    )
    windows = (
        window
        for one in documents
        for window in student.collator().windows(one)
        if window.questions
    )
    batches = (
        CohesionBatch.of(block).to(device) for block in blocks_of(windows, _WINDOWS_IN_A_STEP)
    )
    for done in range(1, rounds + 1):
        losses = []
        for batch in islice(batches, steps):
            members = F.one_hot((batch.tokens.positions == 0).cumsum(0) - 1).T.float()
            for gate in gates:
                gate.windows = members
            (loss := divergence(student, teacher, batch)).backward()
            losses.append(loss.item())
            # Each step has an equal say, or a few odd windows would decide.
            total = torch.cat([gate.latest for gate in gates]).sum() + 1e-30
            for gate in gates:
                gate.worth += gate.latest / total
            optimizer.step()
            optimizer.zero_grad()
        share = keep + (1 - keep) * (1 - done / rounds) ** 2
        cut(gates, share * whole)
        log.info(
            "Round %d: divergence %.3f, then %.0f%% is kept.",
            done,
            sum(losses) / len(losses),
            100 * share,
        )
    return pruning_from(named)


@torch.no_grad()
def pruned_model(name: str, base: str, pruning: dict[str, Tensor]) -> CAModel:
    """The analyser's adapters, cut to fit its pruned base. Layers that had none get new ones."""
    model = CAModel.load(name)
    old = load_file(model_path(name) / ADAPTER_FILE)
    model.transformer = transformer = load_transformer(base)
    prune(transformer, pruning)
    add_adapters(
        transformer, Adapters(len(next(weight for key, weight in old.items() if "lora_A" in key)))
    )
    places = {module: f"base_model.model.{place}" for place, module in transformer.named_modules()}
    for block_name, block in blocks_of_encoder(transformer).items():
        kept = (gains := pruning[f"{block_name}.gains"].float()) != 0
        if (down := f"{places[block.outlet]}.lora_A.weight") in old:
            old[down] = (old[down] * gains)[:, kept]
            old |= {
                up: old[up][kept]
                for up in (f"{places[inlet]}.lora_B.weight" for inlet in block.inlets)
            }
    for key, weight in adapter_parameters(transformer).items():
        weight.copy_(old.get(key, weight))
    return model


def documents_of(source: Path, order: random.Random) -> Iterator[Document]:
    """Without end and in random order: a corpus's training split, or the lines of a text file."""
    documents = (
        KnpCorpus(source).splits(None)["train"]
        if source.is_dir()
        else segmented_lines(source, AUTO, None)
    )
    return cycle(order.sample(documents, len(documents)))


def write_pruned(
    name: str,
    sources: list[Path],
    output: Path,
    keep: float,
    rounds: int,
    steps: int,
    device: str | None,
) -> None:
    manifest = read_manifest(model_path(name), KIND)
    if "base" not in manifest or PRUNING_FILE in manifest["files"]:
        raise TaiyakuError(f"{name} must be adapters over a whole encoder.")
    model_output(output).check()
    if output.exists() and output.samefile(model_path(name)):
        raise TaiyakuError(
            f"{output} is the analyser to prune, and would be lost. Give --output another name."
        )
    order = random.Random(0)
    documents = map(next, cycle([documents_of(source, order) for source in sources]))
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        base = base_encoder(name)
        pruning = find_pruning(name, documents, keep, rounds, steps, choose_device(device))
        model = pruned_model(name, base, pruning)
    write_model_folder(
        output, KIND, {}, lambda draft: model.save(draft, base) | {"frame": manifest["frame"]}
    )
    log.info("The pruned analyser is in %s. Train it further with fit.", output)
