"""Reads the delays of 7-series cells from the specify blocks of Yosys's library. They are in picoseconds."""

import json
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yosys import HERE, Yosys

# An object of a netlist in Yosys's JSON.
Json = dict[str, Any]
# A port of a cell, and a bit of it.
Pin = tuple[str, int]
# A cell's type, and those of its parameters that can change its delays.
Kind = tuple[str, tuple[tuple[str, str], ...]]

SINGLE_PORT_RAM = re.compile(r"RAM\d+X1S")
DUAL_PORT_RAM: Kind = ("RAM128X1D", ())


@dataclass
class Delays:
    # Each leads from all of its inputs to all of its outputs.
    arcs: list[tuple[list[Pin], list[Pin], int]] = field(default_factory=list)
    # From the clock to an output, and from an input to the clock.
    launch: dict[Pin, int] = field(default_factory=dict)
    setup: dict[Pin, int] = field(default_factory=dict)
    clocks: set[str] = field(default_factory=set)

    def known(self) -> bool:
        return bool(self.arcs or self.launch or self.setup)


def kind_of(cell: Json) -> Kind:
    return cell["type"], tuple(item for item in cell["parameters"].items() if not item[0].startswith("INIT"))


def specified(module: Json) -> Delays:
    """Like Yosys's `sta`, this takes the worst of a path's delays under any condition."""
    pins = {bit: (name, i) for name, port in module["ports"].items() for i, bit in enumerate(port["bits"])}
    delays = Delays()
    for cell in module["cells"].values():
        if not cell["type"].startswith("$spec"):
            continue
        values = cell["parameters"]
        sources, sinks = ([pins[bit] for bit in cell["connections"][end] if bit in pins] for end in ("SRC", "DST"))
        # The library gives no value where a cell has no such path.
        worst = max(int(text.replace("x", "0"), 2) for name, text in values.items() if name.endswith("_MAX"))
        if cell["type"] == "$specrule":
            delays.setup |= {pin: max(worst, delays.setup.get(pin, 0)) for pin in sources}
            delays.clocks |= {name for name, _ in sinks}
        elif cell["type"] == "$specify3":
            delays.launch |= {pin: max(worst, delays.launch.get(pin, 0)) for pin in sinks}
        elif int(values["FULL"], 2):
            delays.arcs.append((sources, sinks, worst))
        else:
            delays.arcs += [([source], [sink], worst) for source, sink in zip(sources, sinks, strict=True)]
    return delays


def mended(kind: Kind, delays: Delays, dual_port_ram: Delays) -> Delays:
    """Adds the paths that the library leaves out, at which `sta` would stop."""
    if kind[0].startswith("FD"):
        # An asynchronous reset ends at its register.
        delays.arcs.clear()
    elif SINGLE_PORT_RAM.fullmatch(kind[0]):
        address = [pin for i in range(9) for pin in (("A", i), (f"A{i}", 0))]
        delays.arcs = [(address, [("O", 0)], max(delay for _, _, delay in dual_port_ram.arcs))]
        delays.launch = {("O", 0): max(dual_port_ram.launch.values())}
        delays.setup = dict.fromkeys([*address, ("D", 0), ("WE", 0)], max(dual_port_ram.setup.values()))
        delays.clocks = dual_port_ram.clocks
    elif kind[0] == "DSP48E1":
        # An operand may come from the next DSP, and go on to another.
        for port, width in (("A", 30), ("B", 18)):
            own, cascaded, onward = ([(port + end, i) for i in range(width)] for end in ("", "CIN", "COUT"))
            delays.arcs += [(cascaded, sinks, delay) for sources, sinks, delay in delays.arcs if own[0] in sources]
            if own[0] in delays.setup:
                delays.setup |= dict.fromkeys(cascaded, delays.setup[own[0]])
            if int(dict(kind[1]).get(f"{port}REG", "1"), 2) == 0:
                delays.arcs.append((own + cascaded, onward, 0))
    return delays


def read(yosys: Yosys, kinds: Iterable[Kind]) -> dict[Kind, Delays]:
    """A kind that the library does not time gets no delays."""
    wanted = sorted({*kinds, DUAL_PORT_RAM})
    cells = {
        f"kind{i}": {"type": name, "parameters": dict(parameters), "connections": {}}
        for i, (name, parameters) in enumerate(wanted)
    }
    Path("kinds.json").write_text(json.dumps({"modules": {"kinds": {"cells": cells}}}))
    # The buffers keep ports apart that a cell's model joins, such as a DSP's P and PCOUT.
    yosys.run(
        "delays",
        f"""read_json {HERE}/kinds.json
read_verilog -defer -specify -nowb +/xilinx/cells_sim.v
hierarchy -top kinds
proc -noopt
insbuf
write_json {HERE}/delays.json
""",
    )
    modules = json.loads(Path("delays.json").read_text())["modules"]
    types = [modules["kinds"]["cells"][name]["type"] for name in cells]
    found = {
        kind: specified(modules[name]) if name in modules else Delays()
        for kind, name in zip(wanted, types, strict=True)
    }
    return {kind: mended(kind, delays, found[DUAL_PORT_RAM]) for kind, delays in found.items()}


class Library:
    """Reads each kind's delays once, for any number of threads."""

    def __init__(self, yosys: Yosys) -> None:
        self._yosys = yosys
        self._known: dict[Kind, Delays] = {}
        self._lock = threading.Lock()

    def of(self, kinds: set[Kind]) -> dict[Kind, Delays]:
        with self._lock:
            if new := kinds - self._known.keys():
                self._known |= read(self._yosys, new)
            return {kind: self._known[kind] for kind in kinds}
