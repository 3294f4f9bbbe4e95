"""Taking the least useful attention heads and feed-forward units out of an analyser with adapters.

It goes in rounds. In each, the analyser learns a gain for every inner channel, so as to answer as
it did when whole. The squared gradients of those gains say what each part is worth (Fisher
information), and the parts that are worth least for their cost go. Training the result's adapters
with `fit` then makes up for much of the loss.
"""

import logging
import random
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.design import KIND
from taiyaku.cohesion.model import CAModel, divergences
from taiyaku.cohesion.teaching import japanese_lines, segment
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

    Attributes:
        cost: The rows and columns of weights that a step of channels has.
        channels: Those that stay, by their first numbers.
        worth: That of each part that stays.
        windows: `[W, T]` which of the batch's tokens each window has.
        latest: What each part was worth in the last batch.
    """

    def __init__(self, block: Block, step: int) -> None:
        super().__init__()
        self.block = block
        self.step = step
        self.part = step if len(block.inlets) > 1 else 1
        self.cost = step * (len(block.inlets) + 1)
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

    def ranking(self) -> Tensor:
        """`[steps, parts]`: its parts, the best first."""
        return self.worth.argsort(descending=True).view(-1, self.step // self.part)

    @torch.no_grad()
    def keep(self, steps: int) -> None:
        """Keep so many of the best steps. The mean of the rest goes into the outlet's bias."""
        stays = torch.zeros_like(self.worth).bool()
        stays[self.ranking()[:steps]] = True
        kept = stays.repeat_interleave(self.part)
        outlet = self.block.outlet
        outlet.bias.data = outlet.bias + outlet.weight @ (self.mean * ~kept)
        self.block.narrow(kept)
        self.channels = self.channels[kept]
        self.mean = self.mean[kept]
        self.worth = self.worth[stays] * _MEMORY_OF_WORTH


def add_gates(transformer: Any) -> dict[str, Gate]:
    names = {module: name for name, module in transformer.named_modules()}
    gates = {}
    for name, block in blocks_of_encoder(transformer).items():
        gates[name] = Gate(block, head_size(transformer.config))
        transformer.set_submodule(names[block.outlet], gates[name])
    return gates


@torch.no_grad()
def pruning_from(gates: dict[str, Gate]) -> dict[str, Tensor]:
    pruning = {}
    for name, gate in gates.items():
        gains = gate.weight[gate.channels].half()
        outlet = gate.block.outlet
        bias = outlet.bias + gate.shift + outlet.weight @ ((1 - gains.float()) * gate.mean)
        all_gains = gains.new_zeros(gate.weight.shape).index_copy(0, gate.channels, gains)
        pruning[f"{name}.gains"] = all_gains.cpu()
        pruning[f"{name}.bias"] = bias.cpu()
    return pruning


def cut(gates: Collection[Gate], budget: float) -> None:
    """Keep the steps of all blocks that are worth most for their cost, within the `budget`.

    Each block keeps its best step.
    """
    steps = []
    for gate in gates:
        values = gate.worth[gate.ranking()].sum(1) / gate.cost
        steps += [(value, gate) for value in (torch.inf, *values[1:].tolist())]
    kept = dict.fromkeys(gates, 0)
    for _, gate in sorted(steps, key=lambda step: -step[0]):
        budget -= gate.cost
        kept[gate] += budget >= 0
    for gate in gates:
        gate.keep(kept[gate] or 1)


def _find_pruning(
    name: str, documents: Iterator[Document], shares: list[float], steps: int, device: torch.device
) -> dict[str, Tensor]:
    """Each round takes so many optimiser `steps`, and then keeps the next of the `shares`."""
    teacher = CAModel.load(name)
    teacher.freeze(device, torch.float32, model_identity(name))
    student = CAModel.load(name).requires_grad_(False).eval()
    train_in_integers(student.to(device).transformer)
    named = add_gates(student.transformer)
    gates = [gate.to(device) for gate in named.values()]
    whole = sum(gate.cost * len(gate.weight) / gate.step for gate in gates)
    gains = {"params": [gate.weight for gate in gates], "lr": _GAIN_RATE}
    shifts = {"params": [gate.shift for gate in gates], "lr": _SHIFT_RATE}
    optimizer = torch.optim.Adam([gains, shifts])
    windows = chain.from_iterable(map(student.collator.windows, documents))
    blocks = blocks_of((window for window in windows if window.questions), _WINDOWS_IN_A_STEP)
    for number, share in enumerate(shares, 1):
        mean_loss = 0.0
        for block in islice(blocks, steps):
            batch = CohesionBatch.of(block).to(device)
            members = F.one_hot((batch.tokens.positions == 0).cumsum(0) - 1).T.float()
            for gate in gates:
                gate.windows = members
            with torch.no_grad():
                beliefs = (teacher(batch) / _TEMPERATURE).softmax(1)
            loss = divergences(student(batch), beliefs, _TEMPERATURE).mean()
            loss.backward()
            mean_loss += loss.item() / steps
            # Each step has an equal say, or a few odd windows would decide.
            total = torch.cat([gate.latest for gate in gates]).sum() + 1e-30
            for gate in gates:
                gate.worth += gate.latest / total
            optimizer.step()
            optimizer.zero_grad()
        cut(gates, share * whole)
        log.info("Round %d: divergence %.3f, then %.0f%% is kept.", number, mean_loss, 100 * share)
    return pruning_from(named)


@torch.no_grad()
def pruned_model(name: str, base: str, pruning: dict[str, Tensor]) -> CAModel:
    """The analyser's adapters, cut to fit its pruned base. Layers that had none get new ones."""
    model = CAModel.load(name)
    weights = load_file(model_path(name) / ADAPTER_FILE)
    rank = next(len(weights[key]) for key in weights if "lora_A" in key)
    model.transformer = transformer = load_transformer(base)
    prune(transformer, pruning)
    add_adapters(transformer, Adapters(rank))
    places = {module: f"base_model.model.{place}" for place, module in transformer.named_modules()}
    for block_name, block in blocks_of_encoder(transformer).items():
        gains = pruning[f"{block_name}.gains"].float()
        down = f"{places[block.outlet]}.lora_A.weight"
        if down in weights:
            weights[down] = (weights[down] * gains)[:, gains != 0]
            for inlet in block.inlets:
                up = f"{places[inlet]}.lora_B.weight"
                weights[up] = weights[up][gains != 0]
    for key, weight in adapter_parameters(transformer).items():
        weight.copy_(weights.get(key, weight))
    return model


def _documents_of(source: Path, order: random.Random) -> Iterator[Document]:
    """Without end and in random order: a corpus's training split, or the lines of a text file.

    A line is segmented only when its turn comes.
    """
    if source.is_dir():
        documents = KnpCorpus(source).splits(None)["train"]
        return cycle(order.sample(documents, len(documents)))
    lines = japanese_lines(source, AUTO)
    return cycle(map(segment, order.sample(lines, len(lines))))


def write_pruned(
    name: str,
    sources: list[Path],
    output: Path,
    shares: list[float],
    steps: int,
    device: str | None,
) -> None:
    """`shares` are those of the layers' weights that stay after each round."""
    manifest = read_manifest(model_path(name), KIND)
    if "base" not in manifest or PRUNING_FILE in manifest["files"]:
        raise TaiyakuError(f"{name} must be adapters over a whole encoder.")
    model_output(output).check()
    if output.exists() and output.samefile(model_path(name)):
        raise TaiyakuError(
            f"{output} is the analyser to prune, and would be lost. Give --output another name."
        )
    order = random.Random(0)
    documents = map(next, cycle([_documents_of(source, order) for source in sources]))
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        base = base_encoder(name)
        pruning = _find_pruning(name, documents, shares, steps, choose_device(device))
        model = pruned_model(name, base, pruning)
    write_model_folder(
        output, KIND, {}, lambda draft: model.save(draft, base) | {"frame": manifest["frame"]}
    )
    log.info("The pruned analyser is in %s. Train it further with fit.", output)
