"""Counts the SASS instructions of one visit, for two axes, on sm_90. It needs ptxas and nvdisasm, and no GPU.

A visit is the shortest turn of a loop that does a visit's work. Most kernels decide at run time which
branches to take, so a count is a lower bound.
"""

import argparse
import re
import subprocess
import tempfile
from collections import deque
from dataclasses import dataclass
from pathlib import Path

# Warp-wide calls, slow paths, and the conversion that tests whether a row is left out.
AVOIDED = re.compile(r"VOTE|SHFL|WARPSYNC|CALL|RET|F2I.F64")
PRODUCT = re.compile(r"[DF](FMA|MUL)")
ATOMIC_COUNT = "ATOMS.POPC.INC.32"
LOAD = re.compile(r"LD[SG]?\b")


@dataclass
class Work:
    """What a turn must hold: the first of the marks that the kernel has, and so many floating-point products."""

    marks: list[str]
    products: int


# The search squares two offsets and counts the row in shared memory. The fit takes a square root, and then
# has at least 46 products: the distance, the root, the weight, and the sums for six terms.
WORK = {"search": Work([ATOMIC_COUNT, "STS"], 3), "fit": Work(["MUFU.RSQ64H"], 46)}


@dataclass
class Instruction:
    opcode: str
    successors: list[int]


def disassemble(ptx: Path) -> list[Instruction]:
    with tempfile.NamedTemporaryFile() as cubin:
        subprocess.run(["ptxas", "-arch=sm_90", ptx, "-o", cubin.name], check=True)
        listing = subprocess.run(["nvdisasm", "-c", cubin.name], check=True, capture_output=True, text=True).stdout
    labels: dict[str, int] = {}
    lines: list[tuple[str, ...]] = []
    for line in listing.splitlines():
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = len(lines)
        elif parts := re.match(r"\s+/\*\w+\*/\s+(@\S+)?\s*([\w.]+)(.*);", line):
            lines.append(parts.groups(""))
    code = []
    for place, (predicate, opcode, operands) in enumerate(lines):
        always_leaves = opcode in ("BRA", "EXIT") and not predicate and "," not in operands
        successors = [] if always_leaves or place + 1 == len(lines) else [place + 1]
        if opcode == "BRA":
            successors.append(labels[re.findall(r"\.L\w+", operands)[0]])
        code.append(Instruction(opcode, successors))
    return code


def shortest_turn(code: list[Instruction], start: int, products: int) -> list[str]:
    """Return the opcodes of the shortest cycle through `start` that has the products, or none."""
    paths = deque([(start, 0, [code[start].opcode])])
    seen = set()
    while paths:
        place, made, path = paths.popleft()
        for following in code[place].successors:
            opcode = code[following].opcode
            if following == start and made == products:
                return path
            state = (following, min(made + bool(PRODUCT.match(opcode)), products))
            if following != start and state not in seen and not AVOIDED.match(opcode):
                seen.add(state)
                paths.append((*state, [*path, opcode]))
    return []


def count(ptx: Path, work: Work) -> str:
    code = disassemble(ptx)
    mark = next(mark for mark in work.marks if any(i.opcode == mark for i in code))
    turns = [shortest_turn(code, place, work.products) for place, i in enumerate(code) if i.opcode == mark]
    turn = min(filter(None, turns), key=len)
    rows = max(1, turn.count(ATOMIC_COUNT))  # of an unrolled loop
    loads = sum(bool(LOAD.match(opcode)) for opcode in turn)
    doubles = sum(opcode.startswith("D") for opcode in turn)
    return f"{len(turn) / rows:4.0f} instructions, {loads / rows:2.0f} loads, {doubles / rows:2.0f} in float64"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in WORK:
        parser.add_argument(f"--{name}", nargs="*", type=Path, default=[], metavar="PTX")
    for name, files in vars(parser.parse_args()).items():
        for ptx in files:
            print(f"{name:6} {ptx.stem:22} {count(ptx, WORK[name])}")


if __name__ == "__main__":
    main()
