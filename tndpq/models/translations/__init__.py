"""From a fitted model to a plain one that gives the same answers. Start reading at `translation.py`."""

from tndpq.models.translations.translation import Opaque, Translation, translate

__all__ = ["Opaque", "Translation", "translate"]
