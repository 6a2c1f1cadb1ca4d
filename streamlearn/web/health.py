"""How the service is doing, and the answer to /healthz."""

from http import HTTPStatus

import msgspec


class Health(msgspec.Struct, frozen=True, kw_only=True):
    """Instants are on `time.monotonic`'s clock."""

    taken_at: float | None = None
    """When the service's loop last came round. None while it starts."""
    connected: bool = False
    problems: tuple[str, ...] = ()
    """What is wrong, as sentences."""
    messages: int = 0
    counts: dict[str, int] = {}
    """Of "readings", and of what was dropped, by reason."""
    processes: int = 0
    lag_s: float = 0.0
    """How long ago the message that is now being read arrived."""
    jobs: int = 0
    failed_jobs: int = 0
    job_s: float | None = None
    graph_version: int = 0
    edges: int = 0
    published_at: float | None = None


_STALLED_S = 300


def problems(health: Health, now: float) -> list[str]:
    if health.taken_at is None:
        return ["The service is starting."]
    if now - health.taken_at > _STALLED_S:
        return [f"The pipeline has been stuck for {now - health.taken_at:.0f} s."]
    return list(health.problems)


def health_report(health: Health, now: float) -> tuple[HTTPStatus, bytes]:
    """The status and the JSON."""
    wrong = problems(health, now)
    report = {
        "healthy": not wrong,
        "problems": wrong,
        "connected": health.connected,
        "readings": health.counts.get("readings", 0),
        "lag_s": round(health.lag_s, 3),
    }
    return HTTPStatus.SERVICE_UNAVAILABLE if wrong else HTTPStatus.OK, msgspec.json.encode(report)
