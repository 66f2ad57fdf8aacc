"""Pages as a reviewer's decision leaves them."""

from collections import defaultdict
from collections.abc import Sequence

from paperseal.core.lifecycle.events import Corrected
from paperseal.core.lifecycle.tasks import ReadPage
from paperseal.core.plan import TurnedPage
from paperseal.core.review.corrections import Correction, Corrections, corrected
from paperseal.core.turning import turned_page


class Decided:
    def __init__(self, stored_corrections: bytes | None, turned: Sequence[TurnedPage]) -> None:
        self._by_page: defaultdict[int, list[Correction]] = defaultdict(list)
        for each in Corrections.model_validate_json(stored_corrections).corrections if stored_corrections else ():
            self._by_page[each.page].append(each)
        self._degrees = {(each.input, each.page): each.degrees for each in turned}

    def page(self, position: int, read: ReadPage) -> ReadPage:
        """Corrections come first: their boxes are those of the page's picture, before any turn."""
        page = corrected(read.page, self._by_page[position])
        return read.model_copy(update={"page": turned_page(page, self._degrees.get((read.input, read.index), 0))})


def counts_of(corrections: Sequence[Correction]) -> Corrected:
    of_words = [each.text.strip() for each in corrections if each.word is not None]
    return Corrected(
        words_replaced=len(of_words) - of_words.count(""),
        words_removed=of_words.count(""),
        texts_added=sum(each.box is not None for each in corrections),
        fields=sum(each.field is not None for each in corrections),
    )
