"""What a quarter turn does to a page and its boxes."""

from paperseal.core.pages import Box, FieldReading, Page, Word


def turned(box: Box, turn: int) -> Box:
    """Where a box lies once its page is turned clockwise."""
    left, top, right, bottom = box
    for _ in range(turn // 90 % 4):
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    return left, top, right, bottom


def turned_page(page: Page, degrees: int) -> Page:
    """The page as it is displayed after a further turn, clockwise. Its words keep their text and their order."""
    if not degrees % 360:
        return page

    def word(each: Word) -> Word:
        return each.model_copy(update={"box": turned(each.box, degrees), "angle": (each.angle + degrees) % 360})

    def field(each: FieldReading) -> FieldReading:
        options = {name: turned(box, degrees) for name, box in each.options.items()}
        return each.model_copy(update={"box": turned(each.box, degrees), "options": options})

    width, height = (page.height, page.width) if degrees % 180 else (page.width, page.height)
    changes = {
        "width": width,
        "height": height,
        "turn": (page.turn + degrees) % 360,
        "words": tuple(map(word, page.words)),
        "unread_regions": tuple(turned(box, degrees) for box in page.unread_regions),
        "form": page.form and page.form.model_copy(update={"fields": tuple(map(field, page.form.fields))}),
    }
    return page.model_copy(update=changes)
