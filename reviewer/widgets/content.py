"""Styled text. All that the app shows is built here, passes through `text.visible`, and is never parsed as markup."""

from textual.content import Content
from textual.style import Style

from biosec_review.text import one_line

STRONG = "bold"
MUTED = "$foreground 65%"
KEY = HEADING = "bold $text-primary"
CODE = "$text-success"
MATCH = "bold underline $text-warning"
CHOSEN = "bold reverse"
GOOD = "bold $text-success"
WARNING = "bold $text-warning"
TURN = "bold underline $text-accent"

Piece = str | tuple[str, str] | Content
"""Text, text and its style, or what `styled` has made."""


def styled(*pieces: Piece) -> Content:
    return Content.assemble(*map(_safe, pieces))


def _safe(piece: Piece) -> Piece:
    if isinstance(piece, tuple):
        words, style = piece
        return one_line(words), style
    return one_line(piece) if isinstance(piece, str) else piece


def pressing(key: str, *pieces: Piece) -> Content:
    """Text that presses a key when it is clicked, so that clicks and keys take the same path and keep their order."""
    return styled(*pieces).stylize(Style.from_meta({"@click": f"app.simulate_key({key!r})"}))


def column(text: str, width: int) -> Content:
    """Text cut or padded to a width."""
    return styled(text[: width * 4]).truncate(width, ellipsis=True, pad=True)


def spread(left: Content, right: Content, width: int) -> Content:
    """A row with text at each end. The left gives way."""
    return left.truncate(max(width - right.cell_length, 1), pad=True) + right
