"""One table of the verdicts of several runs: python verdicts.py DIR..."""

import sys

import pandas

import iorig

runs = sys.argv[1:]
verdicts = pandas.json_normalize(iorig.read_verdicts(runs))
point = [name for name in verdicts if name.startswith("point.")]
columns = ["run_id", *point, "access", "arm", "ratio", "low", "high", "verdict", "caveats"]
print(verdicts[columns].to_string(index=False, float_format="{:.3f}".format))

rows = pandas.DataFrame(iorig.read_rows(runs))
print(rows.groupby(["run_id", "point", "access", "arm", "unit"]).value.median().to_string())
