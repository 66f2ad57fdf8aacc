"""Gathers running text into paragraphs, for the readers of markup."""

from paperseal.documents.layout.blocks import BODY_SIZE, GREY, Block, Paragraph, Span, Style

# Tables in tables, or in text boxes. A newsletter has about ten.
MAX_NESTING = 40


class Prose:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._spans: list[Span] = []
        self._size, self._indent = float(BODY_SIZE), 0.0
        # A list item's number, which waits for the item's first words.
        self.marker = ""

    @property
    def last_character(self) -> str:
        """Of the open paragraph; a line feed if it has none."""
        return self._spans[-1].text[-1] if self._spans else "\n"

    def write(self, text: str, style: Style, *, size: float = BODY_SIZE, indent: float = 0) -> None:
        if not text or (not self._spans and not text.strip(" \n")):
            return
        if not self._spans:
            self._size, self._indent = size, indent
            self._spans += [Span(f"{self.marker} ")] if self.marker else []
            self.marker = ""
        self._spans.append(Span(text, style))

    def remark(self, text: str) -> None:
        """What we say ourselves, in brackets."""
        self.write(f"{'' if self.last_character.isspace() else ' '}[{text}] ", GREY)

    def end_paragraph(self, space_after: float = 3) -> None:
        if any(span.text.strip() for span in self._spans):
            self._blocks.append(Paragraph(self._spans, self._size, self._indent, space_after))
        self._spans = []

    def add(self, *blocks: Block) -> None:
        self.end_paragraph()
        self._blocks += blocks

    def blocks(self) -> list[Block]:
        self.end_paragraph()
        return self._blocks
