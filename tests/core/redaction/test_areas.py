from paperseal.core.pages import Page, Word
from paperseal.core.redaction.areas import found_on, redacted, still_says
from paperseal.core.redaction.marks import Area, Marks, WordAt
from paperseal.core.redaction.parts import halves_on, joined, parts_on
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


def texts_found(phrase, *lines):
    return [each.text for each in found_on(page_of(*lines), (1, 1), Marks(phrases=[phrase]), [])]


def test_a_middle_name_and_another_form_of_a_date_are_near_misses():
    names = texts_found("Maya Okonkwo", "Maya A. Okonkwo and Maya Adaeze Okonkwo or Maya with Okonkwo")
    assert names == ["Maya A. Okonkwo", "Maya Adaeze Okonkwo"]
    listed = page_of("OKONKWO, Maya", "Okonkwo, Maya")
    boxes = [box for each in found_on(listed, (1, 1), Marks(phrases=["Maya Okonkwo"]), []) for box in each.boxes]
    assert redacted(listed, boxes).words == ()
    dates = texts_found("03/17/2014", "born 17 March 2014 or 2014-03-17 not 03/18/2015")
    assert dates == ["17 March 2014", "2014-03-17"]


def test_a_name_is_followed_over_a_page_break_and_a_part_that_stays_is_pointed_out():
    marks, pages = (
        Marks(phrases=["Maya Okonkwo"]),
        [page_of("Ask Maya", "page 1"), page_of("Head", "Okonkwo if Maya came")],
    )
    halves = [half for number, page in enumerate(pages, 1) for half in halves_on(page, (1, number), marks, [])]
    assert [(each.page, each.text) for each in joined(halves)] == [(1, "Maya"), (2, "Okonkwo")]
    assert joined(halves[:1]) == []
    assert [(each.text, each.word) for each in parts_on(pages[1], (1, 2), marks, joined(halves)[1:])] == [("Maya", 3)]
