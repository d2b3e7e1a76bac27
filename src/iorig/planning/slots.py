"""The two edits that planning makes to the slots of a command, before JUBE expands them."""

import re

from iorig.model.plan import IMAGE_VARIABLE
from iorig.planning.definitions import is_shell_text
from iorig.planning.sources import LAUNCH_FILE, Sources
from iorig.system.apptainer.commands import EXEC

_CONTINUATION = re.compile(r"[ \t]+\\\n\s*")
# In these, a backslash at the end of a line may be text.
_QUOTING = re.compile(r"""'|<<|#|^[^"\n]*(?:"[^"\n]*"[^"\n]*)*"[^"\n]*$""", re.MULTILINE)


def fill_image_slot(sources: Sources) -> bool:
    """Returns whether it did. A recipe that names the image chooses by itself which arms use it."""
    shared = sources.documents.get(LAUNCH_FILE)
    if not shared or any(IMAGE_VARIABLE in (each.text or "") for _, each in sources.parameters()):
        return False
    for slot in shared.root.iterfind("parameterset/parameter[@name='container']"):
        slot.text = EXEC.replace("$", "$$")
    return True


def join_lines(sources: Sources) -> None:
    """Files list flags one a line. Reports and messages show a command as one line."""
    for _, element in sources.parameters():
        text = element.text or ""
        if is_shell_text([element]) and "mode" not in element.attrib and not _QUOTING.search(text):
            element.text = as_one_line(text)


def as_one_line(command: str) -> str:
    return _CONTINUATION.sub(" ", command)
