"""How the devices' clocks decide what time it is.

Every device has a clock, and each clock has one vote on what time it is: the time that it last
stated, moved on by the wait since. The median wins, so one wrong clock moves nothing, while a
replay, or a jump of the whole stream, is followed. The clock of arrival votes too while untimed
devices rely on it. A clock that steadily disagrees is corrected by the difference.
"""

import numpy as np
from numpy.typing import NDArray

from streamlearn.compiled import kernel
from streamlearn.window.entries import ARRIVAL, DEVICE, TABLE, UNAVAILABLE, Floats, Records

_STEADY_REPORTS = 16
ESTABLISHED_REPORTS = 3
_ARRIVAL_VOTES = 2
_VOTE_LASTS_S = 3_600.0
_VOTE_LASTS_STEPS = 10
_VOTE_LASTS_REPORTS = 64
_ZONES_S = 900.0

CLOCK = np.dtype(
    [
        ("reports", "i8"),
        ("heard", "i8"),  # The stream's count of reports at this clock's latest.
        ("time", "f8"),  # As it stated it.
        ("arrival", "f8"),
        ("stride", "f8"),  # Between its reports while they come faster than real time, or zero.
        ("lag", "f8"),  # The share of real time that it loses, in a replay that is slower.
        ("correction", "f8"),
        ("error", "f8"),  # At the start of the present run of like errors.
        ("error_sum", "f8"),
        ("error_since", "f8"),
        ("errors", "i8"),
        ("stalls", "i8"),  # New values in a row under one old time.
        ("untimed_reports", "i8"),
        ("untimed_arrival", "f8"),
    ]
)
STREAM = np.dtype(
    [
        ("step_s", "f8"),
        ("tolerance_s", "f8"),
        ("reports", "i8"),
        ("next_vote", "i8"),
        ("earliest", "f8"),  # The vote's result: the time lies between these two...
        ("latest", "f8"),
        ("voted_at", "f8"),  # ...at this time of arrival.
        ("now", "f8"),  # Of the latest reading that agreed with the vote.
    ]
)


@kernel
def time_entries(
    sensor: NDArray[np.int32],
    kind: NDArray[np.uint8],
    value: Floats,
    time: Floats,
    timed_by: NDArray[np.uint8],
    arrival: Floats,
    device_of: NDArray[np.int32],
    clocks: Records,
    last_values: Floats,
    streams: Records,
    placed: Floats,
    now: Floats,
) -> None:
    stream = streams[0]
    for i in range(len(sensor)):
        device = device_of[sensor[i]]
        clock = clocks[device]
        if timed_by[i] == TABLE:
            placed[i], stream["now"] = time[i], np.fmax(time[i], stream["now"])
        elif kind[i] == UNAVAILABLE:
            own = timed_by[i] == DEVICE
            placed[i] = time[i] + clock["correction"] if own else _moved(stream, time[i])
        elif timed_by[i] == ARRIVAL:
            placed[i] = _untimed(clocks, clock, stream, time[i])
        else:
            if time[i] != clock["time"]:
                clock["stalls"] = 0
            elif value[i] != last_values[sensor[i]] and _is_old(clock, stream, arrival[i]):
                clock["stalls"] += 1
            last_values[sensor[i]] = value[i]
            if clock["stalls"] >= ESTABLISHED_REPORTS:
                placed[i] = _untimed(clocks, clock, stream, arrival[i])
            else:
                if time[i] != clock["time"] or not clock["heard"]:
                    _report(clocks, clock, stream, time[i], arrival[i])
                placed[i] = time[i] + clock["correction"]
        now[i] = placed[i] if np.isnan(stream["now"]) else stream["now"]


@kernel
def _wait(since: float, arrival: float) -> float:
    return 0.0 if np.isnan(arrival - since) else arrival - since


@kernel
def _is_old(clock: np.void, stream: np.void, arrival: float) -> bool:
    return bool(arrival - clock["arrival"] > stream["tolerance_s"])


@kernel
def _moved(stream: np.void, arrival: float) -> float:
    """A time of arrival, on the stream's clock."""
    if np.isnan(stream["earliest"]):
        return arrival
    wait = _wait(stream["voted_at"], arrival)
    return float(min(max(stream["now"], stream["earliest"] + wait), stream["latest"] + wait))


@kernel
def _untimed(clocks: Records, clock: np.void, stream: np.void, arrival: float) -> float:
    if arrival != clock["untimed_arrival"]:
        clock["untimed_reports"] += 1
        clock["untimed_arrival"] = arrival
        _vote(clocks, stream, arrival)
    stream["now"] = _moved(stream, arrival)
    return float(stream["now"])


@kernel
def _report(clocks: Records, clock: np.void, stream: np.void, time: float, arrival: float) -> None:
    """Take a device's word for the time, and judge it by the vote."""
    previous = clock["time"] + clock["correction"]
    stride = time - clock["time"]
    waited = _wait(clock["arrival"], arrival)
    racing = clock["reports"] > 0 and stride > 1.25 * waited
    clock["lag"] = 1 - stride / waited if clock["reports"] and 0 < stride < 0.8 * waited else 0.0
    clock["stride"] = min(stride, 2 * clock["stride"] + stream["step_s"]) if racing else 0.0
    stream["reports"] += 1
    clock["reports"] += 1
    clock["heard"], clock["time"], clock["arrival"] = stream["reports"], time, arrival
    _vote(clocks, stream, arrival)

    wait = _wait(stream["voted_at"], arrival)
    earliest = stream["earliest"] + wait - stream["tolerance_s"]
    latest = stream["latest"] + wait + stream["tolerance_s"]
    corrected = time + clock["correction"]
    if earliest <= time <= latest and not earliest <= corrected <= latest:
        clock["correction"], corrected = 0.0, time  # Someone has set it right.
    if earliest <= corrected <= latest:
        clock["errors"] = 0
        stream["now"] = min(corrected, stream["latest"] + wait)
    elif racing and corrected > latest and previous <= stream["now"]:
        clock["errors"] = 0  # In a replay, the first to break a silence is not ahead.
    else:
        _note_error(clock, stream, time, _moved(stream, arrival))


@kernel
def _note_error(clock: np.void, stream: np.void, time: float, true_time: float) -> None:
    """Correct a clock whose error stays the same. A backlog's shrinks, and is left alone."""
    error = time - true_time
    if not clock["errors"] or abs(error - clock["error"]) > stream["tolerance_s"] * 2 / 3:
        clock["errors"], clock["error_sum"] = 0, 0.0
        clock["error"], clock["error_since"] = error, true_time
    clock["errors"] += 1
    clock["error_sum"] += error
    lasted = true_time - clock["error_since"] > 4 * stream["tolerance_s"]
    if clock["errors"] >= _STEADY_REPORTS and lasted:
        clock["correction"] = -clock["error_sum"] / clock["errors"]
        # In a replay, the first to report in a step looks like the last in the step before.
        # A wrong time zone settles which it is.
        zone = np.rint(clock["correction"] / _ZONES_S) * _ZONES_S
        if clock["stride"] and zone and 0 < zone - clock["correction"] < 1.1 * stream["step_s"]:
            clock["correction"] = zone
        clock["errors"] = 0


@kernel
def _vote(clocks: Records, stream: np.void, arrival: float) -> None:
    """Among many clocks one report changes little, so the vote is taken less often."""
    stream["next_vote"] -= 1
    if stream["next_vote"] > 0:
        return
    earliest = np.empty(len(clocks) + _ARRIVAL_VOTES)
    latest = np.empty_like(earliest)
    votes = untimed = 0
    lasts_s = max(_VOTE_LASTS_S, _VOTE_LASTS_STEPS * stream["step_s"])
    lasts_reports = _VOTE_LASTS_REPORTS + 4 * np.count_nonzero(clocks["reports"])
    for clock in clocks:
        wait = _wait(clock["arrival"], arrival)
        missed = stream["reports"] - clock["heard"] > lasts_reports
        lapsed = wait > lasts_s or (missed and (clock["stride"] > 0 or wait == 0))
        if clock["reports"] and not (lapsed or clock["correction"] or clock["stalls"]):
            earliest[votes] = clock["time"] + wait * (1 - clock["lag"])
            latest[votes] = clock["time"] + max(wait, clock["stride"])
            votes += 1
        established = clock["untimed_reports"] >= ESTABLISHED_REPORTS
        untimed += established and arrival - clock["untimed_arrival"] < lasts_s
    for _ in range(min(untimed, _ARRIVAL_VOTES)):
        earliest[votes] = latest[votes] = arrival
        votes += 1
    stream["next_vote"] = votes // 8
    if votes:
        expected = stream["earliest"] + _wait(stream["voted_at"], arrival)
        stream["earliest"] = _median(earliest[:votes], expected)
        stream["latest"] = max(_median(latest[:votes], expected), stream["earliest"])
        stream["voted_at"] = arrival


@kernel
def _median(votes: Floats, expected: float) -> float:
    """Of two in the middle, the nearer to `expected`: a tie changes nothing."""
    votes.sort()
    lower, upper = votes[(len(votes) - 1) // 2], votes[len(votes) // 2]
    return float(lower if abs(lower - expected) < abs(upper - expected) else upper)
