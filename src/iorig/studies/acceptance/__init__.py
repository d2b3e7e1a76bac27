"""`acceptance`: the rates that storage is bought by, and the rules under which they were taken."""

from iorig.report.study import Study
from iorig.studies.acceptance.answer import answer, unfinished
from iorig.studies.acceptance.readings import READER

STUDY = Study(answer, reader=READER, needs=unfinished, only_its_needs=True)
