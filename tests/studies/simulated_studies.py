"""Simulated runs whose arms have parameters, and times that depend on the point."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from msgspec import structs
from simulated_runs import Arm, Simulation, report_page

from iorig.analysis.findings import analyse
from iorig.model.manifest import Site
from iorig.tools.runs import read_results


@dataclass
class SimulatedStudy(Simulation):
    repetitions: int = 1
    arm_parameters: dict = field(default_factory=dict)
    site: Site = field(default_factory=lambda: Site(name="nowhere"))
    slowdown: Callable = lambda configuration: 1
    """On top of the arm's own."""
    environment: Callable = lambda configuration: ""

    def plan_into(self, path):
        run = super().plan_into(path)
        columns = sorted({name for own in self.arm_parameters.values() for name in own})
        manifest = structs.replace(run.manifest(), site=self.site)
        run.save(manifest, structs.replace(run.plan(), columns=columns))
        return run

    def answer(self, path):
        return report_page(analyse(read_results(self.run_into(path)))).answer

    def _point(self, values):
        point = super()._point(values)
        configurations = [
            structs.replace(
                each,
                command=f"{self.environment(each)} {each.command}",
                parameters=each.parameters | self.arm_parameters.get(each.arm, {}),
            )
            for each in point.configurations
        ]
        return structs.replace(point, configurations=configurations)

    def _output(self, configuration, chance):
        arm = self.arms[configuration.arm]
        arm = replace(arm, slowdown=arm.slowdown * self.slowdown(configuration))
        alone = Simulation(arms={configuration.arm: arm}, noise=self.noise, repetitions=1)
        return alone._output(configuration, chance)


def hints_study(hinted=0.5, **more):
    collective = {"collective": "1"}
    arms = {
        "MPIIO": (Arm("MPIIO"), {}),
        "MPIIO collective": (Arm("MPIIO", 3), collective),
        "HDF5": (Arm("HDF5", 1.2), {}),
        "HDF5 collective": (Arm("HDF5", 6), collective),
        "HDF5 collective ds=enable": (Arm("HDF5", 6), collective | {"romio_ds": "enable"}),
        "HDF5 collective ds=disable": (
            Arm("HDF5", 6 * hinted),
            collective | {"romio_ds": "disable"},
        ),
        "NCMPI": (Arm("NCMPI"), {}),
    }
    return SimulatedStudy(
        matrix={"taskspernode": ["2", "16"]},
        arms={name: arm for name, (arm, _) in arms.items()},
        arm_parameters={name: own for name, (_, own) in arms.items()},
        parameters={"answer": "hints"},
        **more,
    )
