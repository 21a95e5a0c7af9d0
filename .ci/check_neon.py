"""Fails unless each hot loop of the Arm kernels in FOLDER does its arithmetic on vectors: `check_neon.py FOLDER`."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

HOT_LOOPS = {
    "_scan": ["even_out", "compare"],
    "_match": ["add_costs"],
    "_field": ["add_row", "subtract"],
    "_render": ["print_screen", "expose", "blur_and_step"],
    "_envelope": ["allow", "widen"],
    "_surprise": ["quick_log"],
    "_stencil": ["rise", "blend_across"],
    "_projection": ["descreen"],
}
# Copies and constants use vector registers in scalar code too, so only arithmetic counts.
ARITHMETIC = re.compile(r"\t[fsu]?(add|sub|mul|ml[as]|m(in|ax)|ab[ad])\w*\tv\d+\.(16b|8h|4s|2d)")
FUNCTION = re.compile(r"(\S+)\(\):$")


def vector_arithmetic(library: Path) -> Counter[str]:
    """Instructions by the function that they were written in, which the debug lines give even after inlining."""
    command = ["aarch64-linux-gnu-objdump", "--disassemble", "--line-numbers", "--no-show-raw-insn", str(library)]
    counts: Counter[str] = Counter()
    function = ""
    for line in subprocess.check_output(command, text=True).splitlines():
        if named := FUNCTION.match(line):
            function = named[1]
        elif ARITHMETIC.search(line):
            counts[function] += 1
    return counts


def main(folder: str) -> None:
    scalar = []
    for kernel, functions in HOT_LOOPS.items():
        counts = vector_arithmetic(Path(folder, "strikeoff_kernels", f"{kernel}.so"))
        for function in functions:
            count = sum(each for name, each in counts.items() if name.endswith(function))
            print(f"{kernel}.{function}: {count} NEON instructions")
            if not count:
                scalar.append(f"{kernel}.{function}")
    if scalar:
        sys.exit(f"not vectorised on Arm: {', '.join(scalar)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
