"""IOR's JSON, read without trusting its syntax.

IOR leaves strings unescaped, unbalances brackets, and prints warnings in mid-document. So this
takes the pairs between one brace and the next, and leaves it to their keys to say what they are.
"""

import re
from collections.abc import Iterator

_KEY = r'"([^"]{1,60})"\s*:'
# A string ends at the quote that JSON's punctuation follows, or with the line.
_STRING = r'"(.*?)(?:"(?=\s*(?:[,}\]]|$|"[^"]{1,60}"\s*:))|$)'
_TOKEN = re.compile(rf"{_KEY}\s*(?:{_STRING}|([-+\w.]+))|([{{}}])")

has_pair = re.compile(_KEY).search


class JsonObjects:
    def __init__(self) -> None:
        self.pairs: dict[str, str] = {}

    def feed(self, line: str) -> Iterator[dict[str, str]]:
        for key, string, number, brace in _TOKEN.findall(line):
            if not brace:
                self.pairs[key] = string or number
            elif self.pairs:
                yield self.pairs
                self.pairs = {}
