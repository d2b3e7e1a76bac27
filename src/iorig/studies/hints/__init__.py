"""`mpiio-vs-hdf5`: each library against MPI-IO, and the hints worth setting."""

from iorig.report.study import Study
from iorig.studies._ior import OF_BANDWIDTH
from iorig.studies.hints import answer, effects

STUDY = Study(answer.answer, OF_BANDWIDTH, needs=effects.needs)
