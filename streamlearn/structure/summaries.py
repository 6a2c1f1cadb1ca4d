"""An edge as a sentence in the sensors' own values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from streamlearn.compiled import kernel
from streamlearn.config.durations import spoken
from streamlearn.hmm.sensors import Floats
from streamlearn.structure.ddin.score import ABOVE, BEND, CHANGE, CROSSING, JOLT, SEGMENTS, Term
from streamlearn.structure.influence import Influence
from streamlearn.structure.series import Features, Flags, Steps
from streamlearn.structure.signals import THRESHOLDS, Signal, SmoothSignal, StateSignal


def summarised(
    edge: Influence, signals: Sequence[Signal], surprises: Features, step_s: float
) -> Influence:
    """With its sentence, and without the steps that went into that."""
    source, target = signals[edge.term.source], signals[edge.child]
    return replace(edge, summary=_sentence(edge, source, target, surprises, step_s), push=None)


def _sentence(
    edge: Influence, source: Signal, target: Signal, surprises: Features, step_s: float
) -> str:
    """Of all that the source does, it names what the target answers most clearly."""
    delay, steps = edge.term.delay, len(target.starts)
    counted = target.present & ~target.starts
    counted[: max(delay, steps * edge.term.since // SEGMENTS)] = False
    sentences = []
    for cause, happened in _causes(source, _with_threshold(edge.term, source, target, counted)):
        after = counted & np.roll(happened, delay)
        otherwise = counted ^ after
        if isinstance(target, StateSignal):
            effects = _state_effects(target, after, otherwise)
        else:
            push = _unforeseen(target, surprises[0]) if edge.push is None else edge.push
            effects = _reading_effects(target, push, after, otherwise)
        sentences += [(clarity, cause, effect) for clarity, effect in effects]
    if not sentences:
        return f"{source.process} and {target.process} move together"
    _, cause, effect = max(sentences)
    if delay:
        return f"{spoken(delay * step_s)} after {cause}, {effect}"
    return f"{'When' if edge.directed else 'In the step in which'} {cause}, {effect}"


def _name(signal: SmoothSignal) -> str:
    sensor = signal.sensor
    name = signal.process if sensor.name == "value" else f"{signal.process} {sensor.name}"
    return f"the rate of {name}" if sensor.counter else name


def _causes(signal: Signal, term: Term) -> Iterator[tuple[str, Flags]]:
    view = term.view
    if isinstance(signal, StateSignal):
        entered = signal.path != np.roll(signal.path, 1)
        if view == JOLT:
            yield f"{signal.process} changes state", entered
            return
        for index, state in enumerate(signal.model.states):
            there = signal.path == index
            yield (
                f"{signal.process} goes to {state.meaning}",
                there & entered if view == CHANGE else there,
            )
        return
    name, values = _name(signal), signal.filled
    if view == CHANGE:
        moves = np.diff(values, prepend=values[0])
        yield f"{name} rises", moves > moves.std() / 2
        return
    low, high = (
        [signal.thresholds[term.threshold]] * 2
        if view in (ABOVE, CROSSING)
        else np.quantile(values, [0.25, 0.75])
    )
    over, under = values > high, values <= low
    if view == CROSSING:
        over, under = over & np.roll(under, 1), under & np.roll(over, 1)
    if signal.unit != 1:
        yield f"{name} is higher than usual for its state", over
        return
    below, above = (f"{signal.sensor.rounded(signal.sensor.number(q)):.10g}" for q in (low, high))
    if view == BEND:
        yield f"{name} leaves the range {below} to {above}", under | over
    else:
        yield f"{name} goes above {above}", over
        yield f"{name} goes below {below}", under


def _state_effects(
    signal: StateSignal, after: Flags, otherwise: Flags
) -> Iterator[tuple[float, str]]:
    """How much likelier each state is to be entered."""
    counts = _entries(signal.path, len(signal.model.states), after, otherwise).tolist()
    for state, (moves, chances, other_moves, other_chances) in zip(
        signal.model.states, counts, strict=True
    ):
        if not moves or not other_chances:
            continue
        share, other_share = moves / chances, other_moves / other_chances
        clarity = (share**0.5 - other_share**0.5) / (1 / chances + 1 / other_chances) ** 0.5
        rates = f"{_percent(share)} of steps, against {_percent(other_share)} otherwise"
        yield clarity, f"{signal.process} goes to {state.meaning} in {rates}"


@kernel(brief=True)
def _entries(path: NDArray[np.int8], states: int, after: Flags, otherwise: Flags) -> Steps:
    """For each state, the moves into it and the chances of one: first `after`, then `otherwise`."""
    counts = np.zeros((states, 4), np.intp)
    for state in range(states):
        for side, steps in enumerate((after, otherwise)):
            moves = chances = 0
            for t in range(len(path) - 1):
                could = steps[t + 1] & (path[t] != state)
                moves, chances = moves + (could & (path[t + 1] == state)), chances + could
            counts[state, 2 * side], counts[state, 2 * side + 1] = moves, chances
    return counts


def _with_threshold(term: Term, source: Signal, target: Signal, counted: Flags) -> Term:
    """For a level that throws a switch, the threshold that best tells when the switch moves."""
    if not (isinstance(source, SmoothSignal) and isinstance(target, StateSignal)):
        return term
    if term.view in (CHANGE, CROSSING):
        return term
    states, path = target.model.hmm.states, target.path
    cells = (
        np.roll(source.bands, term.delay).astype(np.intp) * states + np.roll(path, 1)
    ) * states + path
    counts = np.bincount(cells[counted], minlength=(THRESHOLDS + 1) * states**2)
    below = np.cumsum(counts.reshape(-1, states, states), axis=0)
    sides = np.array([below[:-1], below[-1] - below[:-1]])
    fits = xlogy(sides, sides / (sides.sum(axis=3, keepdims=True) + 1e-9)).sum(axis=(0, 2, 3))
    return term._replace(view=ABOVE, threshold=int(fits.argmax()))


def _unforeseen(signal: SmoothSignal, surprises: Features) -> Floats:
    """Each step's move less its forecast, which surprises give only in standard deviations."""
    moves = np.diff(signal.filled, prepend=signal.filled[0])
    scaled: Floats = surprises * (surprises @ moves / (surprises @ surprises + 1e-12))
    return scaled


def _reading_effects(
    signal: SmoothSignal, push: Floats, after: Flags, otherwise: Flags
) -> Iterator[tuple[float, str]]:
    """How far the reading moves in a step, beyond what it would do anyway."""
    if not after.any() or not otherwise.any():
        return
    shift = push[after].mean() - push[otherwise].mean()
    level = float(signal.filled.mean()) if signal.unit == 1 else 0.0
    by = signal.sensor.number(level + shift * signal.unit) - signal.sensor.number(level)
    amount = np.format_float_positional(abs(by), 2, fractional=False, trim="-")
    yield (
        abs(shift) * min(after.sum(), otherwise.sum()) ** 0.5,
        f"{_name(signal)} {'rises' if by > 0 else 'falls'} by {amount} a step more than otherwise",
    )


def _percent(share: float) -> str:
    return f"{100 * share:.0f}%" if share >= 0.095 else f"{100 * share:.2g}%"
