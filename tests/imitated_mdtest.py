"""iorig-mdbench behind the habits of mdtest 3.3.0 or 4.0.0. It is not mdtest.

    imitated_mdtest.py RELEASE FLAG...

IMITATED_LOST_FILE=1 is a file system on which a stat fails.
"""

import os
import re
import subprocess
import sys

RELEASE, GIVEN = sys.argv[1], sys.argv[2:]
WITH_VALUE, SWITCHES = "n d w e N W x", "F u C T E r y Y P"
LOSES_A_FILE = os.environ.get("IMITATED_LOST_FILE") and "-T" in GIVEN


def read_flags():
    flags, words = {}, iter(GIVEN)
    for word in words:
        if word[1:] not in f"{WITH_VALUE} {SWITCHES}".split():
            print(f"Error invalid argument: {word}", "Invalid options", sep="\n")
            sys.exit(0)
        flags[word] = next(words) if word[1:] in WITH_VALUE.split() else None
    return flags


def as_printed(output, flags):
    version = {"3": "3.3.0", "4": "4.0.0"}[RELEASE]
    output = re.sub(r"(?m)^iorig-mdbench-\S+", f"mdtest-{version}", output)
    # It announces the count that it was given, whatever the status file says.
    output = re.sub(
        r"(?m)^(\d+) tasks, \d+ ",
        lambda m: f"{m[1]} tasks, {int(m[1]) * int(flags['-n'])} ",
        output,
    )
    if RELEASE == "3":
        return output
    output = re.sub(r"(?m)^ +File create \(stonewall\).*\n", "", output)
    output = re.sub(r"(?m)^( +(?:File|Tree) \w+) +:", r"\1   ", output)
    # The table of times has this unit too.
    output = re.sub(r"SUMMARY (rate|time):", r"SUMMARY \1 (in ops/sec):", output)
    output = re.sub(r"(?m)^(Path|FS): ", lambda m: f"{m[1]:<20}: ", output)
    warning = "WARNING: unable to stat file /somewhere/file.mdtest.0.1\n" if LOSES_A_FILE else ""
    return output.replace("\nSUMMARY", f"{warning}\nSUMMARY", 1)


def main():
    # Both releases start MPI before they look at a flag.
    if "PMIX_RANK" not in os.environ:
        sys.exit("MPI_Init: the process manager cannot be reached")
    flags = read_flags()
    if LOSES_A_FILE and RELEASE == "3":
        print("01/01/2025 10:00:00: Process 0: FAILED in mdtest_stat, unable to stat file f")
        sys.exit(1)
    command = ["iorig-mdbench", *GIVEN]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, close_fds=False, check=False)
    print(as_printed(done.stdout, flags), end="")
    sys.exit(done.returncode)


main()
