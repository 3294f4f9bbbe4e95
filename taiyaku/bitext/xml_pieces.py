"""An XML file as pieces of text that can be written back in UTF-8."""

import re
from collections.abc import Iterator

from taiyaku.corpora.text import TextFile

_PIECE = 2**16
_OTHER_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])(?!utf-8)[^"']*""", re.IGNORECASE)


def xml_pieces(text: TextFile) -> Iterator[str]:
    """The declaration says UTF-8, whatever the file's encoding was."""
    with text.open() as file:
        piece = _OTHER_ENCODING.sub(r"\g<1>UTF-8", file.read(_PIECE).lstrip("\ufeff \t\r\n"))
        while piece:
            yield piece
            piece = file.read(_PIECE)
