"""From a fitted model to a plain one that gives the same answers. Start reading at `translation.py`."""

from tndpq.models.translations.transforms import Untranslatable
from tndpq.models.translations.translation import Translation, translate

__all__ = ["Translation", "Untranslatable", "translate"]
