"""Prints the denial constraints that FastADC finds in a CSV file: `python -m bench.fastadc FILE THREADS`."""

import importlib
import json
import sys

if __name__ == "__main__":
    fastadc = importlib.import_module("desbordante").dc.algorithms.FastADC()
    fastadc.load_data(table=(sys.argv[1], ",", True))
    fastadc.execute(threads=int(sys.argv[2]))
    print(json.dumps([str(constraint) for constraint in fastadc.get_dcs()]))
