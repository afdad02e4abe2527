"""From work items to lanes that can run side by side."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import networkx

from ....base.errors import InvalidParams, Refusal
from .conflicts import Conflicts
from .items import Item, Plan, PlannedLane

# Items, by their position in the plan.
_Unit = list[int]


def plan(items: Sequence[Item], max_lanes: int | None, root: str, check_cancelled: Callable[[], None]) -> Plan:
    graph = _dependencies(items)
    rank = {number: rank for rank, number in enumerate(networkx.lexicographical_topological_sort(graph))}
    conflicts = Conflicts(items, root, check_cancelled)
    units = conflicts.groups
    # A lane starts from the finished work of those that it needs, so lanes that need each other become one.
    units = [_joined(units, some) for some in networkx.strongly_connected_components(_between(units, graph))]
    if max_lanes is not None and len(units) > max_lanes:
        units = _fitted(units, _between(units, graph), max_lanes)
    units.sort(key=min)
    between = _between(units, graph)
    waves = [sorted(wave) for wave in networkx.topological_generations(between)]
    ids = {unit: f"lane-{count}" for count, unit in enumerate((unit for wave in waves for unit in wave), 1)}
    lanes = [
        PlannedLane(
            name,
            [items[number] for number in sorted(units[unit], key=rank.__getitem__)],
            [ids[other] for other in sorted(between.predecessors(unit))],
        )
        for unit, name in ids.items()
    ]
    return Plan(lanes, [[ids[unit] for unit in wave] for wave in waves], conflicts.listed, conflicts.count)


def _dependencies(items: Sequence[Item]) -> "networkx.DiGraph[int]":
    if not items:
        raise InvalidParams("`items` is empty")
    for name, count in Counter(item.id for item in items).items():
        if count > 1 or not name.strip():
            raise InvalidParams(f"each of `items` needs an `id` of its own, and {name!r} is not one")
    numbers = {item.id: number for number, item in enumerate(items)}
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(numbers.values())
    for number, item in enumerate(items):
        if unknown := [name for name in item.depends_on if name not in numbers]:
            raise InvalidParams(f"`dependsOn` of {item.id!r} names {unknown[0]!r}, which is not among `items`")
        graph.add_edges_from((numbers[name], number) for name in item.depends_on)
    if not networkx.is_directed_acyclic_graph(graph):
        cycle = [items[number].id for number in reversed(next(networkx.simple_cycles(graph)))]
        chain = " needs ".join([*cycle, cycle[0]])
        raise Refusal("blocked", f"The items depend on each other in a cycle: {chain}. Drop one link.", cycle=cycle)
    return graph


def _between(units: Sequence[_Unit], graph: "networkx.DiGraph[int]") -> "networkx.DiGraph[int]":
    unit_of = {number: unit for unit, numbers in enumerate(units) for number in numbers}
    between: networkx.DiGraph[int] = networkx.DiGraph()
    between.add_nodes_from(range(len(units)))
    between.add_edges_from({(unit_of[a], unit_of[b]) for a, b in graph.edges if unit_of[a] != unit_of[b]})
    return between


def _joined(units: Sequence[_Unit], some: Iterable[int]) -> _Unit:
    return [number for unit in some for number in units[unit]]


def _fitted(units: list[_Unit], between: "networkx.DiGraph[int]", slots: int) -> list[_Unit]:
    """Joining whole chains of dependencies, lanes of one wave, or waves in a row can never make a cycle."""
    chains = list(networkx.weakly_connected_components(between))
    if len(chains) >= slots:
        return _packed([_joined(units, chain) for chain in chains], slots)
    level = {unit: level for level, wave in enumerate(networkx.topological_generations(between)) for unit in wave}
    fitted: list[_Unit] = []
    for chain, share in zip(chains, _shares([len(chain) for chain in chains], slots), strict=True):
        depth = max(level[unit] for unit in chain) + 1
        waves: list[list[_Unit]] = [[] for _ in range(min(depth, share))]
        for unit in sorted(chain):
            waves[level[unit] * len(waves) // depth].append(units[unit])
        for wave, width in zip(waves, _shares([len(wave) for wave in waves], share), strict=True):
            fitted += _packed(wave, width)
    return fitted


def _shares(sizes: Sequence[int], slots: int) -> list[int]:
    """One each, and the rest to whichever is most crowded."""
    shares = [1] * len(sizes)
    crowded = [(-float(size), which) for which, size in enumerate(sizes)]
    heapq.heapify(crowded)
    for _ in range(slots - len(sizes)):
        which = crowded[0][1]
        shares[which] += 1
        heapq.heapreplace(crowded, (-sizes[which] / shares[which], which))
    return shares


def _packed(units: Sequence[_Unit], slots: int) -> list[_Unit]:
    """The longest first, each into the shortest lane."""
    lanes: list[_Unit] = [[] for _ in range(min(slots, len(units)))]
    shortest = [(0, which) for which in range(len(lanes))]
    for unit in sorted(units, key=lambda unit: (-len(unit), min(unit))):
        which = shortest[0][1]
        lanes[which] += unit
        heapq.heapreplace(shortest, (len(lanes[which]), which))
    return lanes
