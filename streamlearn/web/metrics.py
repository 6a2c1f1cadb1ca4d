"""The answer to /metrics, in Prometheus's text format. No name from the network is in it."""

from streamlearn.web.health import Health, problems

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def metrics_report(health: Health, now: float) -> str:
    counts = dict(health.counts)
    readings = counts.pop("readings", 0)
    dropped = {f'{{reason="{reason}"}}': count for reason, count in sorted(counts.items())}
    graph_age_s = None if health.published_at is None else now - health.published_at
    families: list[tuple[str, str, dict[str, int] | float | None]] = [
        ("healthy", "1 if /healthz finds nothing wrong.", int(not problems(health, now))),
        ("connected", "1 while connected to the broker.", int(health.connected)),
        ("messages_total", "Messages read from the journal since the start.", health.messages),
        ("readings_total", "Distinct readings taken in.", readings),
        ("dropped_total", "Readings, messages or parts of messages left out.", dropped),
        ("processes", "Processes in the history.", health.processes),
        ("lag_seconds", "How far the pipeline is behind the journal.", health.lag_s),
        ("jobs_total", "Jobs that gave a graph since the start.", health.jobs),
        ("failed_jobs_total", "Jobs that failed, died or hung.", health.failed_jobs),
        ("job_seconds", "How long the last job took.", health.job_s),
        ("graph_version", "The version of the published graph.", health.graph_version),
        ("graph_edges", "Edges in the published graph.", health.edges),
        ("graph_age_seconds", "Time since the graph was published.", graph_age_s),
    ]
    return "".join(_family(f"streamlearn_{name}", about, value) for name, about, value in families)


def _family(name: str, about: str, value: dict[str, int] | float | None) -> str:
    samples = value if isinstance(value, dict) else {} if value is None else {"": value}
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"# HELP {name} {about}", f"# TYPE {name} {kind}"]
    lines += [f"{name}{labels} {sample}" for labels, sample in samples.items()]
    return "\n".join(lines) + "\n"
