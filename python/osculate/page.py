"""Results that have an HTML page."""

import html
from abc import ABC, abstractmethod

from . import _native
from ._values import FilePath
from .errors import InputError


class Shown(ABC):
    """A result that shows its page in a notebook."""

    @abstractmethod
    def html(self) -> str:
        """The page, as one document that needs no network."""

    def save_html(self, path: FilePath) -> None:
        """Writes the page, whole or not at all."""
        _native.write(path, self.html())

    def _repr_html_(self) -> str:
        try:
            page = html.escape(self.html(), quote=False).replace("'", "&#39;")
        except InputError as error:
            return "<pre>" + html.escape(f"{self!r}\nThere is no page: {error}") + "</pre>"
        style = "width: 100%; height: 680px; border: 0"
        return f"<iframe style='{style}' sandbox='allow-scripts' srcdoc='{page}'></iframe>"
