"""A run under today's names of its steps. Its folder keeps those of the model that made it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stepmine.recordings.run import Run
from stepmine_eventlog.names import Renames
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.renaming import RenamedModel, renamed_model

if TYPE_CHECKING:
    import pandas as pd

    from stepmine_eventlog.table import EventLog


def renamed_run(run: Run, renames: Renames) -> Run:
    """The run itself, if none of its steps is concerned."""
    if not (renames and isinstance(model := renamed_model(run.model, renames), RenamedModel)):
        return run
    identity = run.manifest.model.model_copy(update={"steps": model.card.steps})
    return _RenamedRun(run.folder, run.manifest.model_copy(update={"model": identity}), run, model)


@dataclass(frozen=True, repr=False)
class _RenamedRun(Run):
    stored: Run
    renamed: RenamedModel

    @property
    def model(self) -> RenamedModel:
        return self.renamed

    @property
    def steps(self) -> "pd.DataFrame":
        return self._named(self.stored.steps)

    def log(self) -> "EventLog":
        log = self.stored.log()
        return replace(log, events=self._named(log.events))

    def recognition(self, name: str) -> Recognition | None:
        found = self.stored.recognition(name)
        return found and self.renamed.merged(found)

    def probabilities(self, name: str) -> np.ndarray | None:
        found = self.recognition(name)
        return None if found is None else found.probabilities.astype(np.float32)

    def _named(self, steps: "pd.DataFrame") -> "pd.DataFrame":
        today = (self.renamed.card.steps[number - 1] for number in self.renamed.classes[1:])
        names = dict(zip(self.stored.manifest.model.steps, today, strict=True))
        return steps.assign(activity=steps["activity"].map(names).astype(steps["activity"].dtype))
