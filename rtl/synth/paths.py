"""Finds the longest path of a mapped design, through the modules that were not flattened.

Yosys's `sta` needs a flat design, and gives up without a word at a cell that its library does not time. Here each
distinct module is summarized once. Its parent takes in only the logic that joins the module's inputs to its outputs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import cache
from itertools import count

from delays import Delays, Json, Kind, Pin, kind_of
from yosys import Failure

# Picoseconds from where a path starts or to where it ends, and the name of that place.
End = tuple[int, str]


@dataclass(frozen=True, order=True)
class Path:
    picoseconds: int = 0
    start: str = ""
    end: str = ""


@dataclass
class Summary:
    # As Yosys's JSON gives them.
    ports: Json
    # Of the paths that start and end inside.
    longest: Path
    # By the bit of an output, and of an input.
    arrivals: dict[int, End]
    needs: dict[int, End]
    # The graph between the inputs and the outputs.
    through: dict[int, list[tuple[int, int]]]

    def to_json(self) -> Json:
        tables = [list(table.items()) for table in (self.arrivals, self.needs, self.through)]
        return {"ports": self.ports, "longest": astuple(self.longest), "tables": tables}

    @staticmethod
    def from_json(kept: Json) -> "Summary":
        return Summary(kept["ports"], Path(*kept["longest"]), *map(dict, kept["tables"]))


def source_line(source: str) -> str:
    """The file's name and the line, from Yosys's attribute `src`."""
    return re.sub(r"(:\d+)\.[-.\d]*$", r"\1", source.split("|")[0].rpartition("/")[2])


def raise_to(ends: dict[int, End], node: int, end: End) -> None:
    if node not in ends or end[0] > ends[node][0]:
        ends[node] = end


class Graph:
    """The nets of one module, with the delays between them."""

    def __init__(self, module: Json) -> None:
        self.edges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.arrivals: dict[int, End] = {}
        self.needs: dict[int, End] = {}
        self.longest = Path()
        self._module = module
        # Yosys numbers its nets upwards.
        self._fresh = count(-1, -1)
        self._names: dict[int, str] = {}
        # A net may have several names. The best is that of the variable that its register was made for.
        named = [item for item in module["netnames"].items() if not item[1]["hide_name"]]
        for name, net in sorted(named, key=lambda item: ("register" in item[1]["attributes"], -len(item[0]))):
            self._names |= dict.fromkeys(net["bits"], name)

    def ports(self, direction: str) -> dict[int, str]:
        ports = self._module["ports"].items()
        chosen = ((name, port["bits"]) for name, port in ports if port["direction"] == direction)
        return {bit: name for name, bits in chosen for bit in bits if isinstance(bit, int)}

    def add_cell(self, name: str, cell: Json, delays: Delays) -> None:
        nets: dict[Pin, int] = {
            (port, i): bit
            for port, bits in cell["connections"].items()
            for i, bit in enumerate(bits)
            if isinstance(bit, int) and port not in delays.clocks
        }
        on_arcs: set[Pin] = set()
        for sources, sinks, delay in delays.arcs:
            on_arcs.update(sources, sinks)
            targets = [nets[pin] for pin in sinks if pin in nets]
            if len(targets) > 1:
                hub = next(self._fresh)
                self.edges[hub] = [(target, 0) for target in targets]
                targets = [hub]
            for pin in sources:
                if pin in nets:
                    self.edges[nets[pin]] += [(target, delay) for target in targets]
        # A pin with no timing at all starts or ends its paths at no cost.
        clocked = [pin for pin in nets if pin in delays.launch or pin in delays.setup or pin not in on_arcs]
        label = self._label(name, cell) if clocked else ""
        for pin in clocked:
            if cell["port_directions"][pin[0]] == "input":
                raise_to(self.needs, nets[pin], (delays.setup.get(pin, 0), label))
            else:
                raise_to(self.arrivals, nets[pin], (delays.launch.get(pin, 0), label))

    def _label(self, name: str, cell: Json) -> str:
        if not cell["hide_name"]:
            # Yosys numbers the cells of a memory.
            return f"{re.sub(r'([.][0-9]+)+([.]genblk.*)?$', '', name)} ({cell['type']})"
        outputs = (bits for port, bits in cell["connections"].items() if cell["port_directions"][port] == "output")
        found = next((self._names[bit] for bits in outputs for bit in bits if bit in self._names), None)
        return f"{found or source_line(cell['attributes'].get('src', '')) or 'unnamed'} ({cell['type']})"

    def add_instance(self, name: str, cell: Json, inner: Summary) -> None:
        nodes: dict[int, int] = defaultdict(lambda: next(self._fresh))
        for source, targets in inner.through.items():
            self.edges[nodes[source]] = [(nodes[target], delay) for target, delay in targets]
        for port, nets in cell["connections"].items():
            is_input = inner.ports[port]["direction"] == "input"
            own, theirs = (self.needs, inner.needs) if is_input else (self.arrivals, inner.arrivals)
            for net, bit in zip(nets, inner.ports[port]["bits"], strict=False):
                if not isinstance(net, int):
                    continue
                if bit in theirs:
                    raise_to(own, net, (theirs[bit][0], f"{name}.{theirs[bit][1]}"))
                if bit in inner.through:
                    source, target = (net, nodes[bit]) if is_input else (nodes[bit], net)
                    self.edges[source].append((target, 0))
        if inner.longest > self.longest:
            path = inner.longest
            self.longest = Path(path.picoseconds, f"{name}.{path.start}", f"{name}.{path.end}")

    def _order(self) -> list[int]:
        """Each node comes after those that lead to it."""
        waiting = Counter(target for targets in self.edges.values() for target, _ in targets)
        order = [node for node in self.edges if node not in waiting]
        for node in order:
            for target, _ in self.edges.get(node, ()):
                waiting[target] -= 1
                if waiting[target] == 0:
                    order.append(target)
        if stuck := +waiting:
            name = next((self._names[node] for node in stuck if node in self._names), "an unnamed net")
            raise Failure(f"a loop of logic with no register leads to {name}, so there is no longest path")
        return order

    def summarize(self) -> Summary:
        order, inputs, outputs = self._order(), self.ports("input"), self.ports("output")
        from_inputs = set(inputs)
        for node in order:
            arrival = self.arrivals.get(node)
            for target, delay in self.edges.get(node, ()):
                if arrival:
                    raise_to(self.arrivals, target, (arrival[0] + delay, arrival[1]))
                if node in from_inputs:
                    from_inputs.add(target)
        for node in self.needs.keys() & self.arrivals.keys():
            (before, start), (after, end) = self.arrivals[node], self.needs[node]
            self.longest = max(self.longest, Path(before + after, start, end))

        through: dict[int, list[tuple[int, int]]] = {node: [] for node in outputs if node in from_inputs}
        for node in filter(from_inputs.__contains__, reversed(order)):
            for target, delay in self.edges.get(node, ()):
                if need := self.needs.get(target):
                    raise_to(self.needs, node, (need[0] + delay, need[1]))
                if target in through:
                    through.setdefault(node, []).append((target, delay))
        arrivals = {node: self.arrivals[node] for node in outputs if node in self.arrivals}
        needs = {node: self.needs[node] for node in inputs if node in self.needs}
        return Summary(self._module["ports"], self.longest, arrivals, needs, through)


def summarize(
    modules: Mapping[str, Json], root: str, boxes: Mapping[str, Summary], library: Mapping[Kind, Delays], is_top: bool
) -> Summary:
    """`boxes` are the modules that other runs mapped. The top module's ports count as registers that take no time."""

    @cache
    def summary_of(module: str) -> Summary:
        if module in boxes:
            return boxes[module]
        graph = Graph(modules[module])
        for name, cell in modules[module]["cells"].items():
            if cell["type"] in modules or cell["type"] in boxes:
                graph.add_instance(name, cell, summary_of(cell["type"]))
            else:
                graph.add_cell(name, cell, library[kind_of(cell)])
        if is_top and module == root:
            for direction, ends in (("input", graph.arrivals), ("output", graph.needs)):
                for node, name in graph.ports(direction).items():
                    raise_to(ends, node, (0, f"{name} ({direction})"))
        return graph.summarize()

    return summary_of(root)
