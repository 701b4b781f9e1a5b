"""What runs on each GPU or machine of a cluster."""

from typing import Any

from sceneprobe.models.loading import Model, load_scorer
from sceneprobe.models.running import Job, Result, run_jobs
from sceneprobe.models.scorer import Description


class Worker:
    def start(self, model: Model, options: dict[str, Any]) -> Description:
        # Not in __init__, where an error would reach the driver as a dead actor, without its message.
        self.scorer = load_scorer(model, **options)
        description = Description()
        for name in Description.__annotations__:
            setattr(description, name, getattr(self.scorer, name))
        return description

    def run(self, jobs: list[Job]) -> list[Result]:
        return list(run_jobs(self.scorer, jobs))
