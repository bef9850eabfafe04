"""Results that have an HTML page."""

import html
from abc import ABC, abstractmethod

from . import _native
from ._values import FilePath


class Shown(ABC):
    """A result that shows its page in a notebook."""

    @property
    @abstractmethod
    def _page(self) -> _native.Page: ...

    def html(self) -> str:
        """The page, as one document that needs no network."""
        return self._page.html()

    def save_html(self, path: FilePath) -> None:
        """Writes the page, whole or not at all."""
        self._page.write(path)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 680px; border: 0"
        page = html.escape(self.html(), quote=False).replace("'", "&#39;")
        return f"<iframe style='{style}' sandbox='allow-scripts' srcdoc='{page}'></iframe>"
