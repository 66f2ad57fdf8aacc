"""Reads a content stream strictly. Viewers forgive much that the standard does not (6.1, 6.2.2)."""

import re
from collections.abc import Iterator

from paperseal.documents.output.pdfa.mending import LARGEST_INTEGER, LONGEST_NAME, LONGEST_STRING, require

# ISO 32000-1, annex A, without the two that end an inline image.
_OPERATORS = frozenset(
    b"""b B b* B* BDC BI BMC BT BX c cm CS cs d d0 d1 Do DP EMC ET EX f F f* G g gs h i j J K k l m M MP n q Q re RG rg
    ri s S SC sc SCN scn sh T* Tc Td TD Tf Tj TJ TL Tm Tr Ts Tw Tz v w W W* y ' " """.split()
)
_REGULAR = rb"[^\s\x00/\[\]<>(){}%]"
_TOKEN = re.compile(
    rb"(?:[\s\x00]|%[^\r\n]*)*+(?:(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?!" + _REGULAR + rb"))"
    rb"|(?P<name>/" + _REGULAR + rb"*)|(?P<bracket><<|>>|[\[\]]|(?:true|false|null)\b)"
    rb"|(?P<hex><[^>]*>)|(?P<string>\()|(?P<word>" + _REGULAR + rb"+|.))",
    re.DOTALL,
)
_IN_STRING = re.compile(rb"\\.|[()]", re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|\r\n|.)", re.DOTALL)
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f", b"\n": b"", b"\r": b"", b"\r\n": b""}
_END_OF_IMAGE = re.compile(rb"[\s\x00>]EI(?=[\s\x00]|$)")

# A string is bytes. Anything else is a str, as it is written.
Operand = str | bytes


def operations(content: bytes) -> Iterator[tuple[str, list[Operand]]]:
    """Each operator with its operands, arrays laid flat. An inline image is `ID`, with its dictionary's entries."""
    operands: list[Operand] = []
    at = 0
    while match := _TOKEN.match(content, at):
        kind, at = match.lastgroup, match.end()
        token = match[kind or 0]
        if kind == "word":
            if token == b"ID":
                end = _END_OF_IMAGE.search(content, at)
                require(end)
                at = end.end() if end else at
            else:
                require(token in _OPERATORS)
            yield token.decode(), operands
            operands = []
        elif kind in ("string", "hex"):
            text, at = _literal(content, at) if kind == "string" else (_hexadecimal(token), at)
            require(len(text) <= LONGEST_STRING)
            operands.append(text)
        else:
            if len(token) > 9:
                require(len(token) <= LONGEST_NAME if kind == "name" else _is_in_range(float(token)))
            operands.append(token.decode("latin-1"))


def _is_in_range(number: float) -> bool:
    return number == 0 or 1.2e-38 < abs(number) <= LARGEST_INTEGER


def _hexadecimal(token: bytes) -> bytes:
    digits = b"".join(token[1:-1].split())
    require(len(digits) % 2 == 0 and re.fullmatch(rb"[0-9A-Fa-f]*", digits))
    return bytes.fromhex(digits.decode())


def _literal(content: bytes, start: int) -> tuple[bytes, int]:
    """The string that begins at `start`, and where it ends."""
    depth, end = 1, start
    for mark in _IN_STRING.finditer(content, start):
        depth, end = depth + {b"(": 1, b")": -1}.get(mark[0], 0), mark.end()
        if not depth:
            break
    require(not depth)
    return _ESCAPE.sub(_unescaped, content[start : end - 1]), end


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) % 256]) if code[0] in b"01234567" else _ESCAPED.get(code, code)
