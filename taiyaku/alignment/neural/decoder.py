"""A small learned decoder from two sentences' word vectors to the probability of each link."""

import json
import math
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.alignment.associations import VIEWS, Associations, shipped_associations
from taiyaku.alignment.neural.languages import Scope
from taiyaku.alignment.neural.sides import Sides
from taiyaku.encoders.loading import reading
from taiyaku.shipped import SHIPPED
from taiyaku.shipped.models import LABSE, manifest_if, model_path, name_and_revision
from taiyaku.storage.manifest import FORMAT_VERSIONS, check_version

KIND = "aligner"
DECODER_FILE = "aligner.safetensors"
DEFAULT_THRESHOLD = 0.4
_HEAD_WIDTH = 32
_EPSILON = 1e-5


@dataclass(frozen=True)
class DecoderShape:
    """What a decoder reads, and its size.

    Attributes:
        width: That of the encoder's vectors.
        layers: Those of the encoder that are read, in rising order.
        joint: Whether a pair's sentences attend to each other in the encoder.
        members: How many networks vote.
        dilations: For each block of a network, how far a cell's neighbours are.
        normed: Whether a block normalises each cell first, which steadies a deeper network.
        heads: Learned subspaces.
        channels: Features of a cell.
        associations: How many pairs of words its table of `Associations` has, if it reads one.
        whole_words: Whether the encoder reads each word as one token, made of its subwords.
    """

    width: int
    layers: tuple[int, ...]
    joint: bool = False
    members: int = 1
    dilations: tuple[int, ...] = (1, 1, 1)
    normed: bool = False
    heads: int = 4
    channels: int = 24
    associations: int = 0
    whole_words: bool = False


class _Block(nn.Module):
    """A cell sees its neighbours, and the strongest rivals in its row and its column."""

    def __init__(self, channels: int, dilation: int, normed: bool) -> None:
        super().__init__()
        self.normed = normed
        self.neighbours = nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation)
        self.row = nn.Linear(channels, channels)
        self.column = nn.Linear(channels, channels)

    def forward(self, cells: Tensor, real: Tensor, gpu_path: bool) -> Tensor:
        """`[B, S, T, C]` to the same. Padding is zero, like a sentence's edge."""
        active = (_standardised(cells, gpu_path) if self.normed else cells).relu() * real
        rows, columns = _strongest(active, gpu_path)
        update = _convolved(self.neighbours, active)
        return update.add_(cells).add_(self.row(rows)).add_(self.column(columns))


def _standardised(cells: Tensor, gpu_path: bool) -> Tensor:
    """CUDA's own layer norm spends a block of threads on each cell, however few its channels."""
    if not gpu_path:
        return F.layer_norm(cells, cells.shape[3:], eps=_EPSILON)
    variance, mean = torch.var_mean(cells, 3, correction=0, keepdim=True)
    return (cells - mean) * (variance + _EPSILON).rsqrt()


def _strongest(cells: Tensor, gpu_path: bool) -> tuple[Tensor, Tensor]:
    """Of each row and each column. With so few channels, a CPU pools faster than it does `amax`."""
    if gpu_path:
        return cells.amax(2, keepdim=True), cells.amax(1, keepdim=True)
    image = cells.permute(0, 3, 1, 2)
    rows = F.max_pool2d(image, (1, cells.shape[2]))
    columns = F.max_pool2d(image, (cells.shape[1], 1))
    return rows.permute(0, 2, 3, 1), columns.permute(0, 2, 3, 1)


def _convolved(convolution: nn.Conv2d, cells: Tensor) -> Tensor:
    return convolution(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def _cosines(*sides: Tensor) -> Tensor:
    """`[B, S, V, H]` and `[B, T, V, H]` to `[B, V, S, T]`."""
    source, target = (F.normalize(side, dim=3).transpose(1, 2) for side in sides)
    return source @ target.mT


class _Member(nn.Module):
    """Convolutions over matrices of cosines, at several layers and in a few learned subspaces.

    Each word also tells the cells of its row or column what kind of word it is, since particles and
    articles are linked by convention more than by similarity.
    """

    def __init__(self, shape: DecoderShape) -> None:
        super().__init__()
        views = len(shape.layers) + shape.heads
        self.subspaces = nn.Linear(shape.width, shape.heads * _HEAD_WIDTH, bias=False)
        self.log_sharpness = nn.Parameter(torch.full((views, 1, 1), math.log(15)))
        self.source_kind = nn.Linear(shape.width, shape.channels)
        self.target_kind = nn.Linear(shape.width, shape.channels)
        features = 3 * views + VIEWS * bool(shape.associations)
        self.entry = nn.Conv2d(features, shape.channels, 3, padding=1)
        self.blocks = nn.ModuleList(
            _Block(shape.channels, dilation, shape.normed) for dilation in shape.dilations
        )
        self.exit = nn.Linear(shape.channels, 1)
        # About one cell in twenty is a link.
        nn.init.constant_(self.exit.bias, -3.0)

    def forward(
        self, cosines: Tensor, known: list[Tensor], tops: list[Tensor], real: Tensor, gpu_path: bool
    ) -> Tensor:
        """The layers' `cosines` `[B, K, S, T]` to logits `[B, S, T]`.

        `known` has any associations, and `tops` each side's vectors at the last layer.
        """
        subspaces = [self.subspaces(top).unflatten(2, (-1, _HEAD_WIDTH)) for top in tops]
        cosines = torch.cat([cosines, _cosines(*subspaces)], 1)
        sharp = (cosines * self.log_sharpness.exp()).masked_fill(~real[:, None], -1e4)
        views = torch.cat([cosines, sharp.softmax(2), sharp.softmax(3), *known], 1)
        views = views * (2 * real[:, None])
        cells = _convolved(self.entry, views.permute(0, 2, 3, 1).contiguous())
        cells.add_(self.source_kind(tops[0])[:, :, None], alpha=0.3)
        cells.add_(self.target_kind(tops[1])[:, None], alpha=0.3)
        present = real[..., None].to(cells.dtype)
        for block in self.blocks:
            cells = block(cells, present, gpu_path)
        return self.exit(cells.relu())[..., 0]


class LinkDecoder(nn.Module):
    """Networks that learn side by side and vote: on a few hundred pairs, each errs differently."""

    def __init__(self, shape: DecoderShape) -> None:
        super().__init__()
        self.shape = shape
        self.dropout = 0.0
        self.scope: Scope = "all"
        self.associations = Associations(shape.associations) if shape.associations else None
        self.members = nn.ModuleList(_Member(shape) for _ in range(shape.members))

    @classmethod
    def with_associations(cls, shape: DecoderShape) -> "LinkDecoder":
        """A new decoder with its own copy of the shipped table, which is stored with it."""
        table = shipped_associations()
        decoder = cls(replace(shape, associations=len(table.keys)))
        decoder.associations = deepcopy(table)
        return decoder

    def forward(self, words: Sides, gpu_path: bool) -> Tensor:
        """From the vectors of `shape.layers`, side by side, to M members' logits `[B, S, T, M]`."""
        layers = [side.vectors.unflatten(2, (-1, self.shape.width)) for side in words]
        cosines = _cosines(*layers)
        real = words.real()
        last = [side[:, :, -1].contiguous() for side in layers]
        known = (
            [self.associations(*(side.spellings for side in words))] if self.associations else []
        )
        logits = []
        for member in self.members:
            tops = [F.dropout(side, self.dropout, self.training) for side in last]
            logits.append(member(cosines, known, tops, real, gpu_path))
        return torch.stack(logits, 3)

    def save(self, path: Path) -> None:
        record = {
            "format_version": FORMAT_VERSIONS[KIND],
            "scope": self.scope,
            "shape": asdict(self.shape),
        }
        weights = {name: weight.contiguous() for name, weight in self.state_dict().items()}
        save_file(weights, path, {"taiyaku": json.dumps(record)})

    @classmethod
    def load(cls, path: Path) -> "LinkDecoder":
        with reading(path), safe_open(path, "pt") as file:
            record = json.loads(file.metadata()["taiyaku"])
            check_version(path, KIND, record["format_version"])
            shape = record["shape"]
            weights = load_file(path)
            if record["format_version"] == 1:
                shape["dilations"] = [1] * shape.pop("blocks")
                weights = {f"members.0.{name}": weights[name] for name in weights}
            tuples = {key: tuple(shape[key]) for key in ("layers", "dilations")}
            decoder = cls(DecoderShape(**shape | tuples))
            decoder.load_state_dict(weights)
            decoder.scope = record["scope"]
        return decoder


def link_probabilities(logits: Tensor) -> Tensor:
    """The mean of the members' probabilities: `[..., M]` to `[...]`."""
    return logits.sigmoid().mean(-1)


def decoder_file(encoder: str) -> Path | None:
    """The decoder in a trained aligner's folder, or the one that is shipped for LaBSE."""
    if manifest_if(encoder, KIND):
        return model_path(encoder) / DECODER_FILE
    return SHIPPED / "labse.safetensors" if name_and_revision(encoder)[0] == LABSE else None
