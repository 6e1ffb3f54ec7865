"""Prometheus metrics. Those of jobs come from their rows, so workers need no port."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from dayloom.errors import UnavailableError
from dayloom.store.rows import Job, now
from dayloom.store.store import Store


class Metrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self.requests = Histogram(
            "dayloom_request_seconds", "Time to answer a request", ["route", "status"], registry=self.registry
        )

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("dayloom_jobs", "Jobs by kind and status", labels=["kind", "status"])
        with suppress(UnavailableError), self._store.database.session() as session:
            for kind, status, count in session.execute(
                select(Job.kind, Job.status, func.count()).group_by(Job.kind, Job.status)
            ):
                jobs.add_metric([kind, status], count)
            oldest = session.scalar(select(func.min(Job.created_at)).where(Job.status == "accepted"))
            waited = (now() - oldest).total_seconds() if oldest else 0
            yield jobs
            yield GaugeMetricFamily("dayloom_oldest_queued_job_seconds", "Age of the oldest queued job", waited)
