"""The greedy structure search (GESS, the paper's Figure 2), for any family model.

Each iteration makes the best move: one that a family proposes, which adds, alters or deletes a
term, or a reversal. With a tabu list it goes on past a local optimum, never undoing a recent move.
A restart makes some random moves from the best structure so far, and climbs again.
"""

import random
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from streamlearn.config.learning import Ddin
from streamlearn.structure.ddin.score import Family, Parents, Term

Structure = dict[int, Parents]

_LEAST_GAIN = 1e-3
_RANDOM_MOVES = 5


class Move(NamedTuple):
    gain: float
    families: Structure
    """The new parents of the one or two children that it alters."""


def search(families: Mapping[int, Family], start: Structure, settings: Ddin) -> Structure:
    """The best structure found. `families` should cache their scores."""
    climber = _Climber(families, settings)
    best = climber.climb(start)
    generator = random.Random(0)
    for _ in range(settings.restarts):
        found = climber.climb(climber.shaken(best, generator))
        best = max(best, found, key=lambda structure: total_score(families, structure))
    return best


def total_score(families: Mapping[int, Family], structure: Structure) -> float:
    return sum(families[child].score(parents) for child, parents in structure.items())


class _Climber:
    def __init__(self, families: Mapping[int, Family], settings: Ddin) -> None:
        self._families, self._settings = families, settings

    def climb(self, start: Structure) -> Structure:
        structure, best = dict(start), dict(start)
        tabu: deque[set[tuple[int, Term]]] = deque(maxlen=self._settings.tabu_length)
        moves = {child: self._moves(structure, child) for child in structure}
        behind, stalled = 0.0, 0
        limit = self._settings.max_iterations
        for _ in count() if limit is None else range(limit):
            move = self._best(structure, moves, set().union(*tabu))
            stalled = stalled + 1 if move and move.gain < behind + _LEAST_GAIN else 0
            if not move or stalled > self._settings.tabu_length:
                break
            tabu.append(_altered(structure, move))
            structure |= move.families
            behind = behind - move.gain if stalled else 0.0
            if not stalled:
                best = dict(structure)
            for child, parents in structure.items():
                if child in move.families or move.families.keys() & self._before(child, parents):
                    moves[child] = self._moves(structure, child)
        return best

    def shaken(self, start: Structure, generator: random.Random) -> Structure:
        structure = dict(start)
        for _ in range(_RANDOM_MOVES):
            child = generator.choice(list(structure))
            moves = [
                move for move in self._moves(structure, child) if self._acyclic(structure, move)
            ]
            if moves:
                structure |= generator.choice(moves).families
        return structure

    def _best(
        self, structure: Structure, moves: dict[int, list[Move]], tabu: set[tuple[int, Term]]
    ) -> Move | None:
        best: Move | None = None
        for ranked in moves.values():
            for move in ranked:
                if best and move.gain <= best.gain:
                    break
                if not tabu & _altered(structure, move) and self._acyclic(structure, move):
                    best = move
        return best

    def _moves(self, structure: Structure, child: int) -> list[Move]:
        """The legal moves that take from or add to one child, best first."""
        moves = [
            Move(self._gain(structure, families), families)
            for families in self._neighbours(structure, child)
            if all(self._families[c].allows(parents) for c, parents in families.items())
        ]
        return sorted(moves, key=lambda move: -move.gain)

    def _neighbours(self, structure: Structure, child: int) -> Iterator[Structure]:
        family, parents = self._families[child], structure[child]
        yield from ({child: proposed} for proposed in family.proposals(parents))
        for source in sorted(self._before(child, parents) & structure.keys()):
            turned = {term for term in parents if term.source == source and family.orders(term)}
            mirrored = {term._replace(source=child) for term in turned}
            yield {child: parents - turned, source: structure[source] | mirrored}

    def _gain(self, structure: Structure, families: Structure) -> float:
        before = {child: structure[child] for child in families}
        return total_score(self._families, families) - total_score(self._families, before)

    def _before(self, child: int, parents: Parents) -> set[int]:
        return {term.source for term in parents if self._families[child].orders(term)}

    def _acyclic(self, structure: Structure, move: Move) -> bool:
        for child, parents in move.families.items():
            waiting, seen = list(self._before(child, parents)), set()
            while waiting:
                node = waiting.pop()
                if node == child:
                    return False
                if node not in seen and node in structure:
                    seen.add(node)
                    waiting += self._before(node, move.families.get(node, structure[node]))
        return True


def _altered(structure: Structure, move: Move) -> set[tuple[int, Term]]:
    return {(c, term) for c, parents in move.families.items() for term in parents ^ structure[c]}
