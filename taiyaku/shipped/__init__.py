"""The weights that come with Taiyaku, each beside its card.

`scripts/` and the cards make them again.
"""

from pathlib import Path

SHIPPED = Path(__file__).parent
