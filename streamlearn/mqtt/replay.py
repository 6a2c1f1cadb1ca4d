"""Publishes a table's readings, or a recording's messages, as if they were happening."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from streamlearn.batch import Batch
from streamlearn.config.durations import spoken
from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder, encode_row
from streamlearn.decode.skips import Reason
from streamlearn.decode.times import EARLIEST
from streamlearn.errors import BrokerError, ConfigError, InputError
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.outbox import Outgoing
from streamlearn.mqtt.session import Session
from streamlearn.readings import Message, Value

log = logging.getLogger(__name__)

Chunks = Iterable[Batch | list[Message]]

_WEEK_S = 7 * 86_400
_QUEUED = 100
_USUAL_SPEED = 60


def replay(
    read: Callable[[], Chunks],
    settings: Settings,
    root: str,
    speed: float | None,
    progress: Callable[[float], None] = lambda fraction: None,
) -> int:
    """Publish at QoS 1, `speed` times as fast as it happened, and return the number of messages.

    `read` is called twice, since the times to send and the usual speed depend on all of the data.
    """
    if f"{root}/".startswith(f"{settings.prefix}/"):
        raise ConfigError(f"The service ignores its own topics. Name a --topic outside {root}.")
    with Client(settings.broker, Session()) as client:
        client.poll(0)
        first, last, untimed = _survey(read(), settings)
        speed = _pace(speed, untimed)
        shift_s = whole_week_shift(first, last, time.time())
        if shift_s:
            log.info("Shifting the times by %+d weeks, so they are trusted.", shift_s // _WEEK_S)
        if (too_old_s := EARLIEST - shift_s - first) > 0:
            log.warning("Leaving out the first %s, which fall before 2000.", spoken(too_old_s))
            first += too_old_s
        began, sent, shown_at = time.monotonic(), 0, first
        for at, message in _messages(read(), settings, root, shift_s):
            _wait(client, until=began + (at - first) / speed, queued=_QUEUED)
            client.outbox.add([message])
            sent += 1
            if at != shown_at:
                progress(((shown_at := at) - first) / (last - first or 1))
        _wait(client, until=0, queued=0)
    return sent


def whole_week_shift(first: float, last: float, now: float) -> float:
    """What to add to times for a service to trust them. Whole weeks keep the days and hours."""
    if first >= EARLIEST and last <= now:
        return 0
    return math.floor((now - last) / _WEEK_S) * _WEEK_S


def _survey(chunks: Chunks, settings: Settings) -> tuple[float, float, str]:
    """The first and last times, and a topic whose readings have no time of their own, if any."""
    first, last, untimed, decoder = math.inf, -math.inf, "", Decoder(settings)
    for chunk in filter(len, chunks):
        if isinstance(chunk, Batch):
            first, last = min(first, float(chunk.time.min())), max(last, float(chunk.time.max()))
        else:
            first, last = min(first, chunk[0].received), max(last, chunk[-1].received)
            untimed = untimed or next((m.topic for m in chunk if _is_untimed(m, decoder)), "")
    if first > last:
        raise InputError("There are no readings to send.")
    return first, last, untimed


def _is_untimed(message: Message, decoder: Decoder) -> bool:
    return any(not r.timed and r.value is not None for r in decoder.decode(message))


def _pace(speed: float | None, untimed: str) -> float:
    """A service times an untimed reading by its arrival, so a faster replay shortens its delays."""
    if not untimed or speed == 1:
        return speed or _USUAL_SPEED
    effect = "the delays that are learned will be wrong" if speed else "this goes at its own pace"
    log.warning(
        "Payloads such as those on %r carry no time, so %s. `learn` and `run --warm-start` read "
        "the file at once, with its true times.",
        *(untimed, effect),
    )
    return speed or 1


def _messages(
    chunks: Chunks, settings: Settings, root: str, shift_s: float
) -> Iterator[tuple[float, Outgoing]]:
    """Each message, with the time in the data at which it is due."""
    decoder = Decoder(settings)
    for chunk in chunks:
        if isinstance(chunk, Batch):
            yield from _rows(chunk[chunk.time + shift_s >= EARLIEST], root, shift_s)
        else:
            # None is retained: that would replace what the broker holds with something older.
            for message in chunk:
                sendable = _is_sendable(message.topic, settings.prefix)
                if sendable and not _is_command(message, decoder):
                    yield message.received, Outgoing(message.topic, message.payload)
    if commands := decoder.skipped[Reason.COMMAND]:
        log.warning("Left out commands, which a device might obey: %s.", f"{commands:,}")


def _rows(batch: Batch, root: str, shift_s: float) -> Iterator[tuple[float, Outgoing]]:
    for at, readings in groupby(batch, attrgetter("time")):
        rows: dict[str, list[dict[str, Value | None]]] = {}
        for reading in readings:
            own = rows.setdefault(reading.process, [{}])
            if reading.sensor in own[-1]:  # Two readings at one instant need a message each.
                own.append({})
            own[-1][reading.sensor] = reading.value
        for process, own in rows.items():
            for values in own:
                yield at, Outgoing(*encode_row(root, process, at + shift_s, values))


def _is_sendable(topic: str, prefix: str) -> bool:
    """Not a topic of the broker's or the service's own, nor one that MQTT forbids."""
    own = topic.startswith(("$", f"{prefix}/"))
    return bool(topic) and not own and not {"+", "#", "\0"} & {*topic}


def _is_command(message: Message, decoder: Decoder) -> bool:
    before = decoder.skipped[Reason.COMMAND]
    decoder.rows(message)
    return decoder.skipped[Reason.COMMAND] > before


def _wait(client: Client, until: float, queued: int) -> None:
    while (early_s := until - time.monotonic()) > 0 or len(client.outbox) > queued:
        client.poll(min(early_s, 0.1) if early_s > 0 else 0.1)
        for reason in client.outbox.refused:
            raise BrokerError(
                f"The broker refused a message: {reason}. Check what this user may publish."
            )
