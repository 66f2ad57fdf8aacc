import secrets
from collections.abc import Iterator

from pydantic import ValidationError

from paperseal.core.events import ReviewRequested, Validated
from paperseal.core.reasons import Failure, Reason
from paperseal.core.tasks import ReadPage, Result
from paperseal.runtime.service import Service
from paperseal.validation.judge import judge
from paperseal.workers.runner import Runner
from paperseal.workers.work import Work


def serve(service: Service) -> None:
    runner = Runner(service)
    runner.serve(Judging, warm_slots=0)
    runner.sender.close()


class Judging:
    """It reads only our own JSON, so it needs no child process."""

    def warm(self) -> None:
        pass

    def close(self) -> None:
        pass

    def run(self, work: Work) -> Validated | ReviewRequested:
        return judge(work.task, _pages(work), draw=secrets.randbelow(100))


def _pages(work: Work) -> Iterator[ReadPage]:
    for result in work.task.results:
        try:
            yield from Result.model_validate_json(work.load("results", result.sha256)).pages
        except ValidationError:
            raise Failure(Reason.MALFORMED_RESULT) from None
