from paperseal.core.pages import Page, Word
from paperseal.core.redaction.areas import found_on, redacted, still_says
from paperseal.core.redaction.marks import Area, Marks, WordAt
from paperseal.core.turning import turned_page


def page_of(*lines, doubtful=False):
    """Words 50 points long and 10 high, with 3 between them and lines that touch."""
    words = [
        Word(
            text=text,
            box=((20 + 53 * at) / 500, (20 + 10 * line) / 500, (70 + 53 * at) / 500, (30 + 10 * line) / 500),
            confidence=90,
            line=line,
            source="ocr",
            doubtful=doubtful,
        )
        for line, texts in enumerate(lines)
        for at, text in enumerate(texts.split())
    ]
    facts = {"confidence": 90, "blank": False, "separator": False, "unread": False, "engine": None}
    return Page(width=500, height=500, turn=0, words=words, **facts)


PAGE = page_of("The pupil is Maya", "Okonkwo of class seven", "and not her brother")


def left(page, **marks):
    found = list(found_on(page, (1, 1), Marks(**marks), []))
    return redacted(page, [box for each in found if not each.spared for box in each.boxes]).text.split()


def test_a_match_takes_its_own_words_and_none_of_their_neighbours():
    expected = ["The", "pupil", "is", "of", "class", "seven", "and", "not", "her", "brother"]
    for degrees in (0, 90, 180, 270):
        assert left(turned_page(PAGE, degrees), phrases=["Maya Okonkwo"]) == expected
    (match,) = found_on(PAGE, (1, 1), Marks(phrases=["Maya Okonkwo"]), [])
    assert (match.text, len(match.boxes)) == ("Maya Okonkwo", 2)


def test_a_box_over_one_letter_takes_the_whole_word_from_the_text():
    assert "pupil" not in left(PAGE, boxes=[Area(page=1, box=(0.16, 0.04, 0.172, 0.06))])
    assert left(PAGE, boxes=[Area(page=1, box=(0, 0, 1, 0.043))]) == PAGE.text.split()


def test_a_spared_match_stays_and_does_not_fail_the_read_back():
    marks = Marks(phrases=["Maya"], spared=[WordAt(page=1, word=3)])
    (match,) = found_on(PAGE, (1, 1), marks, [])
    assert match.spared
    assert not still_says(PAGE.words, ["Maya"], PAGE, match.boxes)
    assert still_says(PAGE.words, ["Maya"], PAGE, [])


def test_a_near_miss_in_the_read_back_counts_unless_a_sure_word_stands_there():
    read = page_of("Okonkvo").words
    assert still_says(read, ["Okonkwo"], page_of(), [])
    assert still_says(read, ["Okonkwo"], page_of("Okenkve", doubtful=True), [])
    assert not still_says(read, ["Okonkwo"], page_of("Okenkve"), [])
    assert still_says(page_of("Okonkwo").words, ["Okonkwo"], page_of("Okenkve"), [])
