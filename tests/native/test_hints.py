import re

import pytest

# Not ROMIO, which under Open MPI 5 loses the hints that it is passed.
OMPIO = {"OMPI_MCA_io": "ompio", "OMPI_MCA_fcoll": "vulcan"}


def hints(output, title):
    block = re.search(rf"^hints {title}[^\n]*{{\n(.*?)^}}", output, re.MULTILINE | re.DOTALL)
    return dict(re.findall(r"\t(\S+) = (.*)", block[1]))


@pytest.mark.parametrize("api", ["MPIIO", "HDF5", "NCMPI", "MASTER --master.api=MPIIO"])
def test_hints_are_shown(engine, api):
    variables = {"IOR_HINT__MPI__cb_buffer_size": "65536", "IOR_HINT__MPI__cb_nodes": ""}
    output = engine(f"-a {api} -w -H", tasks=2, **OMPIO, **variables).stdout
    assert hints(output, "passed") == {"cb_buffer_size": "65536"}
    assert hints(output, "returned")["cb_buffer_size"] == "65536"


@pytest.mark.parametrize("api", ["MPIIO", "HDF5", "NCMPI"])
def test_a_hint_makes_one_rank_write_for_all(engine, api):
    flags = f"-a {api} -c -t 4k -b 4k -w"

    def sizes(aggregators):
        ranks = engine.trace(flags, tasks=2, IOR_HINT__MPI__cb_nodes=aggregators, **OMPIO)
        return [re.findall(r"write.* = (4096|8192)\b", "\n".join(calls)) for calls in ranks]

    assert all(sizes("2"))
    assert sizes("1") == [["8192"], []]


@pytest.mark.parametrize(
    "text",
    [
        "IOR_HINT__MPI__cb_nodes=2\nIOR_HINT__MPI__cb_config_list=*:1\n",
        "\ufeff# a\r\n\r\nIOR_HINT__MPI__cb_nodes 2 # a\r\n  ior_hint__mpi__cb_config_list = *:1",
    ],
)
def test_the_hints_file_overrides_the_environment(engine, tmp_path, text):
    (tmp_path / "hints").write_bytes(text.encode())
    output = engine("-a MPIIO -w -H -U hints", IOR_HINT__MPI__cb_nodes="9").stdout
    assert hints(output, "passed") == {"cb_nodes": "2", "cb_config_list": "*:1"}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"# for ROMIO_HINTS\ncb_nodes 2\n", 2),
        (b"IOR_HINT__MPI__cb_nodes\n", 1),
        (b'IOR_HINT__MPI__cb_nodes="2"\n', 1),
        (b"IOR_HINT__MPI__cb_nodes=2 IOR_HINT__MPI__romio_ds_read=enable\n", 1),
        (b"IOR_HINT__MPI__" + b"k" * 300 + b"=1\n", 1),
        ("IOR_HINT__MPI__cb_nodes=2\n".encode("utf-16"), 1),
        ("IOR_HINT__MPI__cb_nodes=2\n".encode("utf-16-be"), 1),
        (b"# old Mac\rIOR_HINT__MPI__romio_ds_read=enable\r", 1),
    ],
    ids=range(8),
)
def test_a_line_that_is_no_hint_is_refused(engine, tmp_path, content, line):
    (tmp_path / "hints").write_bytes(content)
    assert f'line {line} of "hints" must be' in engine("-a MPIIO -U hints", status=2).stderr
