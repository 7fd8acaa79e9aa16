"""Shrinks a design in RTLIL, so that Yosys maps a module that is used many times only once.

slang may make a module for each instance. Equal modules become one here. The design is then flattened, except where
that would copy much logic, because Yosys optimizes nothing across a module's ports.

A design that marks modules with keep_hierarchy is also cut into parts, one for each module that is mapped alone. The
text of a part does not depend on the design around it, so other designs can use the result of mapping it.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from itertools import count

# A module may be flattened into its parent if that adds at most this many bits of cells to the work of mapping.
MOST_COPIED_BITS = 10_000
# Some of Yosys's passes take time that grows with the square of a register's width, so wider ones are sliced.
WIDEST_REGISTER = 1024
SLICE_BITS = 256

INSTANCE = re.compile(r"^  cell (\\\S+) ", re.MULTILINE)
WIDTH = re.compile(r"^    parameter \\(?:Y_)?WIDTH (\d+)", re.MULTILINE)
# Yosys numbers the names that it makes through the whole design. The type of a cell is no such name.
MADE_NAME = re.compile(r"(?<!  cell )(?<= )\$\S+|(?<=MEMID \")\$[^\"]+")
MARK = re.compile(r"attribute \\keep_hierarchy (?!(\d+'s?)?0+$|\"(no|false)\")", re.IGNORECASE)
PORT = re.compile(r"^  wire .*\b(?:input|output|inout) \d+ .*\n", re.MULTILINE)
# Yosys may also make a ROM from a multiplexer or a process.
MEMORY = re.compile(r"^  (memory |process |cell \$(mem|bmux))", re.MULTILINE)
REGISTER = re.compile(
    r"^(?P<head>(?:  attribute .*\n)*  cell \$dff (?P<name>\S+))\n(?P<polarity>.*\n)"
    r"    parameter \\WIDTH (?P<width>\d+)\n(?P<clock>.*\n)"
    r"    connect \\D (?P<d>.*)\n    connect \\Q (?P<q>.*)\n  end\n",
    re.MULTILINE,
)
SOURCE = re.compile(r"(?<=attribute \\src \").*(?=\")")
# In a part, this stands for a place in the sources.
PLACEHOLDER = re.compile(r"@\w+@")


@dataclass
class Module:
    text: str
    # Of its cells, with those of the unmarked modules in it.
    bits: int
    instances: Counter[str]
    marked: bool


@dataclass
class Part:
    """What one run of Yosys maps."""

    name: str
    text: str
    # The parts that it instantiates, which are black boxes in its text.
    instances: Counter[str]
    may_have_memories: bool = True


@dataclass
class Design:
    # Each part comes after those that it uses, so the top module is the last.
    parts: list[Part]
    # The place in the sources for each placeholder.
    places: dict[str, str]


def bodies(lines: Iterable[str]) -> Iterator[tuple[str, tuple[str, bool]]]:
    """Each module's name, text and mark. Equal modules have the same text, but for their instances' types."""
    name, body, marked = "", list[str](), False
    for line in lines:
        if line.startswith("module "):
            name, body = line.split()[1], []
        elif not name:
            marked |= bool(MARK.match(line))
        elif line == "end\n":
            yield name, (renumbered("".join(body)), marked)
            name, marked = "", False
        elif not line.startswith("  attribute \\hdlname "):
            body.append(line)


def renumbered(text: str) -> str:
    names: dict[str, str] = {}
    return MADE_NAME.sub(lambda name: names.setdefault(name[0], f"$n{len(names)}"), text)


def retyped(text: str, types: dict[str, str]) -> str:
    return INSTANCE.sub(lambda cell: f"  cell {types.get(cell[1], cell[1])} ", text)


def distinct(lines: Iterable[str]) -> dict[str, Module]:
    """Each module comes after those that it uses."""
    texts = dict(bodies(lines))
    uses = {name: [used for used in INSTANCE.findall(text) if used in texts] for name, (text, _) in texts.items()}
    modules: dict[str, Module] = {}
    by_text: dict[tuple[str, bool], str] = {}
    chosen: dict[str, str] = {}
    for name in TopologicalSorter(uses).static_order():
        text, marked = texts.pop(name)
        text = retyped(text, chosen)
        chosen[name] = by_text.setdefault((text, marked), name)
        if chosen[name] == name:
            instances = [chosen[used] for used in uses[name]]
            inner = sum(modules[used].bits for used in instances if not modules[used].marked)
            modules[name] = Module(text, sum(map(int, WIDTH.findall(text))) + inner, Counter(instances), marked)
    return modules


def shrink(modules: dict[str, Module]) -> Iterator[str]:
    """Gives the design again, with keep_hierarchy on the instances that are not to be flattened."""
    flattened = Counter[str]()
    mapped_alone = {next(reversed(modules))}
    for name, module in reversed(modules.items()):
        copies = flattened[name] + (name in mapped_alone)
        text = module.text
        for used, times in module.instances.items():
            if (copies * times - 1) * modules[used].bits > MOST_COPIED_BITS:
                mapped_alone.add(used)
                text = text.replace(f"  cell {used} ", f"  attribute \\keep_hierarchy 1\n  cell {used} ")
            else:
                flattened[used] += copies * times
        yield f"module {name}\n{text}end\n"


def portable_names(modules: dict[str, Module]) -> dict[str, str]:
    """Names each module by a digest of its logic and of all that it instantiates. slang names it by its instance."""
    names: dict[str, str] = {}
    for name, module in modules.items():
        text = f"{module.marked}{SOURCE.sub('', retyped(module.text, names))}"
        declared = re.sub(r"\W", "_", name[1:].partition("$")[0])
        names[name] = f"\\{declared}_{hashlib.sha256(text.encode()).hexdigest()[:24]}"
    return names


def without_places(name: str, text: str, places: dict[str, str]) -> str:
    """Moves a module's places in the sources to `places`."""
    numbers = count()

    def placeholder(source: re.Match[str]) -> str:
        word = f"@{name[1:]}_{next(numbers)}@"
        places[word] = source[0]
        return word

    return SOURCE.sub(placeholder, text)


def sliced(register: re.Match[str]) -> str:
    width, d, q = int(register["width"]), f"{register['name']}$d", f"{register['name']}$q"
    if width <= WIDEST_REGISTER:
        return register[0]
    text = f"  wire width {width} {d}\n  wire width {width} {q}\n"
    text += f"  connect {d} {register['d']}\n  connect {register['q']} {q}\n"
    for low in range(0, width, SLICE_BITS):
        high = min(low + SLICE_BITS, width) - 1
        text += f"{register['head']}${low}\n{register['polarity']}    parameter \\WIDTH {high - low + 1}\n"
        text += f"{register['clock']}    connect \\D {d} [{high}:{low}]\n    connect \\Q {q} [{high}:{low}]\n  end\n"
    return text


def part_of(root: str, modules: dict[str, Module]) -> Part:
    copies, boxes = Counter([root]), Counter[str]()
    texts = []
    for name in filter(copies.__contains__, reversed(modules)):
        module = modules[name]
        if name != root and (module.marked or (copies[name] - 1) * module.bits > MOST_COPIED_BITS):
            boxes[name[1:]] = copies[name]
            texts.append(f"attribute \\blackbox 1\nmodule {name}\n{''.join(PORT.findall(module.text))}end\n")
        else:
            copies.update({used: copies[name] * times for used, times in module.instances.items()})
            texts.append(f"module {name}\n{module.text}end\n")
    text = "".join(sorted(texts))
    return Part(root[1:], text, boxes, bool(MEMORY.search(text)))


def has_marks(modules: dict[str, Module]) -> bool:
    return any(module.marked for module in modules.values())


def whole(modules: dict[str, Module]) -> Design:
    """The design as one part."""
    return Design([Part(next(reversed(modules))[1:], "".join(shrink(modules)), Counter())], {})


def cut(found: dict[str, Module]) -> Design:
    """The design as one part for each module that is mapped alone."""
    names = portable_names(found)
    modules: dict[str, Module] = {}
    places: dict[str, str] = {}
    for name, module in found.items():
        text = without_places(names[name], retyped(module.text, names), places)
        instances = Counter(names[used] for used in module.instances.elements())
        modules[names[name]] = replace(module, text=REGISTER.sub(sliced, text), instances=instances)

    parts: list[Part] = []
    mapped_alone = {next(reversed(modules))[1:]}
    for name in reversed(modules):
        if name[1:] in mapped_alone:
            parts.append(part_of(name, modules))
            mapped_alone.update(parts[-1].instances)
    return Design(parts[::-1], places)
