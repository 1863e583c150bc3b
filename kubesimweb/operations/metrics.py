"""Prometheus metrics. They are read from the database, so every web process gives the same."""

from collections.abc import Iterator, Mapping

from django.db.models import Count, Min, Sum
from django.db.models.functions import Now
from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from kubesimweb.inputs.saving import waiting_uploads
from kubesimweb.runs.models import Run
from kubesimweb.runs.streaming.tailer import viewer_count
from kubesimweb.workers.models import Worker
from kubesimweb.workers.waking import Queue, broker_is_up


class _ServerCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        by_status = dict(Run.objects.order_by().values_list("status").annotate(Count("pk")))
        runs = {status: by_status.get(status, 0) for status in Run.Status.values}
        yield _labelled("kubesim_runs", "Stored runs", "status", runs)

        depths, waits = dict.fromkeys(Queue.values, 0), dict.fromkeys(Queue.values, 0.0)
        queues = Run.objects.queued().order_by().values_list("queue")
        for queue, depth, wait in queues.annotate(Count("pk"), wait=Now() - Min("created_at")):
            depths[queue], waits[queue] = depth, wait.total_seconds()
        depths["uploads"] = waiting_uploads().count()
        yield _labelled("kubesim_queue_depth", "Jobs that wait for a worker", "queue", depths)
        yield _labelled("kubesim_queue_age_seconds", "Of the oldest queued run", "queue", waits)

        live = Worker.objects.live().aggregate(workers=Count("pk"), slots=Sum("slots", default=0))
        yield GaugeMetricFamily("kubesim_workers", "Live workers", live["workers"])
        yield GaugeMetricFamily("kubesim_worker_slots", "Runs that they can hold", live["slots"])
        yield GaugeMetricFamily("kubesim_broker_up", "Workers can be woken", broker_is_up())
        yield GaugeMetricFamily("kubesim_viewers", "Websockets on this web process", viewer_count())


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


registry = CollectorRegistry()
registry.register(_ServerCollector())
ProcessCollector(registry=registry)
