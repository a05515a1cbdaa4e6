"""Unicode rules for words: one spelling for each, and where they begin and end."""

import unicodedata
from functools import cache
from typing import Any

_FULL_WIDTH = [*range(0xFF10, 0xFF1A), *range(0xFF21, 0xFF3B), *range(0xFF41, 0xFF5B), 0xFF0E]
_LIGATURES = range(0xFB00, 0xFB07)
_RESPELLINGS: dict[int, str | None] = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in (*_FULL_WIDTH, *_LIGATURES)},
    **dict.fromkeys((0x2019, 0x02BC), "'"),
    **dict.fromkeys((0x00AD, 0x2060, 0xFEFF)),  # soft hyphen, word joiner, byte-order mark
}

_WORD = r"""(?V1x)
    (?P<han> \p{Han} [\p{Han}\p{Variation_Selector}]* )
  | [[\p{L}\p{N}]--\p{Han}]
    (?: [[\p{L}\p{M}\p{N}]--\p{Han}]++
      | (?: _++ | [\u200c\u200d] ) (?= [[\p{L}\p{M}\p{N}]--\p{Han}] )
      | ' (?= [\p{L}--\p{Han}] )
      | (?<= \d ) [.,] (?= \d )
    )*+
"""


@cache
def _compiled(pattern: str) -> Any:
    import regex  # the standard `re` does not count vowel marks as parts of words

    return regex.compile(pattern)


def respell(text: str) -> str:
    """Compose accents, and fold apostrophes, ligatures and full-width letters and digits."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_RESPELLINGS))


def find_words(text: str) -> list[tuple[str, bool]]:
    """The words of `text`, each with whether it is a run of Chinese characters, still uncut."""
    return [(match[0], match.lastgroup == "han") for match in _compiled(_WORD).finditer(text)]


def letter_runs(token: str) -> list[str]:
    """What remains of a token when all but letters and their marks are dropped."""
    if token.isalpha():
        return [token]
    return list(_compiled(r"\p{L}[\p{L}\p{M}]*").findall(token.replace("'", "")))


def is_chinese(text: str) -> bool:
    return _compiled(r"\p{Han}+").fullmatch(text) is not None


def is_word_character(character: str) -> bool:
    """Whether a word with spaces around it could go on with this character."""
    return _compiled(r"(?V1)[[\p{L}\p{M}\p{N}]--\p{Han}]").match(character) is not None


def last_break(text: str) -> int:
    """The last place after which no word goes on, or 0 if there is none."""
    pattern = r"(?r)[^\p{L}\p{M}\p{N}\p{Cf}_'\u2019.,\uff0e]|(?<!\d)[.,]"
    match = _compiled(pattern).search(text)
    return match.end() if match else 0
