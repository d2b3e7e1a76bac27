"""`balanced-placement`: the gain in bandwidth, and the balance behind it."""

from iorig.report.study import Study
from iorig.studies._ior import OF_BANDWIDTH
from iorig.studies.placement import answer, balance, readings

STUDY = Study(answer.answer, OF_BANDWIDTH, reader=readings.READER, needs=balance.needs)
