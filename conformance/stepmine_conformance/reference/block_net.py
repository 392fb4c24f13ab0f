"""The net of nested blocks: lists, optional, one_of, any_order, repeat and wait."""

from collections.abc import Mapping
from itertools import count

from stepmine_conformance.net import MAX_TRANSITIONS, Net, Rounds, Transition
from stepmine_conformance.reference.syntax import Syntax
from stepmine_conformance.spans import DurationRange
from stepmine_eventlog.errors import LimitError

BLOCKS = ("optional", "one_of", "any_order", "repeat", "step", "wait")
MAX_DEPTH = 50

_BESIDE = {"between": "repeat", "times": "repeat", "lasts": "step"}
"""The keys that stand beside a block's own."""


def net_of_blocks(steps: object, name: str, syntax: Syntax) -> Net:
    """The net of what a reference has under `steps`."""
    builder = _BlockBuilder(syntax)
    builder.add(steps, "start", "end", "steps")
    net = Net(
        name,
        tuple(builder.transitions),
        ("start",),
        ("end",),
        rounds=tuple(builder.rounds),
        counts=tuple(builder.counts.values()),
    )
    # One of the copies of a wait that is repeated may lack a neighbour, as after the last round.
    for where, copies in builder.waits.items():
        if not any(all(net.steps_around(wait)) for wait in copies):
            syntax.refuse(where, "a wait stands between two steps. Move it, or remove it")
    return net


class _BlockBuilder:
    """Lays blocks between two places. No block leads back into its entry or out of its exit."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.transitions: list[Transition] = []
        self.rounds: dict[Rounds, None] = {}
        self.counts: dict[tuple[str, str], tuple[str, str]] = {}
        self.waits: dict[str, list[Transition]] = {}
        self._places = (f"p{number}" for number in count(1))

    def add(self, node: object, entry: str, exit_: str, where: str) -> None:
        if where.count(" > ") > 2 * MAX_DEPTH:
            raise LimitError(f"{self.syntax.source}: blocks nest more than {MAX_DEPTH} deep. Flatten them.")
        if isinstance(node, list):
            items = self._items(node, where)
            for number, (item, at) in enumerate(items, 1):
                after = exit_ if number == len(items) else next(self._places)
                self.add(item, entry, after, at)
                entry = after
        elif isinstance(node, Mapping):
            self._block(node, entry, exit_, where)
        else:
            self._join([entry], [exit_], self.syntax.step_name(node, where))

    def _block(self, node: Mapping, entry: str, exit_: str, where: str) -> None:
        self.syntax.refuse_unknown(node, (*BLOCKS, *_BESIDE), where)
        kinds = [kind for kind in BLOCKS if kind in node]
        if len(kinds) != 1:
            self.syntax.refuse(
                where,
                f"an item holds exactly one of {', '.join(BLOCKS)}. Start each block with its own `-`, "
                "and put `between` and `times` directly under their `repeat`, and `lasts` under its `step`, "
                "without one",
            )
        kind = kinds[0]
        for key in node:
            if _BESIDE.get(key, kind) != kind:
                keys = "`lasts` belongs" if key == "lasts" else "`between` and `times` belong"
                self.syntax.refuse(where, f"{keys} to `{_BESIDE[key]}`, not to `{kind}`")
        inner = f"{where} > {kind}"
        if kind == "step":
            lasts = self.syntax.span(node["lasts"], f"{where} > lasts") if "lasts" in node else None
            self._join([entry], [exit_], self.syntax.step_name(node[kind], inner), lasts)
        elif kind == "wait":
            self._join([entry], [exit_], takes=self.syntax.span(node[kind], inner))
            self.waits.setdefault(inner, []).append(self.transitions[-1])
        elif kind == "optional":
            self.add(node[kind], entry, exit_, inner)
            self._join([entry], [exit_])
        elif kind == "one_of":
            for item, at in self._items(node[kind], inner):
                self.add(item, entry, exit_, at)
        elif kind == "any_order":
            items = self._items(node[kind], inner)
            starts, ends = ([next(self._places) for _ in items] for _ in range(2))
            self._join([entry], starts)
            for (item, at), start, end in zip(items, starts, ends, strict=True):
                self.add(item, start, end, at)
            self._join(ends, [exit_])
        else:
            self._repeat(node, entry, exit_, where)

    def _repeat(self, node: Mapping, entry: str, exit_: str, where: str) -> None:
        least, most = self.syntax.times(node.get("times"), f"{where} > times")
        first = len(self.transitions)

        def lead_on(end: str, start: str) -> None:
            if "between" in node:
                self.add(node["between"], end, start, f"{where} > between")
            else:
                self._join([end], [start])

        if least == 0:
            self._join([entry], [exit_])
        start = end = ""
        for round_ in range(1, (most or max(least, 1)) + 1):
            previous, start, end = end, next(self._places), next(self._places)
            if previous:
                lead_on(previous, start)
            else:
                self._join([entry], [start])
            body = len(self.transitions)
            self.add(node["repeat"], start, end, f"{where} > repeat")
            if round_ >= least:
                self._join([end], [exit_])
        if "times" in node:
            words = (
                f"{least} or more" if most is None else f"{least} to {most}" if least < most else str(most)
            )
            self.counts |= {(where, t.label): (t.label, words) for t in self.transitions[body:] if t.label}
        if most is None:
            lead_on(end, start)
        if (most or least) > 1:
            sure = _always(node["repeat"])
            steps = dict.fromkeys(t.label for t in self.transitions[first:] if t.label)
            self.rounds[Rounds(tuple(step for step in sure if sure.count(step) == 1), tuple(steps))] = None

    def _items(self, node: object, where: str) -> list[tuple[object, str]]:
        if not isinstance(node, list) or not node:
            self.syntax.refuse(where, "a list of steps belongs here. Write one `- Step name` a line")
        return [(item, f"{where} > item {number}") for number, item in enumerate(node, 1)]

    def _join(
        self,
        inputs: list[str],
        outputs: list[str],
        label: str | None = None,
        takes: DurationRange | None = None,
    ) -> None:
        if len(self.transitions) == MAX_TRANSITIONS:
            raise LimitError(
                f"{self.syntax.source}: with each `times` written out, the reference has more than "
                f"{MAX_TRANSITIONS:,} transitions. Leave out the largest `times`."
            )
        number = len(self.transitions) + 1
        self.transitions.append(Transition(f"t{number}", label, tuple(inputs), tuple(outputs), takes))


def _always(node: object) -> list[str]:
    """The steps of a block that no choice or count inside it decides about."""
    if isinstance(node, list):
        return [step for item in node for step in _always(item)]
    if isinstance(node, Mapping):
        return _always(node.get("step", node.get("any_order", [])))
    return [str(node)]
