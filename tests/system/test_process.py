import pytest

from iorig.model.errors import InputError
from iorig.system.process import ToolCannotStart, ToolMissing, ToolTimedOut, run_tool


def test_output_is_text_and_its_bytes_are_kept():
    done = run_tool(["sh", "-c", r"cat; printf 'caf\351\r\n'; exit 3"])
    assert (done.stdout, done.stdout_bytes) == ("caf\ufffd\r\n", b"caf\xe9\r\n")
    assert done.cause == "exit status 3"


@pytest.mark.parametrize(
    ("command", "options", "kind", "message"),
    [
        (["no-such-tool"], {}, ToolMissing, "`no-such-tool` is not on the PATH"),
        (["/dev/null"], {}, ToolCannotStart, "cannot start: Permission denied"),
        (["true"], {"cwd": "/no/such"}, ToolCannotStart, "cannot start in /no/such"),
        (["sleep", "60"], {"timeout_s": 0.05}, ToolTimedOut, "no answer in 0.05 s"),
        (["sh", "-c", "echo why >&2; false"], {"check": True}, InputError, "`sh` failed: why"),
    ],
)
def test_each_failure_names_its_cause(command, options, kind, message):
    with pytest.raises(kind, match=message):
        run_tool(command, **options)
