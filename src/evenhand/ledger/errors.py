"""Ways in which a call on a ledger fails."""

from evenhand.core.errors import InputError
from evenhand.ledger.records import Choice


class LedgerUnavailableError(OSError):
    """The database did not answer. A write may or may not have landed: retry with the same key."""


class NotFoundError(InputError):
    """No such choice, person, item or group."""


class ConflictError(InputError):
    """The request contradicts an earlier one."""


class RepeatError(ConflictError):
    """The same people recorded the same item a moment ago, perhaps on another device.

    Attributes:
        choice: The earlier record.
    """

    def __init__(self, message: str, choice: Choice) -> None:
        super().__init__(message)
        self.choice = choice
