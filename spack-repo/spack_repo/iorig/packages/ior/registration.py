"""Compiles further backends into the source tree of IOR 3.3.0, which has no plug-in loader.

This module needs no Spack: `register` works on any unpacked copy.
"""

import shutil


class RegistrationError(Exception):
    """The tree is not the one that these edits were written for."""


def backend_names(folder):
    """NAME of each aiori-NAME.c, which defines `ior_aiori_t name_aiori` and answers to -a NAME."""
    return sorted(path.stem[len("aiori-") :] for path in folder.glob("aiori-*.c"))


def _edits(names):
    """For each file of src/: the text to find, what goes before it and what goes after it."""

    def each(template):
        return "".join(template.format(name=name, symbol=name.lower()) for name in names)

    return {
        "aiori.h": (
            "extern ior_aiori_t dummy_aiori;",
            "",
            each("\nextern ior_aiori_t {symbol}_aiori;"),
        ),
        # Late in the table, since its first entry is the default API.
        "aiori.c": ("#ifdef USE_RADOS_AIORI", each("        &{symbol}_aiori,\n"), ""),
        "Makefile.am": ("extraSOURCES = aiori.c aiori-DUMMY.c", "", each(" aiori-{name}.c")),
        # IOR drops -e for an API missing from this condition, which would then time only the cache.
        "ior.c": (
            '(strcasecmp(test->api, "MMAP") != 0)',
            "",
            each('\n            && (strcasecmp(test->api, "{name}") != 0)'),
        ),
        # The list of APIs in `ior -h` is printed after the function that owns it has returned.
        "parse_options.c": ("char apiStr[1024];", "static ", ""),
    }


def _edited(path, anchor, before, after):
    if not path.is_file():
        raise RegistrationError(f"src/{path.name} is missing")
    text = path.read_bytes()
    matches = text.count(anchor.encode())
    if matches != 1:
        raise RegistrationError(f"src/{path.name} holds `{anchor}` {matches} times, not once")
    return text.replace(anchor.encode(), (before + anchor + after).encode())


def register(tree, folder, names):
    """Adds the named backends of `folder`, and its headers, to `tree`: all of them or nothing."""
    source = tree / "src"
    added = [folder / f"aiori-{name}.c" for name in names] + sorted(folder.glob("*.h"))
    for path in added:
        if not path.is_file():
            raise RegistrationError(f"{path} is missing")
        if (source / path.name).exists():
            raise RegistrationError(f"src/{path.name} is there already")
    edited = {name: _edited(source / name, *edit) for name, edit in _edits(names).items()}

    for path in added:
        shutil.copyfile(str(path), str(source / path.name))
    for name, text in edited.items():
        (source / name).write_bytes(text)


def repair_ncmpi(tree):
    """Two faults that IOR's PnetCDF backend had shortly before the release, if still there."""
    path = tree / "src" / "aiori-NCMPI.c"
    text = path.read_bytes()
    # A global that 3.3 no longer has.
    text = text.replace(b"segmentNum * numTasksWorld", b"segmentNum * param->numTasks")
    # This cast takes every multiple of 4 GiB for the start of the file.
    text = text.replace(
        b"(int)(param->offset - segmentPosition)", b"(param->offset - segmentPosition)"
    )
    path.write_bytes(text)
