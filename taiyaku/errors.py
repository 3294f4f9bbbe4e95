"""The one exception that users are meant to see."""


class TaiyakuError(Exception):
    """A fault that the user can mend. The message names the place, the cause and the remedy."""
