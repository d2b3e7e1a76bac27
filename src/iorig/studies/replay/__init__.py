"""The study that `iorig replay` writes."""

from iorig.report.study import Study
from iorig.studies._ior import OF_BANDWIDTH
from iorig.studies.replay import answer

STUDY = Study(answer.answer, OF_BANDWIDTH)
