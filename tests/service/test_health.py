import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamlearn.web.health import Health, health_report
from streamlearn.web.metrics import metrics_report


@pytest.mark.parametrize(
    ("health", "status", "problem"),
    [
        (Health(taken_at=999, connected=True), 200, "[]"),
        (Health(), 503, "starting"),
        (Health(taken_at=600, connected=True), 503, "stuck for 400 s"),
        (Health(taken_at=999, problems=("The disk is full.",)), 503, "disk is full"),
    ],
)
def test_health_gives_its_reasons(health, status, problem):
    found, report = health_report(health, now=1_000)
    assert found == status
    assert problem in str(json.loads(report)["problems"])


def test_prometheus_reads_the_metrics():
    counts = {"readings": 9, "retained, of unknown age": 2}
    health = Health(taken_at=999, counts=counts, lag_s=0.5, published_at=940)
    families = {f.name: f for f in text_string_to_metric_families(metrics_report(health, 1_000))}
    values = {name: [sample.value for sample in f.samples] for name, f in families.items()}
    assert values["streamlearn_readings"] == [9]
    assert values["streamlearn_lag_seconds"] == [0.5]
    assert values["streamlearn_graph_age_seconds"] == [60]
    assert values["streamlearn_job_seconds"] == []
    [dropped] = families["streamlearn_dropped"].samples
    assert (dropped.labels, dropped.value) == ({"reason": "retained, of unknown age"}, 2)
    assert families["streamlearn_dropped"].type == "counter"
