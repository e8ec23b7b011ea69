"""A document as one HTML page, with no script and no request."""

from importlib import import_module

from tndpq.errors import missing_extra
from tndpq.report.cover import Cover
from tndpq.report.document import Document

__all__ = ["render_page", "require_extra"]


def render_page(document: Document, cover: Cover) -> str:
    """Return the page of a document that was built in full detail."""
    from tndpq.report.html.page import render

    return render(document, cover)


def require_extra() -> None:
    """Raise `TndpqError` unless the libraries that draw a page are installed."""
    try:
        for name in ("jinja2", "matplotlib", "pygraphviz"):
            import_module(name)
    except ImportError:
        raise missing_extra("report", "--report") from None
