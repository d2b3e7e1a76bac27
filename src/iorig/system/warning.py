"""The one way in which a warning reaches the user, from any layer."""

import logging


def warn(message: str) -> None:
    """Goes to standard error, unless a program that imports iorig has set up logging."""
    logging.getLogger("iorig").warning("warning: %s", message)
