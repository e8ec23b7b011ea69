"""A result as one HTML page, with no script and no request."""

from importlib import import_module
from typing import TYPE_CHECKING

from tndpq.auditing.results import Verification
from tndpq.errors import missing_extra
from tndpq.report.cover import Cover

if TYPE_CHECKING:
    from tndpq.auditing.pictures import Pictures
    from tndpq.observational.causes.results import Causes
    from tndpq.observational.compare.results import Contrasted
    from tndpq.observational.results import Metrics

__all__ = ["causes_page", "compare_page", "metrics_page", "require_extra", "verify_page"]


def verify_page(result: Verification, pictures: "Pictures", cover: Cover) -> str:
    from tndpq.report.html import page
    from tndpq.report.html.verify import sections

    return page.render(sections.content(result, pictures), cover)


def metrics_page(result: "Metrics", cover: Cover) -> str:
    from tndpq.report.html import page
    from tndpq.report.html.metrics import sections

    return page.render(sections.content(result), cover)


def compare_page(result: "Contrasted", cover: Cover) -> str:
    from tndpq.report.html import compare, page

    return page.render(compare.content(result), cover)


def causes_page(result: "Causes", cover: Cover) -> str:
    from tndpq.report.html import causes, page

    return page.render(causes.content(result), cover)


def require_extra() -> None:
    """Raises `TndpqError` unless the libraries that draw a page are installed."""
    try:
        for name in ("jinja2", "matplotlib", "pygraphviz"):
            import_module(name)
    except ImportError:
        raise missing_extra("report", "--report") from None
