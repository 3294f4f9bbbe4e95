"""One YAML file per recipe, and overlays."""

from pathlib import Path

from taiyaku.errors import TaiyakuError


def find_config(name: str, group: str = ".") -> Path:
    """The file `name`, or else the packaged config of that name."""
    if Path(name).is_file():
        return Path(name)
    packaged = {path.stem: path for path in sorted((Path(__file__).parent / group).glob("*.yaml"))}
    if name not in packaged:
        raise TaiyakuError(
            f"The config {name} does not exist. The packaged ones are {', '.join(packaged)}."
        )
    return packaged[name]
