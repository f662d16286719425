"""Expert review of model refusal labels, and the statistics that rest on it."""

import importlib
import sys
from typing import TYPE_CHECKING

if sys.platform == "win32":  # every entry point comes through here, before anything that needs Unix
    sys.exit("biosec-review runs on Linux and macOS, so on Windows, install and run it inside WSL.")

__version__ = "0.3.0"
__all__ = ["ReviewError", "agreement", "breakdown", "calibration", "final_labels"]

if TYPE_CHECKING:
    from biosec_review.api import ReviewError, agreement, breakdown, calibration, final_labels
else:

    def __getattr__(name):
        """The API needs pandas, which most commands never load, so it is imported on first use."""
        if name in __all__:
            return getattr(importlib.import_module("biosec_review.api"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
