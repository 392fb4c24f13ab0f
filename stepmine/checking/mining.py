"""The stages that mine process models and compare them with the reference."""

from dataclasses import astuple

import networkx as nx
import numpy as np

from stepmine.checking.results import Discovered, Gathered, Noised, Variants
from stepmine.findings.cases import Comparison, Graph, Limit, Spread
from stepmine_conformance.concurrency import blocks_of
from stepmine_conformance.discovery import discover
from stepmine_conformance.graph import ged_nar, graph_of
from stepmine_conformance.net import Net, TimeRule
from stepmine_conformance.results import GedNar
from stepmine_conformance.settings import CheckSettings
from stepmine_conformance.timing import rules_of
from stepmine_eventlog.noise import add_noise
from stepmine_eventlog.table import EventLog

MAX_NOISY_STEPS = 50_000


def make_noisy_logs(gathered: Gathered, settings: CheckSettings) -> Noised:
    """Spoil the log at each rate and seed, unless a baseline log stands in for the noise."""
    log = _sample(gathered.log_to_mine())
    if gathered.baseline is not None or log.events.empty:
        return Noised(logs=[])
    seeds = range(settings.noise_seeds)
    return Noised(
        logs=[
            (rate, [Variants.of(add_noise(log, rate, seed)) for seed in seeds])
            for rate in settings.noise_rates
        ]
    )


def _sample(log: EventLog) -> EventLog:
    """The log or, if it is long, a seeded draw of its cases with about `MAX_NOISY_STEPS` steps."""
    if len(log.events) <= MAX_NOISY_STEPS:
        return log
    count = max(1, len(log.cases) * MAX_NOISY_STEPS // len(log.events))
    cases = tuple(log.cases[i] for i in np.random.default_rng(0).choice(len(log.cases), count, replace=False))
    return EventLog(log.events[log.events["case_id"].isin(cases)].reset_index(drop=True), cases)


def discover_models(gathered: Gathered, noised: Noised, settings: CheckSettings) -> tuple[Net, Discovered]:
    """The log's own model, and the graphs of all mined models."""

    def mined(variants: Variants) -> Graph:
        return _graph(discover(variants.counted(), settings))

    net = discover(Variants.of(gathered.log_to_mine()).counted(), settings)
    return net, Discovered(
        graph=_graph(net),
        noisy=[(rate, [mined(log) for log in logs]) for rate, logs in noised.logs],
        baseline=None if gathered.baseline is None else mined(gathered.baseline),
    )


def compare_models(discovered: Discovered, net: Net, settings: CheckSettings) -> Comparison:
    """GED_NAR of each mined model against the reference."""
    reference = _graph(net)

    def score(graph: Graph) -> GedNar:
        return ged_nar(_digraph(reference), _digraph(graph), settings.weights)

    def spread(rate: float, graphs: list[Graph]) -> Spread:
        scores = np.array([astuple(score(graph)) for graph in graphs])
        mean, std = scores.mean(axis=0).tolist(), scores.std(axis=0, ddof=int(len(graphs) > 1)).tolist()
        return Spread(rate=rate, seeds=len(graphs), mean=GedNar(*mean), std=GedNar(*std))

    return Comparison(
        reference=reference,
        discovered=discovered.graph,
        only_reference=_less(reference, discovered.graph),
        only_discovered=_less(discovered.graph, reference),
        ged_nar=score(discovered.graph),
        noisy_baseline=[spread(rate, graphs) for rate, graphs in discovered.noisy],
        baseline_log=None if discovered.baseline is None else score(discovered.baseline),
        blocks=[Graph(nodes=list(block), edges=list(block.edges)) for block in blocks_of(net)],
        limits=[_limit(rule) for rule in rules_of(net)],
        critical=list(net.critical),
    )


def compare_nets(a: Net, b: Net, settings: CheckSettings) -> Comparison:
    """Two models against each other, with `a` as the reference."""
    return compare_models(Discovered(graph=_graph(b), noisy=[], baseline=None), a, settings)


def _graph(net: Net) -> Graph:
    graph = graph_of(net)
    return Graph(nodes=list(graph), edges=list(graph.edges), **graph.graph)


def _limit(rule: TimeRule) -> Limit:
    seconds = [end for end in (rule.span.least_s, rule.span.most_s) if 0 < end < np.inf]
    return Limit(
        of="wait" if rule.after else "step" if rule.step else "case", step=rule.step or "", seconds=seconds
    )


def _digraph(graph: Graph) -> nx.DiGraph:
    digraph = nx.DiGraph(graph.edges)
    digraph.add_nodes_from(graph.nodes)
    return digraph


def _less(a: Graph, b: Graph) -> Graph:
    return Graph(nodes=sorted(set(a.nodes) - set(b.nodes)), edges=sorted(set(a.edges) - set(b.edges)))
