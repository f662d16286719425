"""A crash report without text from the study."""

import os

from rich.console import RenderableType
from rich.text import Text
from textual.app import App
from textual.worker import WorkerFailed

from biosec_review.text import fault


class DiscreetApp(App[None], inherit_bindings=False):
    """Textual's report prints local variables, and with them responses. It has no public way to change that."""

    def _handle_exception(self, error: Exception) -> None:
        super()._handle_exception(error)
        if not os.environ.get("BIOSEC_REVIEW_DEBUG"):
            cause = error.error if isinstance(error, WorkerFailed) else error
            self._exit_renderables[:] = [Text(f"Error: {fault(cause)}")]

    def panic(self, *renderables: RenderableType) -> None:
        self.exit(return_code=1)  # after a fault in its input thread, Textual would leave the status at 0
        super().panic(*renderables)
