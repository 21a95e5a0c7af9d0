"""Runs the firmware's tests where there is no pytest: `micropython tests/firmware/run.py [test_x.py ...]`."""

import gc
import os
import sys

HERE = __file__.rpartition("/")[0] or "."
sys.path[:0] = [HERE, HERE + "/../../edge"]


def run_file(file):
    module = __import__(file.rpartition("/")[2][:-3])
    outcomes = []
    for name in sorted(dir(module)):
        if name.startswith("test_"):
            try:
                getattr(module, name)()
                outcomes.append(True)
            except Exception as error:
                print("FAILED", file, name)
                sys.print_exception(error)
                outcomes.append(False)
    return outcomes


def main():
    # As on a board: collecting early keeps long-lived objects together, and large blocks free.
    gc.threshold(gc.mem_free() // 8)
    files = sys.argv[1:] or sorted(name for name in os.listdir(HERE) if name[:5] == "test_" and name[-3:] == ".py")
    outcomes = [outcome for file in files for outcome in run_file(file)]
    print(sum(outcomes), "passed,", len(outcomes) - sum(outcomes), "failed")
    sys.exit(0 if outcomes and all(outcomes) else 1)


main()
