"""xDSL's lexer, made to remember what it skipped and to take linear time."""

import re
from dataclasses import dataclass, field

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span, Token
from xdsl.utils.mlir_lexer import (
    KIND_BY_PUNCTUATION_SPELLING,
    MLIRLexer,
    MLIRToken,
    MLIRTokenKind,
    StringLiteral,
)

# Possessive, because xDSL's pattern takes exponential time on a string that is never closed.
STRING = r'"(?>[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+"'
SUFFIX_ID = r"(?:[0-9]++|[a-zA-Z$._-][a-zA-Z0-9$._-]*+)"
GAP = r"(?>\s++|//[^\n]*+)*+"
STRING_OR_COMMENT = rf"{STRING}|//[^\n]*+"
MAX_NESTING = 512
TOO_DEEP = f"nesting is deeper than the limit of {MAX_NESTING} levels"

_STRING = re.compile(STRING)
_GAP = re.compile(GAP, re.ASCII)
_COMMENT = re.compile(r"//[^\n]*")
_COMMON_TOKEN = re.compile(
    rf"(%{SUFFIX_ID})|([a-zA-Z_][a-zA-Z0-9_$.]*)|(->|\{{(?!-\#)|[:,()}}\[\]<>=])"
)
_BRACKET = re.compile(rf'{STRING}|->|<=|//|[#!]{SUFFIX_ID}<|[<>()\[\]{{}}"]')
_CLOSER = {"<": ">", "(": ")", "[": "]", "{": "}"}


class Refused(ParseError):
    """A syntax error that is final: an outside tool is not tried."""


@dataclass
class TrackingLexer(MLIRLexer):
    """xDSL's lexer, which also tells where the last token ended."""

    previous_end: int = 0
    """Where the token before the current one ends."""
    comments: set[int] = field(default_factory=set)
    """Where each comment starts."""

    def lex(self) -> MLIRToken:
        text = self.input.content
        self.previous_end = gap_start = self.pos
        gap = _GAP.match(text, gap_start)
        start = self.pos = gap.end() if gap else gap_start
        if text.find("//", gap_start, start) >= 0:
            self.comments.update(c.start() for c in _COMMENT.finditer(text, gap_start, start))
        match = _COMMON_TOKEN.match(text, start)
        if match is None:
            return super().lex()
        if match.lastindex == 1:
            kind = MLIRTokenKind.PERCENT_IDENT
        elif match.lastindex == 2:
            kind = MLIRTokenKind.BARE_IDENT
        else:
            kind = KIND_BY_PUNCTUATION_SPELLING[match[0]]
        self.pos = match.end()
        return Token(kind, Span(start, self.pos, self.input))

    def _lex_string_literal(self, start_pos: int) -> MLIRToken:
        match = _STRING.match(self.input.content, start_pos)
        if match is None:
            raise Refused(self.span(start_pos), "the string is not closed, or has a bad escape")
        self.pos = match.end()
        literal = StringLiteral(start_pos, self.pos, self.input)
        # xDSL takes any escaped non-ASCII text for bytes, and then rejects it as a name.
        try:
            if not match[0].isascii() or "\\" in match[0]:
                literal.bytes_contents.decode()
        except UnicodeError:
            return Token(MLIRTokenKind.BYTES_LIT, literal)
        return Token(MLIRTokenKind.STRING_LIT, literal)

    def span(self, offset: int) -> Span:
        return Span(offset, offset, self.input)

    def skip_brackets(self, start: int, *, in_dialect: bool = False) -> int:
        """The end of the bracketed text that opens at `start`, whatever it holds.

        In a dialect's attribute or type, `//` starts no comment, as in `<http://host>`.
        """
        text, position = self.input.content, start
        expected: list[str] = []
        dialect_depth = 1 if in_dialect else 0
        while match := _BRACKET.search(text, position):
            mark, position = match[0], match.end()
            if mark[0] in "#!":
                mark, dialect_depth = "<", dialect_depth or len(expected) + 1
            if mark in _CLOSER:
                expected.append(_CLOSER[mark])
                if len(expected) > MAX_NESTING:
                    raise Refused(self.span(match.start()), TOO_DEEP)
            elif mark == "//" and not dialect_depth:
                self.comments.add(match.start())
                position = text.find("\n", position) % (len(text) + 1)
            elif mark == expected[-1]:
                dialect_depth *= dialect_depth < len(expected)
                expected.pop()
                if not expected:
                    return position
            elif mark in (")", "]", "}", '"'):  # A stray `>` may be a comparison.
                raise Refused(self.span(match.start()), f"expected '{expected[-1]}'")
        raise Refused(self.span(start), "this bracket is never closed")

    def without_comments(self, start: int, end: int) -> str:
        text = self.input.content[start:end]
        if "\n" not in text:
            return text
        lines, offset = [], start
        for line in text.split("\n"):
            marks = (m.start() for m in re.finditer("(?=//)", line))
            cut = next((mark for mark in marks if offset + mark in self.comments), len(line))
            lines.append(line[:cut])
            offset += len(line) + 1
        kept = [line.rstrip() for line in lines[:-1] if line.strip()]
        return "\n".join([*kept, lines[-1]])
