"""What is replaced, and what only looks like it."""

import pytest

from iorig.tools.bundling.identities import in_text
from iorig.tools.bundling.names import Names
from iorig.tools.bundling.paths import Paths, paths_in
from iorig.tools.bundling.secrets import Secrets


def anonymous(text, kind, name, known=()):
    names = Names([(kind, name)])
    return names.replaced(Paths(known, [], names).replaced(text))


@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("user", "io", "OMPI_MCA_io=romio321 mpirun --mca io ompio, MPI-IO, stdio"),
        ("user", "root", "OMPI_ALLOW_RUN_AS_ROOT=1 --allow-run-as-root data_root"),
        ("user", "read", "read      811.68  Max Read: wr/rd(s) MiB/s"),
        ("host", "n1", "mpirun -n1 | head -n1; n10 min1"),
        ("host", "write", "write 312.06 | awk '/write/ {print $2}' | sed '/write/d'"),
        ("host", "4", "nodes : 4\ntasks : 4\n4\n4.4 0.004 -np 4"),
        ("account", "1m", "-t 1m -b 1m"),
        ("user", "zelda", '/usr/bin/dd if=/dev/zero of="$IORIG_DATA/out" </a> Open MPI 4.1.4.1'),
    ],
)
def test_what_only_looks_like_a_name_or_a_path_stays(kind, name, text):
    assert anonymous(text, kind, name) == text


@pytest.mark.parametrize(
    ("kind", "name", "text", "expected"),
    [
        ("user", "io", "USER=io /home/io/ io@gate", "USER=user1 /home/user1/ user1@gate"),
        ("user", "zelda", "Zelda_run xzelda2 ~zelda", "user1_run xuser12 ~user1"),
        ("host", "n1", "on n1, n1:0 and n[1-4]", "on host1, host1:0 and host2"),
        ("host", "node1", "node1: 0", "host1: 0"),
        ("host", "4", "Linux 4\n[4:4242] 4", "Linux host1\n[host1:4242] 4"),
        ("account", "debug", "--account=debug --log=debug", "--account=account1 --log=debug"),
        ("user", "zelda", "%22/p/a1/b2%20-x $HOME/a1", "%22/path1/path2/path3%20-x $HOME/path2"),
    ],
)
def test_names_and_paths_are_replaced(kind, name, text, expected):
    assert anonymous(text, kind, name) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "srun -n 4 -A climate47 -pbigmem7 -w zeph[01-04] ior -w -x -p mine",
            "srun -n 4 -A account1 -paccount2 -w host1[01-04] ior -w -x -p mine",
        ),
        ("srun --ntasks=2 -N1 app -p deck42", "srun --ntasks=2 -N1 app -p deck42"),
        ("#SBATCH -q gold42", "#SBATCH -q account1"),
        ("srun -p $QUEUE ./app", "srun -p $QUEUE ./app"),
        (
            "mpirun -np 2 -x FOO --host zeph:1,gale:1 ./app",
            "mpirun -np 2 -x FOO --host host1:1,host2:1 ./app",
        ),
        ("ssh zelda@zeph date", "ssh user1@host1 date"),
        ("snx168-OST000a_UUID", "host1-OST000a_UUID"),
        ("10.1.2.3@o2ib1:/snx168", "host1@host2:/host3"),
        ('cd "/p/My Thesis/x"', 'cd "/path1/path2/path3"'),
        (r"cat /p/My\ Thesis/x y", "cat /path1/path2/path3 y"),
        ("awk '/Max Write/ {print $3/2}'", "awk '/Max Write/ {print $3/2}'"),
    ],
)
def test_what_only_a_command_or_a_message_names_is_replaced(text, expected):
    names = Names(in_text(text))
    assert names.replaced(Paths(paths_in(text), [], names).replaced(text)) == expected


def test_a_known_path_is_replaced_whole_however_it_is_quoted():
    text = r"/work/it's mine/x '/work/it'" + '"\'"' + r"'s mine' /work/it\'s\ mine."
    cleaned = anonymous(text, "user", "zelda", known=["/work/it's mine"])
    assert cleaned == "/work/path1/path2 '/work/path1' /work/path1."


@pytest.mark.parametrize(
    "text",
    [
        "export AWS_SECRET_ACCESS_KEY='{}'",
        "--export=ALL,MY_TOKEN={}",
        '<parameter name="db_password">{}</parameter>',
        '{{"apiKey": "{}"}}',
        "app --password {} -v",
        "curl -H 'Authorization: Bearer {}'",
        "https://me:{}@example.org",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
@pytest.mark.parametrize("secret", ["x7Kq9", "x7Kq9-Lm22-pp01"])
def test_secrets_are_redacted(text, secret):
    secrets = Secrets({})
    secrets.learn(text := text.format(secret))
    assert secret not in secrets.redacted(text)


def test_what_only_looks_like_a_secret_stays():
    text = "tokens: 51234 MAX_TOKEN=4096 sort_key=transfer API_KEY=$API_KEY TOKEN_FILE=/etc/token"
    secrets = Secrets({"SSH_AUTH_SOCK": "/etc/token"})
    secrets.learn(text)
    assert secrets.redacted(text) == text
