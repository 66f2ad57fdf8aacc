from base64 import b64encode

import pymupdf
import pytest

from paperseal.core.reasons import Failure
from tests.laying import picture

DISCORD = """<!DOCTYPE html><html><head><title>Guild - support</title><style>p{color:red}</style>
<script>function showSpoiler(event) {}</script>
<svg style=display:none><defs><symbol id=i><path d="M0 0"/></symbol></defs></svg>
</head><body><div class=chatlog__message><img class=chatlog__avatar src=https://cdn.example/a.png alt=Avatar>
<div class=chatlog__header><span class=chatlog__author title=zoe_77>Zoë</span><span class=chatlog__timestamp
title="Saturday, October 3, 2026 10:41 AM"><a href=#message-1>10/3/2026</a></span></div>
<div class=chatlog__content>no gems <img class=chatlog__emoji alt=💎 src=https://cdn.example/e.svg><br>&lt;b&gt;</div>
<div class=chatlog__attachment><svg><use href=#i /></svg><a href=https://cdn.example/receipt.pdf>Receipt</a></div></div>"""


def test_a_chat_export_keeps_what_its_tooltips_and_links_hold(lay):
    laid = lay("chat.html", DISCORD)
    assert laid.text.splitlines() == [
        "Guild - support",
        "[picture not fetched: Avatar]",
        "Zoë (zoe_77) 10/3/2026 (Saturday, October 3, 2026 10:41 AM)",
        "no gems 💎",
        "<b>",
        "Receipt <https://cdn.example/receipt.pdf>",
    ]
    assert laid.omissions == []


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Take <s>10 mg</s> 20 mg", "Take [struck out: 10 mg] 20 mg"),
        ("<p style='display: none'>Secret</p>Shown", "[hidden: Secret] Shown"),
        ("<p style='font-size:0.8em'>5 x 10<sup>9</sup>/L, Gut<b>ie</b>rrez", "5 x 10⁹/L, Gutierrez"),
        ("<ol start=4 type=a><li><p>four<li>five<ul><li>dot</ul></ol>", "d. four e. five • dot"),
        (
            "<input type=checkbox checked>Yes <input value=Ana><select><option>A<option selected>B</select>",
            "☒ Yes Ana B",
        ),
        ("<p>in</p></body></html>after", "in after"),
        ("<font><div>" * 3000 + "deep", "deep"),
    ],
    ids=range(7),
)
def test_markup_that_changes_a_meaning_is_kept(lay, html, text):
    assert lay("page.html", html).flat == text


def test_a_cell_stays_under_its_heading_beside_cells_that_span(lay):
    laid = lay(
        "page.html",
        "<table><tr><th>Drug<th>Morning<th>Night<tr><td rowspan=2>insulin<td colspan=2>none<tr><td><td>12</table>",
    )
    assert laid.word("12").box[0] == laid.word("Night").box[0]


def test_an_embedded_picture_is_drawn(lay):
    laid = lay("page.html", f"<p>See</p><img src='data:image/gif;base64,{b64encode(picture('GIF')).decode()}'>")
    with pymupdf.open(laid.published()) as pdf:
        assert pdf[0].get_pixmap().pixel(70, 90) == (0, 0, 128)


@pytest.mark.parametrize(
    ("html", "named"),
    [
        ("<div id=root></div><script>var chat = ['hello there']</script>", "scripts"),
        ("<p>Signed:<svg width=300><path d='M0 0L9 9'/></svg>", "drawing"),
        ("<p>a<iframe srcdoc='<p>inner'></iframe>", "iframe"),
        ("<a download=bill.pdf href='data:application/pdf;base64,AAAA'>Bill</a>", "bill.pdf"),
        ("<p>a<img src='data:image/png;base64,AAAA'>", "picture"),
    ],
)
def test_what_is_not_shown_is_named_on_the_page_too(lay, html, named):
    laid = lay("page.html", html)
    [omission] = laid.omissions
    assert named in omission and omission in laid.flat


def test_tables_nested_past_the_limit_are_refused(lay):
    assert lay("page.html", "<table><tr><td>a<td>" * 39 + "b").flat.endswith("a b")
    with pytest.raises(Failure, match="too_complex"):
        lay("page.html", "<table><tr><td>" * 50 + "b")
