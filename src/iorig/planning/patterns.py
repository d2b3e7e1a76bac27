"""A recipe's patterns, as JUBE recorded them with its tags and includes resolved."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError
from iorig.model.plan import Pattern


def read_patterns(configuration: Element) -> list[Pattern]:
    """`configuration` is the root of the configuration.xml of a JUBE run."""
    files = _files_by_patternset(configuration)
    patterns: dict[str, Pattern] = {}
    for patternset in configuration.iter("patternset"):
        for element in patternset:
            pattern = Pattern(
                name=element.attrib["name"],
                regex=element.text or "",
                type=element.get("type", "string"),
                unit=element.get("unit", ""),
                mode=element.get("mode", "pattern"),
                dotall=element.get("dotall", "").lower() == "true",
                default=element.get("default"),
                files=list(files[patternset.attrib["name"]]),
            )
            known = patterns.setdefault(pattern.name, pattern)
            if known.regex != pattern.regex and not (known.files and pattern.files):
                raise InputError(f"two patterns are named {pattern.name!r}. Rename one.")
    return list(patterns.values())


def _files_by_patternset(configuration: Element) -> dict[str, dict[str, None]]:
    files: dict[str, dict[str, None]] = defaultdict(dict)
    for analyser in configuration.iter("analyser"):
        for file in analyser.iter("file"):
            for names in [file.get("use"), *(each.text for each in analyser.iter("use"))]:
                for name in (names or "").split(","):
                    files[name.strip()][(file.text or "").strip()] = None
    return files
