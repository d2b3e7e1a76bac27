"""Small recipes and sites, one element a line."""

from support import CHECKOUT

from iorig import registry
from iorig.planning.experiment import ExperimentSpec, plan_experiment

SHIPPED_STEP = '<include from="common/ior.xml" path="step"/>'
OWN_STEP = '<step name="launch"><use>study</use><do>$command</do></step>'


def write_study(folder, parameters="", step=SHIPPED_STEP, top=""):
    """`top` is on line 1, `parameters` on line 5 and `step` on line 7."""
    path = folder / "study.xml"
    path.write_text(
        f'<jube>{top}\n<benchmark name="study" outpath="out">\n'
        '<parameterset name="study" init_with="common/ior.xml:ior">\n'
        '<parameter name="arm">a,b</parameter><parameter name="baseline">a</parameter>\n'
        f"{parameters}\n</parameterset>\n{step}\n</benchmark></jube>\n"
    )
    return path


def write_site(folder, parameters="", sets=""):
    """The local site, with more parameters and more sets."""
    local = (CHECKOUT / "sites/local/platform.xml").read_text()
    site = folder / "site"
    site.mkdir()
    (site / "platform.xml").write_text(
        local.replace("</parameterset>", f"{parameters}</parameterset>{sets}")
    )
    return site


def planned(recipe, *assignments, site="local"):
    return plan_experiment(
        ExperimentSpec(str(recipe), str(site), list(assignments)), registry.programs()
    ).plan
