"""Stored text as HTML. It can give emphasis, lists, tables and links, and never a tag, an image or a script."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 20}).enable("table")
_MARKDOWN.disable(["image", "reference"])  # a link's definition would vanish from the page
_MARKDOWN.validateLink = lambda url: url.lower().startswith(("http://", "https://"))  # type: ignore[method-assign]


def markdown(text: str) -> Markup:
    tokens = _MARKDOWN.parse(text)
    for token in (*tokens, *(child for block in tokens for child in block.children or ())):
        _tame(token)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _tame(token: Token) -> None:
    token.attrs.pop("style", None)  # a table's alignment, which the content security policy forbids
    if token.type == "link_open":
        token.attrs |= {"rel": "noopener noreferrer", "target": "_blank", "title": token.attrs["href"]}
    elif token.type in ("heading_open", "heading_close"):  # the page has the first two levels
        token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
