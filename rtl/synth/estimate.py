"""Usage: estimate.py KIT CACHE area|path|both TOP DATA_FOLDER FOLDER...

Synthesizes the design that slang's command file `options` describes, whose files are in the FOLDERs or in the present
folder. Writes the file `estimate`, with a name and a value on each line. Keeps the mapped modules' figures in the
folder CACHE.
"""

import json
import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

import delays
import hierarchy
import paths
from delays import Json
from hierarchy import Design, Module, Part
from store import Store
from yosys import HERE, Failure, Yosys, host_name

# slang is as lenient here as Verilator.
READING = (
    "-j 1 --single-unit --libraries-inherit-macros --keep-hierarchy --compat vcs -Werror=undefined-param-override "
    "--timescale 1ns/1ps --ignore-timing "
    "--ignore-assertions --unroll-limit 1000000 --max-generate-steps 10000000 --max-constexpr-steps 100000000"
)
# Each run of Yosys may take 4 GiB of memory.
MOST_RUNS_AT_ONCE = 8
# As synth_xilinx gives them to memory_libmap.
MEMORIES = "-logic-cost-rom 0.015625 -lib +/xilinx/{} -lib +/xilinx/brams_xc4v.txt -D HAS_SIZE_36 -D HAS_MIXWIDTH_SDP"
ULTRASCALE_MEMORIES = MEMORIES.format("lutrams_xcu.txt") + " -D HAS_ADDRCE -lib +/xilinx/urams.txt"
SERIES_7_MEMORIES = MEMORIES.format("lutrams_xc5v.txt") + " -D HAS_CASCADE -no-auto-huge"

LUTS_IN = {
    **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
    **dict.fromkeys(["$lut", "INV", "LUT6_2", "SRL16E", "SRLC16E", "SRLC32E", "RAM32X1S", "RAM64X1S"], 1),
    **dict.fromkeys(["RAM128X1S", "RAM32X1D", "RAM64X1D"], 2),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM256X1S", "RAM128X1D"], 4),
    **dict.fromkeys(["RAM32M16", "RAM64M8", "RAM32X16DR8", "RAM64X8SW", "RAM512X1S", "RAM256X1D"], 8),
}
# How much of each resource a cell takes, by its type.
RESOURCES: dict[str, dict[str, float]] = {
    "luts": dict(LUTS_IN),
    "registers": dict.fromkeys(
        ["LDCE", "LDPE", *(f"FD{kind}E{edge}" for kind in "RSCP" for edge in ("", "_1"))],
        1,
    ),
    "dsps": {"DSP48E1": 1, "DSP48E2": 1},
    "brams": {f"{use}{size}E{series}": size / 36 for use in ("RAMB", "FIFO") for size in (18, 36) for series in (1, 2)},
    "urams": {"URAM288": 1, "URAM288_BASE": 1},
}


def vendor_cells(yosys: Yosys) -> Iterator[str]:
    """Declares Xilinx's primitives. slang refuses Yosys's own models of them, and imports none of their parameters."""
    text = "".join((yosys.share / f"xilinx/cells_{part}.v").read_text() for part in ("sim", "xtra"))
    text = re.sub(r"//[^\n]*|/\*.*?\*/|\(\* .*?\*\)|`[^\n]*|\bfunction\b.*?endfunction", "", text, flags=re.DOTALL)
    for header, body in re.findall(r"^(module \w[^;]*;)(.*?)endmodule", text, re.DOTALL | re.MULTILINE):
        declarations = re.findall(r"^\s*(?:parameter|input|output|inout)\b[^;]*;", body, re.MULTILINE)
        yield f"(* blackbox *) {header}{''.join(declarations)}\nendmodule\n"


def elaborate(yosys: Yosys, top: str, data_folder: str, folders: Iterable[str]) -> Design:
    # Yosys has one tree of files, whose root is also where $readmemh starts. So the root is the data folder, and the
    # machine's folders appear in it at the highest level at which they hide nothing.
    seen = {"/": data_folder or "."}
    for parts in (Path(folder).parts for folder in folders if folder != "/"):
        taken = parts[1] == "share" or Path(data_folder, parts[1]).is_dir()
        folder = str(Path(*parts[: 3 if taken else 2]))
        seen[folder] = folder
    Path("vendor_cells.v").write_text("".join(vendor_cells(yosys)))

    def read(options: str) -> dict[str, Module]:
        yosys.run(
            "elaborate",
            f"""read_slang {READING} {options} -v {HERE}/vendor_cells.v --top {top} -F {HERE}/options
setattr -set register 1 t:$*dff* %x:+[Q] t:$*dff* %d
select *
write_rtlil -readable -selected {HERE}/instances.il
""",
            seen,
        )
        check_parameters(top)
        with open("instances.il", errors="replace") as instances:
            return hierarchy.distinct(instances)

    # slang needs much less time and memory if instances with equal parameters share a module. That fails for some
    # modules whose ports are interfaces. It also reorders the modules, which only a design in parts does not notice.
    with suppress(Failure):
        modules = read("--disable-instance-caching=false")
        if hierarchy.has_marks(modules):
            return hierarchy.cut(modules)
    modules = read("")
    return hierarchy.cut(modules) if hierarchy.has_marks(modules) else hierarchy.whole(modules)


def check_parameters(top: str) -> None:
    """slang passes over a parameter that the top module lacks."""
    with open("instances.il", errors="replace") as design:
        before = takewhile(lambda line: line != f"module \\{top}\n", design)
        *_, place = (line for line in before if line.startswith("attribute \\src "))
    source = Path(host_name(place.split('"')[1].rpartition(":")[0]))
    if not source.is_file():
        return
    text = source.read_text(errors="replace")
    for name in re.findall(r"^-G\n(\w+)=", Path("options").read_text(), re.MULTILINE):
        if not re.search(rf"\b{name}\b|`include", text):
            raise Failure(f"it has no parameter {name}")


def mapping(part: Part, is_top: bool, options: str, memories: str, until: str) -> str:
    """The script of synth_xilinx with these options, up to the label `until`."""
    synthesize = f"synth_xilinx -top {part.name} -flatten -noiopad -noclkbuf {options}"
    # A shell streams the twiddles in an order that it knows, and leaves their exponents unconnected.
    unconnected = f"delete -output {part.name}/*exponents_o" if is_top else ""
    # The contents of block RAMs change no figure, and would take Yosys a second for each.
    rams = f"memory_libmap {memories}\nsetparam -unset INIT t:$__XILINX_BLOCKRAM_*"
    # Yosys takes longer to read the rules for RAMs than to map a small part.
    rams, resume = (rams, "map_memory") if part.may_have_memories else ("", "map_ffram")
    return f"""{unconnected}
{synthesize} -run :map_memory
{rams}
{synthesize} -run {resume}:{until}
delete t:$scopeinfo
"""


class Mapper:
    """Maps each part in a run of its own, so that its figures do not depend on which other parts were cached."""

    def __init__(self, yosys: Yosys, store: Store, design: Design) -> None:
        self._yosys, self._store, self._design = yosys, store, design
        self._library = delays.Library(yosys)
        self._top = design.parts[-1]
        self._results: dict[tuple[str, str], Future[Json]] = {}

    def map(self, works: list[str]) -> None:
        """Each work is "area" or "path"."""
        threads = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_RUNS_AT_ONCE))
        try:
            # A part waits only for parts that started before it.
            for part in self._design.parts:
                for work in works:
                    self._results[work, part.name] = threads.submit(self._cached, work, part)
            for result in self._results.values():
                result.result()
        finally:
            threads.shutdown(cancel_futures=True)

    def _cached(self, work: str, part: Part) -> Json:
        make = {"area": self._count_cells, "path": self._find_paths}[work]
        return self._store.get([work, part.name, str(part is self._top), part.text], lambda: make(part))

    def _run(self, work: str, part: Part, script: str) -> dict[str, Json]:
        """The script's last command writes JSON to the file OUTPUT. Gives the modules in that file."""
        name = f"{work}-{part.name}"
        Path(f"{name}.il").write_text(part.text)
        before, _, after = script.rpartition("OUTPUT")
        self._yosys.run(name, f"read_rtlil {HERE}/{name}.il\n{before}{HERE}/{name}.json{after}")
        modules: dict[str, Json] = json.loads(Path(f"{name}.json").read_text())["modules"]
        Path(f"{name}.json").unlink()
        return modules

    def _count_cells(self, part: Part) -> Json:
        """On UltraScale+, with the cells of the parts in it."""
        start = mapping(part, part is self._top, "-family xcup -uram -nowidelut", ULTRASCALE_MEMORIES, "map_luts")
        script = f"""{start}
opt_expr -mux_undef -noclkinv
abc -luts 2:2,3,6:5
clean
xilinx_srl -fixed -minlen 3
techmap -map +/xilinx/cells_map.v -D LUT_WIDTH=6
clean
tee -q -o OUTPUT stat -json
"""
        listed = self._run("area", part, script)
        modules = {name.removeprefix("\\"): one["num_cells_by_type"] for name, one in listed.items()}
        modules |= {name: self._results["area", name].result() for name in part.instances}

        @cache
        def cells_in(kind: str) -> Counter[str]:
            cells = Counter[str]() if kind in modules else Counter([kind])
            for inner, count in modules.get(kind, {}).items():
                cells.update({cell: count * each for cell, each in cells_in(inner).items()})
            return cells

        return dict(cells_in(part.name))

    def _find_paths(self, part: Part) -> Json:
        """On 7-series cells, the only ones whose delays Yosys knows."""
        script = f"""{mapping(part, part is self._top, "-family xc7", SERIES_7_MEMORIES, "check")}
blackbox =A:whitebox
select *
write_json -selected OUTPUT
"""
        modules = self._run("path", part, script)
        inner = {name: self._results["path", name].result() for name in part.instances}
        cells = (cell for module in modules.values() for cell in module["cells"].values())
        kinds = {delays.kind_of(cell) for cell in cells if cell["type"] not in modules and cell["type"] not in inner}
        library = self._library.of(kinds)
        boxes = {name: paths.Summary.from_json(found) for name, found in inner.items()}
        untimed = {kind[0] for kind in kinds if not library[kind].known()} - {"GND", "VCC"}
        untimed.update(*(found["untimed"] for found in inner.values()))
        summary = paths.summarize(modules, part.name, boxes, library, part is self._top)
        return summary.to_json() | {"untimed": sorted(untimed)}

    def area(self, part: Part) -> dict[str, object]:
        cells = Counter(self._results["area", part.name].result())
        if unmapped := [cell for cell in cells if cell.startswith("$") and cell not in LUTS_IN]:
            raise Failure(f"Yosys left cells of the kind {unmapped[0]}, whose area is not known")
        return {name: sum(each * cells[cell] for cell, each in uses.items()) for name, uses in RESOURCES.items()}

    def path(self, part: Part) -> dict[str, object]:
        found = self._results["path", part.name].result()
        path = paths.Summary.from_json(found).longest
        start, end = (
            hierarchy.PLACEHOLDER.sub(lambda word: paths.source_line(self._design.places.get(word[0], word[0])), label)
            for label in (path.start, path.end)
        )
        return {"picoseconds": path.picoseconds, "from": start, "to": end, "untimed": " ".join(found["untimed"])}


def main(kit: str, cache_folder: str, wanted: str, top: str, data_folder: str, *folders: str) -> None:
    yosys = Yosys(Path(kit))
    design = elaborate(yosys, top, data_folder, folders)
    mapper = Mapper(yosys, Store(Path(cache_folder), Path(kit)), design)
    works = ["area", "path"] if wanted == "both" else [wanted]
    mapper.map(works)
    reports = {"area": mapper.area, "path": mapper.path}
    figures = [item for work in works for item in reports[work](design.parts[-1]).items()]
    Path("estimate").write_text("".join(f"{name} {value}\n" for name, value in figures))


if __name__ == "__main__":
    # Python's own handler would wait for Yosys to finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        main(*sys.argv[1:])
    except (Failure, OSError) as failure:
        sys.exit(str(failure).strip())
