"""A small learned decoder from two sentences' word vectors to the probability of each link."""

import json
import math
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.alignment.associations import VIEWS, Associations
from taiyaku.alignment.neural.languages import Scope
from taiyaku.alignment.neural.sides import PaddedSide, real_cells
from taiyaku.errors import TaiyakuError
from taiyaku.shipped import SHIPPED
from taiyaku.shipped.models import LABSE, manifest_if, model_path, name_and_revision
from taiyaku.storage.manifest import FORMAT_VERSIONS, check_version

KIND = "aligner"
DECODER_FILE = "aligner.safetensors"
DEFAULT_THRESHOLD = 0.4
_DECODERS = {LABSE: SHIPPED / "labse.safetensors"}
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
        """`[B, S, T, C]` to the same.

        Padding is zero, like a sentence's edge, so it changes nothing.
        """
        active = (_standardised(cells, gpu_path) if self.normed else cells).relu() * real
        rows, columns = _strongest(active, gpu_path)
        return (
            _convolved(self.neighbours, active)
            .add_(cells)
            .add_(self.row(rows))
            .add_(self.column(columns))
        )


def _standardised(cells: Tensor, gpu_path: bool) -> Tensor:
    """CUDA's own layer norm spends a block of threads on each cell, however few its channels."""
    if not gpu_path:
        return F.layer_norm(cells, cells.shape[3:], eps=_EPSILON)
    variance, mean = torch.var_mean(cells, 3, correction=0, keepdim=True)
    return (cells - mean) * (variance + _EPSILON).rsqrt()


def _strongest(cells: Tensor, gpu_path: bool) -> tuple[Tensor, Tensor]:
    """Of each row and each column.

    With so few channels, pooling is several times as fast as `amax` on a CPU.
    """
    if gpu_path:
        return cells.amax(2, keepdim=True), cells.amax(1, keepdim=True)
    image = cells.permute(0, 3, 1, 2)
    rows = F.max_pool2d(image, (1, cells.shape[2]))
    columns = F.max_pool2d(image, (cells.shape[1], 1))
    return rows.permute(0, 2, 3, 1), columns.permute(0, 2, 3, 1)


def _convolved(convolution: nn.Conv2d, cells: Tensor) -> Tensor:
    return convolution(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class _Member(nn.Module):
    """Convolutions over similarity matrices: the cosines at several layers, and in a few learned
    subspaces.

    Each word also tells the cells of its row or column what kind of word it is, since particles and
    articles are linked by convention more than by similarity.
    """

    def __init__(self, shape: DecoderShape) -> None:
        super().__init__()
        views = len(shape.layers) + shape.heads
        self.subspaces = nn.Linear(shape.width, shape.heads * _HEAD_WIDTH, bias=False)
        self.log_sharpness = nn.Parameter(torch.full((views, 1, 1), math.log(15)))
        self.source_kind, self.target_kind = (
            nn.Linear(shape.width, shape.channels) for _ in range(2)
        )
        self.entry = nn.Conv2d(
            3 * views + VIEWS * bool(shape.associations), shape.channels, 3, padding=1
        )
        self.blocks = nn.ModuleList(
            _Block(shape.channels, dilation, shape.normed) for dilation in shape.dilations
        )
        self.exit = nn.Linear(shape.channels, 1)
        # About one cell in twenty is a link.
        nn.init.constant_(self.exit.bias, -3.0)

    def forward(
        self, cosines: Tensor, known: list[Tensor], tops: list[Tensor], real: Tensor, gpu_path: bool
    ) -> Tensor:
        """The layers' `cosines` `[B, K, S, T]`, any `known` associations and each side's last
        layer, to `[B, S, T]`.
        """
        subspaces = [self.subspaces(top).unflatten(2, (-1, _HEAD_WIDTH)) for top in tops]
        cosines = torch.cat([cosines, _cosines(*subspaces)], 1)
        sharp = (cosines * self.log_sharpness.exp()).masked_fill(~real[:, None], -1e4)
        views = torch.cat([cosines, sharp.softmax(2), sharp.softmax(3), *known], 1) * (
            2 * real[:, None]
        )
        cells = _convolved(self.entry, views.permute(0, 2, 3, 1).contiguous())
        cells.add_(self.source_kind(tops[0])[:, :, None], alpha=0.3).add_(
            self.target_kind(tops[1])[:, None], alpha=0.3
        )
        present = real[..., None].to(cells.dtype)
        for block in self.blocks:
            cells = block(cells, present, gpu_path)
        return self.exit(cells.relu())[..., 0]


class LinkDecoder(nn.Module):
    """Networks that learn side by side and vote: on a few hundred pairs, each overfits in its own
    way.
    """

    def __init__(self, shape: DecoderShape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.dropout = dropout
        self.scope: Scope = "all"
        self.associations = Associations(shape.associations) if shape.associations else None
        self.members = nn.ModuleList(_Member(shape) for _ in range(shape.members))

    @classmethod
    def reading(cls, table: Associations, shape: DecoderShape) -> "LinkDecoder":
        """A new decoder with its own copy of `table`, which is stored with it."""
        decoder = cls(replace(shape, associations=len(table.keys)))
        decoder.associations = deepcopy(table)
        return decoder

    def forward(self, source: PaddedSide, target: PaddedSide, gpu_path: bool) -> Tensor:
        """Words with the vectors of `shape.layers` side by side, to the M members' logits `[B, S,
        T, M]`.
        """
        layers = [side.vectors.unflatten(2, (-1, self.shape.width)) for side in (source, target)]
        cosines = _cosines(*layers)
        real = real_cells(source, target)
        last = [side[:, :, -1].contiguous() for side in layers]
        known = [self.associations(source.spellings, target.spellings)] if self.associations else []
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
        save_file(
            {name: weight.contiguous() for name, weight in self.state_dict().items()},
            path,
            {"taiyaku": json.dumps(record)},
        )

    @classmethod
    def load(cls, path: Path) -> "LinkDecoder":
        try:
            with safe_open(path, "pt") as file:
                record = json.loads(file.metadata()["taiyaku"])
                check_version(path, KIND, record["format_version"])
                shape = record["shape"]
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                if record["format_version"] == 1:
                    shape["dilations"] = [1] * shape.pop("blocks")
                    weights = {f"members.0.{name}": weight for name, weight in weights.items()}
                decoder = cls(
                    DecoderShape(
                        **shape | {key: tuple(shape[key]) for key in ("layers", "dilations")}
                    )
                )
                decoder.load_state_dict(weights)
                decoder.scope = record["scope"]
        except (SafetensorError, RuntimeError, ValueError, KeyError, TypeError, FileNotFoundError):
            raise TaiyakuError(f"{path} is missing or damaged. Copy the folder again.") from None
        return decoder


def link_probabilities(logits: Tensor) -> Tensor:
    """The mean of the members' probabilities: `[..., M]` to `[...]`."""
    return logits.sigmoid().mean(-1)


def _cosines(source: Tensor, target: Tensor) -> Tensor:
    """`[B, S, V, H]` and `[B, T, V, H]` to `[B, V, S, T]`."""
    return F.normalize(source, dim=3).transpose(1, 2) @ F.normalize(target, dim=3).permute(
        0, 2, 3, 1
    )


def decoder_file(encoder: str) -> Path | None:
    """The decoder in a trained aligner's folder, or the one that is shipped for a public encoder."""
    if manifest_if(encoder, KIND):
        return model_path(encoder) / DECODER_FILE
    return _DECODERS.get(name_and_revision(encoder)[0])
