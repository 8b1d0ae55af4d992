"""Ways in which a call on a ledger fails."""

from evenhand.core.errors import InputError


class LedgerUnavailableError(OSError):
    """The database did not answer. A write may or may not have landed: retry with the same key."""


class NotFoundError(InputError):
    """No such choice or person."""


class ConflictError(InputError):
    """The request contradicts an earlier one."""
