"""The exceptions that users are meant to see."""


class TaiyakuError(Exception):
    """A fault that the user can mend. The message names the place, the cause and the remedy."""


class NeverLearned(TaiyakuError):
    """A training run with a bad seed. The paper discards such runs and repeats them."""

    EXIT_STATUS = 3


class Terminated(TaiyakuError):
    """A training run that has saved its state because of SIGTERM."""

    EXIT_STATUS = 143
