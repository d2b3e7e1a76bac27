import re

import pytest


def test_help_names_the_apis_and_the_pdi_without_starting_mpi(engine):
    text = engine("-h", OMPI_MCA_pml="absent").stdout
    assert "API for I/O [POSIX|MPIIO|HDF5|H5REOPEN|NCMPI|PDI|MASTER]" in text.replace("|ADIOS2", "")
    assert re.search(r"--pdi.config.*\(runtime: PDI stand-in\)", text)


@pytest.mark.parametrize("size", ["-t 2k", "-t2K", "-t=2KiB", "-t '2 kB'", "-t 2048", "-t 8 -t 2k"])
def test_sizes_are_spelt_as_for_ior(engine, size):
    assert "xfersize            : 2048 bytes\n" in engine(f"{size} -b 4k").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-O summaryFormat=JSON", 'does not take "-O summaryFormat"'),
        ("-O stoneWallingWearOut=yes", 'takes 0 or 1, not "yes"'),
        ("-O stoneWallingWearOut=1", "add -D"),
        ("-D 1 -O stoneWallingWearOut=1 -z", "add -F"),
        ("-O stoneWallingStatusFile", "needs a file name"),
        ("-O stoneWallingStatusFile=count", "add -k"),
        ("-k -O stoneWallingStatusFile=count", "only with wear-out"),
        ("-r -k -O stoneWallingStatusFile=count", "could not read a count from 1 to 4"),
        ("-r -k -z -F -O stoneWallingStatusFile=count", "that run's -G"),
        ("--pdi.configure=x", 'does not take "--pdi.configure=x"'),
        ("stray", 'does not take "stray"'),
        ("-wr", "switches do not group"),
        ("-t", "-t needs a value"),
        ("-t 1.5m", 'not "1.5m"'),
        ("-b 9999999p", 'not "9999999p"'),
        ("-i 4g", "-i takes a number within"),
        ("-a S3", 'no API "S3"; -a takes POSIX|'),
        ("-t 12", "multiple of 8"),
        ("-t 0", "positive multiple of 8"),
        ("-t 16 -b 24", "multiple of -t"),
        ("-s 0", "-s must be at least 1"),
        ("-i 0", "-i must be at least 1"),
        ("-Q -1", "must not be negative"),
        ("-b 4096p -s 2", "below 8 EiB"),
        ("-r -R", "need -w, or -G"),
        ("-z -w -R", "-z does not go with -R"),
        ("-z -l o", "-z does not go with -l offset"),
        ("-l incompressible", 'timestamp or offset (t or o), not "incompressible"'),
        ("-l o -t 8", "at least 16 bytes"),
        ("-z -C", "on a shared file"),
        ("-z -a HDF5", "not available with HDF5"),
        ("-z -a MPIIO -V", "-c or -V"),
        ("-z -a MPIIO -Y", "-Y is collective"),
        ("-a MPIIO -t 16g -b 16g", "below 16g"),
        ("-a NCMPI -F", "file-per-proc not available"),
        ("-o absent/data", 'folder of "absent/data" must exist'),
        ("-o ./", "must name a file"),
        ("-o a@b", "a@b list"),
        ("-U absent", 'cannot read the hints file "absent"'),
        ("-a PDI --pdi.init=never", 'open or once, not "never"'),
        ("-a MASTER --master.api=PDI", 'not "PDI"'),
        ("-a MASTER -F", "drop -F"),
        ("-a MASTER -c", "drop -c"),
        ("-a MASTER -z", "drop -z"),
        ("-a MASTER -D 1", "drop -D"),
    ],
)
def test_bad_input_is_refused_before_any_file_is_touched(engine, tmp_path, flags, message):
    (tmp_path / "data").write_text("precious")
    done = engine(flags, status=2)
    assert message in done.stderr
    assert not done.stdout
    assert (tmp_path / "data").read_text() == "precious"


def test_many_ranks_refuse_with_one_voice(engine):
    assert engine("-v", tasks=3, status=2).stderr.count("ior ERROR") == 1


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("-c", "collective not available in POSIX"),
        ("-H", "hints not available in POSIX"),
        ("-a PDI -c", "collective not available in PDI"),
        ("-a HDF5 -V", "file view only available in MPIIO"),
        ("-a HDF5 -e", "fsync() not supported in selected backend"),
        ("-a NCMPI -Y", "fsync() not supported in selected backend"),
        ("-a MASTER --master.api=hdf5 -e", "fsync() not supported in selected backend"),
    ],
)
def test_a_flag_without_effect_is_reset_aloud(engine, flags, reason):
    output = engine(flags).stdout
    assert output.startswith(f"ior WARNING: {reason}.  Using value of 0.\niorig-bench-")
    assert "type                : independent" in output
