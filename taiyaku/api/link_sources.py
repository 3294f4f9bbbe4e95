"""From a build's options to where its links come from."""

from taiyaku.api.options import File, path_of, refuse_unused
from taiyaku.phrases.stages.aligners import LinkFile, LinkSource, NeuralLinks, StatisticalLinks


def statistical_source(
    default: LinkSource | None, links: File | None, model: str | None, symmetrize: str | None
) -> dict[str, LinkSource]:
    """`default` is the recipe's own, if it has one."""
    if not isinstance(default, StatisticalLinks):
        refuse_unused(
            "in this recipe",
            statistical_links=links,
            statistical_model=model,
            symmetrize=symmetrize,
        )
        return {}
    if links:
        refuse_unused("beside --statistical-links", statistical_model=model, symmetrize=symmetrize)
        return {"statistical": LinkFile(path_of(links))}
    return {"statistical": StatisticalLinks(model or default.model, symmetrize)}


def neural_source(
    default: LinkSource | None,
    links: File | None,
    encoder: File | None,
    method: str | None,
    device: str | None,
    devices: int,
) -> dict[str, LinkSource]:
    options = {"encoder": encoder, "method": method, "device": device, "devices": devices > 1}
    if not isinstance(default, NeuralLinks):
        refuse_unused("without the neural aligner", neural_links=links, **options)
        return {}
    if links:
        refuse_unused("beside --neural-links", **options)
        return {"neural": LinkFile(path_of(links))}
    name = str(encoder or default.encoder)
    return {"neural": NeuralLinks(name, method or default.method, device, devices)}
