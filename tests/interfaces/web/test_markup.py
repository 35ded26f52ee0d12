from html.parser import HTMLParser

from hypothesis import given, settings
from hypothesis import strategies as st

from helm.interfaces.web.markup import markdown

TAGS = {"p", "br", "hr", "em", "strong", "code", "pre", "blockquote", "ul", "ol", "li", "a", "h3", "h4", "h5", "h6"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
ATTRIBUTES = {("a", "href"), ("a", "rel"), ("a", "target"), ("a", "title"), ("ol", "start"), ("code", "class")}
PIECES = [
    "<script>", "</script>", "<img src=x onerror=f()>", "<!--", "-->", "<", ">", "&#106;", "&lt;", '"', "'", "\\", "\0",
    "![", "[", "](", ")", "]", "[a]", "[a]: ", "[a](", "javascript:f()", "JaVa\tScript:f", "data:text/html,x", "//a.invalid",
    "http://a.invalid/", "![a](http://a.invalid/a.png)", '[a](https://a.invalid "b\\" onclick=\\"f")', "<http://a.invalid>",
    "\n", "\n\n", " ", "    ", "# ", "> ", "- ", "7. ", "*", "**", "`", "\n```", "\n|a|b|\n|:-:|-:|\n", "|", "\n===\n",
]  # fmt: skip


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(str(markup))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def handle_comment(self, data):
        self.tags.append(("!--", {}))


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_no_text_gives_anything_but_plain_structure_and_web_links(text):
    for tag, attributes in Parsed(markdown(text)).tags:
        assert tag in TAGS and {(tag, name) for name in attributes} <= ATTRIBUTES
        if tag == "a":
            assert attributes["href"].lower().startswith(("http://", "https://"))
            assert (attributes["rel"], attributes["title"]) == ("noopener noreferrer", attributes["href"])


def test_a_report_keeps_its_structure_below_the_pages_own_headings():
    tags = Parsed(markdown("# A\n\n- **b** [c](https://a.invalid)\n\n|d|\n|-:|\n|`e`|")).tags
    assert " ".join(tag for tag, _ in tags) == "h3 ul li strong a table thead tr th tbody tr td code"


def test_what_is_refused_is_still_there_to_read():
    text = "<b onclick=f()>bold</b> [here](javascript:f())"
    assert Parsed(markdown(text)).text.strip() == text


def test_deep_nesting_does_not_overflow():
    assert len(Parsed(markdown("> " * 5000 + "[" * 5000)).tags) < 50
