"""An imported file, and all that the parsers find in it."""

from dataclasses import dataclass

from msgspec import Struct

from iorig.programs.ior.parsing.records import Output
from iorig.programs.mdtest import parsing as mdtest
from iorig.tools.importing.io500.parsing import Result, parse_results
from iorig.tools.importing.tables import parse_file


class Source(Struct, frozen=True, kw_only=True):
    """One imported file. Its copies are named relative to the run directory."""

    name: str
    """As the user knew it."""
    stdout: str
    stderr: str = ""
    parameters: dict[str, str] = {}
    """Of the JUBE workpackage that wrote the file: those swept, and those that flags need."""
    has_io500: bool = False
    """Stored, since IO500's phases would replace rows that an earlier release had imported."""


@dataclass
class Contents:
    ior: Output
    """IOR's output, and tables."""
    mdtest: list[mdtest.Run]
    io500: list[Result]

    @classmethod
    def of(cls, stdout: str, stderr: str, *, with_io500: bool = True) -> "Contents":
        # Results are often copied from a web page or a mail.
        text = stdout.replace("\N{NO-BREAK SPACE}", " ")
        has_mdtest = "SUMMARY" in text or "was launched with" in text
        found = cls(
            parse_file(stdout, stderr),
            mdtest.parse_output(text) if has_mdtest else [],
            parse_results(text) if with_io500 else [],
        )
        # Their lines can pass for the header of a table that has no rows.
        if (found.mdtest or found.io500) and not any(
            run.engine or run.has_results for run in found.ior.runs
        ):
            found.ior = Output()
        return found

    @property
    def has_results(self) -> bool:
        phases = (phase for result in self.io500 for phase in result.phases.values())
        return (
            any(run.has_results for run in self.ior.runs)
            or any(not name.startswith("tree-") for run in self.mdtest for name in run.phases)
            or any(phase.rate.value for phase in phases)
        )

    @property
    def is_a_programs(self) -> bool:
        """As opposed to a table, or to any other text."""
        return bool(self.mdtest or self.io500) or any(run.engine for run in self.ior.runs)
