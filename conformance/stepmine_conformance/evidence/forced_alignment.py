"""Forced alignment: the likeliest way to lay the reference's steps over a recording's frames.

A recogniser's own best guess leaves out just the steps that it finds hard. The reference says that they were
done, so the alignment finds them, and labels that are made in this way teach the hard examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepmine_conformance.automaton import Automaton
from stepmine_conformance.evidence.frames import IDLE, PHASES, Frames, Step

_EVIDENCE = 0.4
"""The weight of one frame. Neighbouring frames are far from independent."""
_FLOOR = 1e-4
_STATES_PER_FRAME, _FEWEST_STATES, _MOST_STATES = 0.6, 3, 48
"""A step is a row of states through its phases. A path may take two at a time, at a cost."""
_HURRY_NATS = 1.0
_CUT_OFF_NATS = 8.0
"""The cost of a recording's starting or ending in the middle of a case."""
_NEW_CASE_NATS = 8.0
_FOREIGN_NATS = 12.0
"""The cost of a step that the reference lacks. It may come anywhere, or its time would pass for another's."""
_ARRIVE, _DEPART, _RESTART = range(3)


@dataclass(frozen=True)
class AlignedCase:
    """One case in a recording. Its frames count from the recording's start."""

    steps: list[Step]
    departures: list[int]
    """The frames at which it leaves the reference's order."""
    is_whole: bool
    """False if the recording starts or ends in the middle of it."""


class ForcedAligner:
    """Aligns recordings of any number of cases, with idle time between steps and between cases."""

    def __init__(
        self, order: Automaton, steps: Sequence[str], labels: Sequence[np.ndarray], frames: int
    ) -> None:
        """`steps` are the classes from 1. The `labels`, of videos of so many `frames`, give their lengths."""
        firsts, stops, own = np.concatenate([rows[rows[:, 2] > IDLE] for rows in labels]).T
        usual_frames = np.full(len(steps) + 1, np.median(stops - firsts))
        for step in np.unique(own):
            usual_frames[step] = np.median((stops - firsts)[own == step])
        shares = np.bincount(own, stops - firsts, len(steps) + 1) / frames
        shares[IDLE] = 1 - shares.sum()
        classes = {step: number for number, step in enumerate(steps, 1)}
        moves = [
            (source, classes[step], target)
            for source, row in enumerate(order.moves)
            for step, target in row.items()
            if step in classes
        ]
        foreign = set(classes.values()) - {step for _, step, _ in moves}
        moves += [(node, step, node) for node in range(len(order.moves)) for step in foreign]
        self._nodes, self._accepting = len(order.moves), np.array(sorted(order.accepting))
        # One row of states serves all moves that take the same step to the same node. Waiting is a row too.
        rows = sorted({(step, target) for _, step, target in moves})
        rows += [(IDLE, node) for node in range(self._nodes)]
        moves += [(node, IDLE, node) for node in range(self._nodes)]
        self._step, self._target = np.array(rows).T
        numbers = {row: number for number, row in enumerate(rows)}
        self._enters = np.full((len(rows), self._nodes), -np.inf)
        for source, step, target in moves:
            self._enters[numbers[step, target], source] = -_FOREIGN_NATS * (step in foreign)
        self._arrives = np.where(self._target == np.arange(self._nodes)[:, None], 0, -np.inf)
        lengths = np.rint(usual_frames[self._step] * _STATES_PER_FRAME).clip(_FEWEST_STATES, _MOST_STATES)
        lengths = np.where(self._step == IDLE, 1, lengths).astype(int)
        self._last = np.cumsum(lengths) - 1
        self._first = self._last - lengths + 1
        self._row = np.repeat(np.arange(len(rows)), lengths)
        self._place = np.arange(len(self._row)) - self._first[self._row]
        self._phase = ((self._place + 0.5) * PHASES / lengths[self._row]).astype(int)
        self._log_shares = np.log(np.maximum(shares, 0.2 / len(shares)))

    def align(self, frames: Frames, departure_nats: np.ndarray) -> list[AlignedCase]:
        """The cases on the likeliest path. After each frame, it may leave the order at that frame's cost."""
        odds = frames.phases() * PHASES
        odds[:, IDLE] = frames.probabilities[:, IDLE, None]
        evidence = _EVIDENCE * (np.log(odds + _FLOOR) - self._log_shares[:, None]).reshape(len(odds), -1)
        columns = self._step[self._row] * PHASES + self._phase
        one, two = np.where(self._place > 0, 0, -np.inf), np.where(self._place > 1, -_HURRY_NATS, -np.inf)
        advanced = np.zeros((len(odds), len(columns)), np.int8)
        endings = np.zeros((len(odds), len(self._last)))
        options = np.full((3, len(columns)), -np.inf)
        score = np.full(len(columns), -_CUT_OFF_NATS)
        at_nodes = np.where(np.arange(self._nodes) == 0, 0, -np.inf)
        for frame, row in enumerate(evidence):
            options[0], options[1, 1:], options[2, 2:] = score, score[:-1] + one[1:], score[:-2] + two[2:]
            options[1, self._first] = (self._enters + at_nodes).max(axis=1)
            advanced[frame] = options.argmax(axis=0)
            score = options.max(axis=0) + row[columns]
            endings[frame] = score[self._last]
            at_nodes = self._at_nodes(endings[frame], departure_nats[frame])[1].max(axis=0)
        is_end = np.zeros(len(score), bool)
        is_end[self._last[np.isin(self._target, self._accepting) | (self._target == 0)]] = True
        state = int(np.where(is_end, score, score - _CUT_OFF_NATS).argmax())
        return self._cases(state, bool(is_end[state]), advanced, endings, departure_nats)

    def _at_nodes(self, endings: np.ndarray, departure_nats: float) -> tuple[np.ndarray, np.ndarray]:
        """The score of arriving at each node; and of being there so, by a departure, or as a new case."""
        arrived = (self._arrives + endings).max(axis=1)
        ways = np.full((3, self._nodes), -np.inf)
        ways[_ARRIVE], ways[_DEPART] = arrived, arrived.max() - departure_nats
        ways[_RESTART, 0] = arrived[self._accepting].max() - _NEW_CASE_NATS
        return arrived, ways

    def _cases(
        self,
        state: int,
        is_whole: bool,
        advanced: np.ndarray,
        endings: np.ndarray,
        departure_nats: np.ndarray,
    ) -> list[AlignedCase]:
        """Follow the path back from its last state."""
        cases: list[AlignedCase] = []
        steps: list[Step] = []
        departures: list[int] = []
        stop = len(advanced)
        for frame in reversed(range(len(advanced))):
            row = self._row[state]
            is_entered = advanced[frame, state] == 1 and self._place[state] == 0
            if frame and not is_entered:
                state -= int(advanced[frame, state])
                continue
            if self._step[row] != IDLE:
                steps.append((frame, stop, int(self._step[row])))
            stop = frame
            if not frame:
                cases.append(AlignedCase(steps[::-1], departures[::-1], is_whole and bool(is_entered)))
                break
            arrived, ways = self._at_nodes(endings[frame - 1], departure_nats[frame - 1])
            node = int((self._enters[row] + ways.max(axis=0)).argmax())
            if (way := int(ways[:, node].argmax())) == _RESTART:
                cases.append(AlignedCase(steps[::-1], departures[::-1], is_whole))
                steps, departures, is_whole = [], [], True
                node = int(self._accepting[arrived[self._accepting].argmax()])
            elif way == _DEPART:
                departures.append(frame)
                node = int(arrived.argmax())
            state = int(self._last[(self._arrives[node] + endings[frame - 1]).argmax()])
        return [case for case in reversed(cases) if case.steps]
