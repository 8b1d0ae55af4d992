"""A cached property that takes no lock.

On Python 3.11 the standard one holds one lock for all instances of a class, so one slow request
would stall every other. Here two threads may both work a value out, and the first result is kept.
"""

from functools import cached_property as _standard
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(_standard):  # noqa: N801 (it stands in for the standard name)
        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


__all__ = ["cached_property"]
