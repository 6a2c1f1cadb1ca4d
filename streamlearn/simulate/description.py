"""The language in which a plant is written, and the rules that each part can check by itself."""

import math
from typing import Annotated, Literal

import msgspec

from streamlearn.config.durations import Seconds
from streamlearn.config.section import Section

_HUGE = 1e15  # Keeps out .nan and .inf.

Number = Annotated[float, msgspec.Meta(ge=-_HUGE, le=_HUGE)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=_HUGE)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=_HUGE)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Hour = Annotated[float, msgspec.Meta(ge=0, lt=24)]
Limits = tuple[float, float]

UNLIMITED = (-math.inf, math.inf)


def _check_limits(limits: Limits) -> None:
    if not limits[0] < limits[1]:
        raise ValueError("write limits as [lowest, highest]")


class Rhythm(Section, frozen=True):
    """Values by the hour of the day, in UTC, joined by straight lines."""

    daily: dict[Hour, Number] = {}
    weekend: dict[Hour, Number] = {}
    """Replaces `daily` on Saturday and Sunday."""


class State(Rhythm, frozen=True):
    """The rhythm is the pace at which the state runs out: 0 stops it, 2 halves its length."""

    lasts: Seconds | None = None
    """On average. Without it, only an influence ends the state."""
    spread: Amount = 0.5
    """Of the length, as a share of it: 0 is clockwork, and 1 is wholly random."""
    then: str | dict[str, Positive] | None = None
    """The next state, or the odds of each. By default the next one listed."""

    def __post_init__(self) -> None:
        if self.lasts is None and (self.then or self.daily or self.weekend):
            raise ValueError("a state with then, daily or weekend must say how long it lasts")
        if any(pace < 0 for pace in [*self.daily.values(), *self.weekend.values()]):
            raise ValueError("a state's daily and weekend values are paces; make them 0 or more")


class Level(Rhythm, frozen=True):
    """A smooth process heads for `typical`, plus its rhythm, plus what its influences add."""

    typical: Number = 0.0
    inertia: Seconds | None = None
    """How long it takes to go 63% of the way."""
    accumulates: Seconds | None = None
    """Makes it a store, such as a tank: what is added is then a rate per this time."""
    noise: Amount = 0.0
    """The standard deviation of its own wandering; for a store, over the `accumulates` time."""
    limits: Limits = UNLIMITED

    def __post_init__(self) -> None:
        _check_limits(self.limits)
        if self.inertia and self.accumulates:
            raise ValueError("a level has inertia or accumulates; remove one of the two")


class Influence(Section, frozen=True):
    """What a source does to the process that lists it."""

    source: str
    after: Seconds | None = None
    """The delay. Without it, the source acts within the step."""
    from_: Seconds | None = msgspec.field(default=None, name="from")
    until: Seconds | None = None

    when: str | list[str] = []
    above: Number | None = None
    below: Number | None = None

    holds: str | None = None
    """The target is in this state for as long as the condition is met."""
    starts: str | None = None
    """The target enters this state once each time that the condition is met."""
    chance: Share = 1.0
    within: Seconds | None = None
    """The mean of a further, random wait."""

    adds: Number | None = None
    gain: Number | None = None
    """Adds this much for each unit that the source is above its typical level."""
    curve: dict[Number, Number] | None = None
    """What is added at each level of the source, joined by straight lines."""

    def __post_init__(self) -> None:
        effects = self.holds, self.starts, self.adds, self.gain, self.curve or None
        if sum(effect is not None for effect in effects) != 1:
            raise ValueError("give exactly one of holds, starts, adds, gain and curve")
        conditional = bool(self.when) or self.above is not None or self.below is not None
        if self.gain is None and not self.curve:
            if not conditional:
                raise ValueError("holds, starts and adds need a condition: when, above or below")
        elif conditional:
            raise ValueError("gain and curve always act; remove when, above and below")
        if self.state is None and (self.chance != 1 or self.within):
            raise ValueError("chance and within go only with holds or starts")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("no level is both above and below these; write two influences")
        if self.from_ and self.until and self.from_ >= self.until:
            raise ValueError("from must be earlier than until")

    @property
    def state(self) -> str | None:
        """The state that the target is pushed to."""
        return self.starts if self.holds is None else self.holds

    @property
    def source_states(self) -> list[str]:
        return [self.when] if isinstance(self.when, str) else self.when

    @property
    def follows_level(self) -> bool:
        return any(key is not None for key in (self.above, self.below, self.gain, self.curve))


class Counter(Section, frozen=True):
    """The sensor's value is a rate, and it reports the running total."""

    per: Seconds
    resets_at: Positive | None = None
    resets_every: Seconds | None = None


class Sensor(Section, frozen=True):
    reads: dict[str, Number | bool | str] = {}
    """The value in each state. By default the state's name, or a smooth process's level."""
    scale: Number = 1.0
    offset: Number = 0.0
    noise: Amount = 0.0
    limits: Limits = UNLIMITED
    decimals: Annotated[int, msgspec.Meta(ge=0, le=9)] = 2
    above: Number | None = None
    """Makes it a boolean, true while the number is above this."""
    counts: Counter | None = None

    reports: Literal["periodically", "irregularly", "on_change"] = "periodically"
    every: Seconds | None = None
    """How often it looks; on average, if it is irregular. By default every step."""
    deadband: Amount = 0.0
    loss: Share = 0.0

    def __post_init__(self) -> None:
        _check_limits(self.limits)
        if self.deadband and self.reports != "on_change":
            raise ValueError("a deadband needs reports: on_change")
        if self.above is not None and (self.counts or self.deadband):
            raise ValueError("above makes a boolean, which has no counts or deadband")
        if len({isinstance(value, float) for value in self.reads.values()}) > 1:
            raise ValueError("reads mixes numbers with words or booleans; use one kind")

    @property
    def needs_numbers(self) -> bool:
        shaped = (self.scale, self.offset, self.limits) != (1, 0, UNLIMITED)
        return shaped or self.above is not None or any((self.noise, self.counts, self.deadband))


class Process(Section, frozen=True):
    states: dict[str, State] = {}
    level: Level | None = None
    influences: list[Influence] = []
    sensors: dict[str, Sensor] = {}
    """Without any, the process is an unmeasured driver."""

    def __post_init__(self) -> None:
        if bool(self.states) == (self.level is not None):
            raise ValueError("a process has either states or a level; give one of the two")


class Description(Section, frozen=True):
    processes: dict[str, Process]
    step: Seconds = Seconds(60)
    duration: Seconds = Seconds(7 * 86_400)

    def steps_in(self, seconds: float | None) -> int:
        return round((seconds or 0) / self.step)

    def active_steps(self, influence: Influence) -> tuple[float, float]:
        """The first step at which an influence acts, and the first at which it no longer does."""
        return (
            self.steps_in(influence.from_) if influence.from_ else -math.inf,
            self.steps_in(influence.until) if influence.until else math.inf,
        )

    def same_step_sources(self) -> dict[str, list[str]]:
        return {
            name: [influence.source for influence in process.influences if not influence.after]
            for name, process in self.processes.items()
        }
