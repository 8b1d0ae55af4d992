"""Metrics and the log. Both name a route's pattern, and never an id, a score or a token."""

import logging
import os
import time
import traceback
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evenhand.ledger.errors import LedgerUnavailableError
from evenhand.recommender.live import LiveModel
from evenhand.service.replies import refusal

log = logging.getLogger("evenhand.service")

SHARED_METRICS = "PROMETHEUS_MULTIPROC_DIR"
"""The variable that names the folder in which several workers keep their counts."""
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


class AllWorkers(Collector):
    """A process's metrics, with the counts summed over all workers where there are several."""

    def __init__(self, own: CollectorRegistry) -> None:
        self.own = own

    def collect(self) -> Iterable[Metric]:
        found = [*self.own.collect()]
        if SHARED_METRICS in os.environ:
            found += MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        return {metric.name: metric for metric in found}.values()


class RefitMetrics(Collector):
    def __init__(self, live: LiveModel) -> None:
        self.live = live

    def collect(self) -> Iterable[Metric]:
        try:
            status = self.live.status()
        except LedgerUnavailableError:
            # The other metrics matter most just then.
            return []
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        return [
            gauge("evenhand_model_version", "Rises with each swap.", status["version"]),
            gauge("evenhand_refitting", "Whether a refit is under way.", status["refitting"]),
            gauge("evenhand_refit_pending", "Entries since the last fit.", status["pending"]),
            gauge("evenhand_refit_failing", "Whether the last one failed.", bool(status["error"])),
            counter("evenhand_refit_failures", "Refits that failed.", status["failures"]),
        ]


class Monitor:
    """Counts and times each request, and turns a fault in the program into a 500."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self.app = app
        labels = ["method", "route", "status"]
        self.requests = Counter(
            "evenhand_requests", "Requests answered.", labels, registry=registry
        )
        self.seconds = Histogram(
            "evenhand_request_seconds",
            "Time to answer.",
            ["route"],
            registry=registry,
            buckets=_BUCKETS,
        )
        ProcessCollector(registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start, status, seconds = time.perf_counter(), 0, 0.0

        async def send_and_note(message: Message) -> None:
            nonlocal status, seconds
            # Timed to the reply's start, since a stream of events stays open for hours.
            if "status" in message:
                status, seconds = message["status"], time.perf_counter() - start
            await send(message)

        try:
            await self.app(scope, receive, send_and_note)
        except Exception as error:
            # An exception's own message could quote a request, so only its place is logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s failed with %s\n%s", _route(scope), type(error).__name__, place)
            if not status:
                await refusal(500, "Evenhand failed. See its log.")(scope, receive, send_and_note)
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self.requests.labels(method, _route(scope), status).inc()
        self.seconds.labels(_route(scope)).observe(seconds)
        return None


def _route(scope: Scope) -> str:
    return getattr(scope.get("route"), "path_format", "other")
