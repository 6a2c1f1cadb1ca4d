"""Spots a gateway saying again what it has said: on a second topic, in a burst, from its cache."""

import msgspec

from streamlearn.decode.reports import Report, Restart
from streamlearn.decode.tables import remember
from streamlearn.readings import Value


class Said(msgspec.Struct, gc=False, array_like=True):
    value: Value | None
    time: float | None
    received: float


class Repeats(msgspec.Struct):
    last: dict[str, Said] = {}
    """By the process's full name and the sensor's."""
    resending_until: dict[str, float] = {}
    """By the gateway's name, which is the first level of its processes' full names."""

    def note_restart(self, restart: Restart, received: float) -> None:
        remember(self.resending_until, restart.full_name, received + restart.resends_s)

    def is_new(self, report: Report, received: float, window_s: float) -> bool:
        """Whether any of the report's values is news. If so, all are remembered."""
        gateway = report.full_name.partition("/")[0]
        resending = received < self.resending_until.get(gateway, received)
        values = {f"{report.full_name}/{sensor}": value for sensor, value in report.values.items()}

        def was_said(key: str, value: Value | None) -> bool:
            said = self.last.get(key)
            if said is None or said.value != value:
                return False
            if report.time is not None and said.time is not None:
                return report.time == said.time
            return resending or 0 <= received - said.received < window_s

        if all(was_said(key, value) for key, value in values.items()):
            return False
        for key, value in values.items():
            remember(self.last, key, Said(value, report.time, received))
        return True
