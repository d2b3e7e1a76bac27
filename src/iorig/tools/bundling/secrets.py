"""Passwords, tokens and keys, which a prologue may set and a command may print."""

import re
from collections.abc import Iterable, Mapping

REDACTED = "REDACTED"

# In lower case, `key`, `pass` and `auth` are too often something else.
_NAME = re.compile(
    r"(?i:passw(?:or)?d|passphrase|secret|(?:api|access|private)[_-]?key|credentials?"
    r"|(?:token|jwt|cookie)(?![a-z]))|(?<![A-Za-z])(?:PASS|AUTH|PAT)(?![A-Za-z])|_(?:KEY|PWD)$"
)
_NAMES_A_PLACE = re.compile(r"(?i)[_-](?:file|path|dir|sock|name)$")
_VALUE = r"""(?:"(?P<double>[^"\n<]+)"|'(?P<single>[^'\n<]+)'|(?P<bare>(?:&\w+;|[^\s"'<>;&])+))"""
_ASSIGNMENTS = [
    re.compile(pattern + _VALUE)
    for pattern in (
        r"""(?<![\w-])(?P<name>[\w-]+)(?:=|["']?[ \t]*:[ \t]+|": ?|"[^<>\n]*>\s*)(?:&quot;)?""",
        r"(?:(?<!\S)--|setenv )(?P<name>[\w-]+) +(?!-)",
    )
]
_BY_PLACE = re.compile(
    r"(?:(?P<before>://[^\s/:@]+:)(?P<value>[^\s/@]+)(?=@))"
    r"|(?P<scheme>(?:\bBearer|: Basic|sshpass -p) *['\"]?)(?P<word>[^\s\"'<$]{4,})"
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)", re.S
)
_HINT = re.compile(r"pass|secret|key|credential|token|jwt|cookie|auth|pwd|(?<![a-z])pat(?![a-z])")
_NUMBER = re.compile(r"[-+.,\d]+(?:e[-+]?\d+)?")
_AS_A_VALUE = (
    r"""(?:(?<=[=:>"'])|(?<=: )|(?<=-p )|(?<=word )|(?<=token )|(?<=Bearer )|(?<=Basic ))"""
)
_SHORTEST, _SHORTEST_UNMISTAKABLE = 4, 8


class Secrets:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._values = {value for name, value in environment.items() if _is_secret(name, value)}
        self.found = False

    def learn(self, text: str) -> None:
        for line in _suspect(text.splitlines()):
            for pattern in _ASSIGNMENTS:
                for match in _overlapping(pattern, line):
                    if _is_secret(match["name"], value := match[match.lastgroup or 0]):
                        self._values.add(value.removesuffix("&quot;"))
        self._values |= {each["value"] or each["word"] for each in _BY_PLACE.finditer(text)}

    def redacted(self, text: str, name: str = "") -> str:
        """`name` is the key of which `text` is the value."""
        result = REDACTED if _is_secret(name, text) else _PRIVATE_KEY.sub(REDACTED, text)
        for value in sorted(self._values, key=len, reverse=True):
            if value not in result or value.startswith("$"):
                continue
            if len(value) >= _SHORTEST_UNMISTAKABLE:
                result = result.replace(value, REDACTED)
            else:
                result = re.sub(rf"{_AS_A_VALUE}{re.escape(value)}(?!\w)", REDACTED, result)
        self.found |= result != text
        return result


def _suspect(lines: Iterable[str]) -> Iterable[str]:
    return (line for line in lines if _HINT.search(line.lower()))


def _overlapping(pattern: re.Pattern[str], line: str) -> Iterable[re.Match[str]]:
    """One assignment may be the value of another, as in `--export=TOKEN=x`."""
    start = 0
    while match := pattern.search(line, start):
        yield match
        start = match.end("name")


def _is_secret(name: str, value: str) -> bool:
    if not _NAME.search(name) or _NAMES_A_PLACE.search(name):
        return False
    # Programs count tokens and keys.
    is_a_count = _NUMBER.fullmatch(value) and "passw" not in name.lower()
    # After a colon there may be prose, as in "Password: wrong".
    is_a_word = value.isalpha() and value.islower() and len(value) < _SHORTEST_UNMISTAKABLE
    is_harmless = is_a_count or (is_a_word and not name.isupper())
    return len(value) >= _SHORTEST and not is_harmless and not value.startswith(("$", REDACTED))
