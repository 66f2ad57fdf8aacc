"""The plot in the docs."""

from html import escape

ROW, LABELS, BARS = 26, 210, 420


def bar_chart(pages_per_s):
    scale, height = BARS / max(pages_per_s.values()), ROW * (len(pages_per_s) + 1) + 16
    parts = [f'<rect width="100%" height="100%" fill="#fff"/><text x="{LABELS}" y="20">Pages a second</text>']
    for number, (name, speed) in enumerate(pages_per_s.items(), 1):
        top = number * ROW + 6
        colour = (
            "#8a96a3"
            if name.startswith(("OCRmyPDF", "faster"))
            else "#9cc9d6"
            if name.startswith("bare")
            else "#176b87"
        )
        parts += [
            f'<text x="{LABELS - 8}" y="{top + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{speed * scale:.0f}" height="19" fill="{colour}"/>',
            f'<text x="{LABELS + speed * scale + 6:.0f}" y="{top + 14}">{speed:.2f}</text>',
        ]
    frame = f'width="{LABELS + BARS + 50}" height="{height}" font-family="sans-serif" font-size="13" fill="#17222e"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>\n' + "\n".join(parts) + "\n</svg>\n"
