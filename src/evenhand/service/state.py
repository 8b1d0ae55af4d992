"""What one running service holds."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from prometheus_client import CollectorRegistry

from evenhand.recommender.live import LiveModel
from evenhand.recommender.remembering import Remembering
from evenhand.service.access import Access
from evenhand.service.gathering import Gathering
from evenhand.service.scheduling import Scheduler

Part = TypeVar("Part")


@dataclass(eq=False)
class Service:
    live: LiveModel
    access: Access
    registry: CollectorRegistry = field(default_factory=CollectorRegistry)
    scheduler: Scheduler = field(default_factory=Scheduler)
    gathering: Gathering = field(default_factory=Gathering)
    stopping: threading.Event = field(default_factory=threading.Event)
    """Set when the server is asked to stop, so that open streams can end."""
    _parts: dict[object, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def model(self) -> Remembering:
        """The model as it is now. A refit may swap it at any time, so take it once."""
        return self.live.current

    def once(self, factory: Callable[["Service"], Part]) -> Part:
        """`factory(self)`, made on first use and then shared by all requests."""
        if factory not in self._parts:
            with self._lock:
                if factory not in self._parts:
                    self._parts[factory] = factory(self)
        part: Part = self._parts[factory]
        return part
