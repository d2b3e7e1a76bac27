"""Reads a page as a browser would."""

from html.parser import HTMLParser


class ParsedPage(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes = set(), []
        self.texts = {"body": [], "title": [], "h1": [], "svg": []}
        self._open = set()
        self.feed(file.read_text(encoding="utf-8"))
        self.text = self.texts["body"][0]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        if tag in self.texts:
            self._open.add(tag)
            self.texts[tag].append("")

    def handle_endtag(self, tag):
        self._open.discard(tag)

    def handle_data(self, data):
        for tag in self._open:
            self.texts[tag][-1] += data
