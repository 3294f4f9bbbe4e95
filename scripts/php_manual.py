"""Write the PHP manual's paragraphs as pairs, from checkouts of its Japanese and English sources.

A page is used if it has as many paragraphs in both languages.
"""

from pathlib import Path

from jsonargparse import auto_cli
from lxml import etree

from taiyaku.storage.atomic import text_output

PARAGRAPHS = "{*}para", "{*}simpara", "{*}refpurpose"
# The pages name entities that are declared elsewhere.
PARSER = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)


def paragraphs(page: Path) -> list[str]:
    """Without those that hold others, such as a list."""
    root = etree.parse(page, PARSER).getroot() if page.is_file() else None
    found = [] if root is None else root.iter(*PARAGRAPHS)
    innermost = (one for one in found if not list(one.iterdescendants(*PARAGRAPHS)))
    return [" ".join(one.xpath("string()").split()) for one in innermost]


def main(japanese: Path, english: Path, output: Path) -> None:
    with text_output(output) as file:
        for page in sorted(japanese.rglob("*.xml")):
            ja = paragraphs(page)
            en = paragraphs(english / page.relative_to(japanese))
            if len(ja) == len(en):
                file.writelines(f"{a}\t{b}\n" for a, b in zip(ja, en, strict=True) if a and a != b)


if __name__ == "__main__":
    auto_cli(main)
