"""Any text as LaTeX source in ASCII, which needs no package and no font beyond Computer Modern."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from iorig.report.manuscript import code_point


def _by_character(characters: str, commands: str, form: str) -> dict[str, str]:
    return {each: form % name for each, name in zip(characters, commands.split(), strict=True)}


_SYMBOLS = {
    **{each: f"\\{each}" for each in "#%&_"},
    # At the start of a row, the line break before would take these for its own.
    **{each: f"{{{each}}}" for each in "[]*"},
    **{each: f"${each}$" for each in "<>|"},
    **{each: f"\\texttt{{\\symbol{{{ord(each)}}}}}" for each in '"~^'},
    "$": r"\symbol{36}",
    "{": r"$\{$",
    "}": r"$\}$",
    "\\": r"$\backslash$",
    "`": r"\`{}",
    "\N{NO-BREAK SPACE}": "~",
    "\N{EN DASH}": "{--}",
    "\N{EM DASH}": "{---}",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{LEFT SINGLE QUOTATION MARK}": "{`}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "{'}",
    "“": "{``}",
    "”": "{''}",
    "…": r"\dots{}",
    "°": r"$^\circ$",
    "²": "$^2$",
    "³": "$^3$",
    **_by_character("µ±≤≥≈≠→←·", "mu pm le ge approx ne to gets cdot", "$\\%s$"),
    **_by_character("ßæÆœŒøØłŁ", "ss ae AE oe OE o O l L", "\\%s{}"),
    **{
        unicodedata.lookup(f"GREEK {case} LETTER {name.replace('mb', 'm')}"): f"$\\{name}$"
        for case, names in {
            "SMALL": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi "
            "rho sigma tau upsilon phi chi psi omega",
            "CAPITAL": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
        }.items()
        for name in names.split()
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
# The typewriter font has all of ASCII, but its straight quotes lie elsewhere.
_TYPEWRITER = {each: f"\\symbol{{{ord(each)}}}" for each in '#$%&_{}\\~^"<>|[*'} | {
    "'": r"\symbol{13}",
    "`": r"\symbol{18}",
    " ": "\\ ",
}
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=(?:[KMGTP]iB(?:/s)?|[mµ]?s)\b)")
_LONGEST_TITLE, _LONGEST_WORD = 1500, 1000
WIDEST_WORD_EM = 9.0
"""A wider one may break anywhere."""


def escaped(text: str) -> str:
    text = _MINUS.sub("\N{MINUS SIGN}", unicodedata.normalize("NFC", text))
    text = _BEFORE_A_UNIT.sub("\N{NO-BREAK SPACE}", " ".join(text.split()))
    words = [_word(word, _character) for word in text.split(" ")]
    # TeX reads lines of a limited length.
    return ("\n" if len(words) > 1000 else " ").join(words)


def typewritten(line: str) -> str:
    words = re.findall(r"\S+|\s", unicodedata.normalize("NFC", line.expandtabs()))
    typed = (_word(word, lambda each: _TYPEWRITER.get(each) or _character(each)) for word in words)
    return ("%\n" * (len(words) > 1000)).join(typed)


def title_text(text: str) -> str:
    """A caption or a heading cannot break across pages."""
    return escaped(shortened(text, _LONGEST_TITLE))


def shortened(text: str, length: int) -> str:
    """The middle goes, since long names tend to differ at one end."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length // 4) - 1 :]}"


def width_em(text: str) -> float:
    """An estimate, on the wide side."""
    return sum(map(_width_em, text))


def _word(word: str, source_of: Callable[[str], str]) -> str:
    # TeX takes minutes over a paragraph with very many places to break.
    characters = [source_of(each) for each in shortened(word, _LONGEST_WORD)]
    if width_em(word) <= WIDEST_WORD_EM:
        # Two of these in a row would become one dash or quotation mark.
        return re.sub(r"(?<!\{)([-'])(?=\1)", r"\1{}", "".join(characters))
    lines = (characters[start : start + 200] for start in range(0, len(characters), 200))
    return "%\n".join("".join(each + _break_after(each) for each in line) for line in lines)


def _break_after(character: str) -> str:
    """Rather at punctuation than within a name."""
    return r"\penalty900{}" if character.isalnum() else r"\allowbreak{}"


@cache
def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (" " <= letter <= "~" and letter.isalpha() >= bool(marks)):
        return f"{{{code_point(character)}}}"
    if not marks:
        return _SYMBOLS.get(letter, letter)
    if not set(marks) <= set(_ACCENTS):
        return f"{{{code_point(character)}}}"
    source = "\\i" if letter == "i" else letter
    for mark in marks:
        source = f"\\{_ACCENTS[mark]}{{{source}}}"
    return source


@cache
def _width_em(character: str) -> float:
    if _character(character).startswith("{[U+"):
        return 0.62 * len(code_point(character))
    if character in " fijlrt.,:;'!|()[]-I":
        return 0.36
    if character in "mwMW%":
        return 0.9
    return 0.54 if character.islower() or character.isdigit() else 0.78
