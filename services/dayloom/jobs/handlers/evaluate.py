"""Scores the imputers on a dataset's own held-out households."""

from dayloom.diaries.evaluation.evaluate import evaluate
from dayloom.diaries.evaluation.schema import EvaluateOptions
from dayloom.jobs.datasets import load_diary
from dayloom.jobs.specs import EvaluateSpec
from dayloom.jobs.work import Work


def run(spec: EvaluateSpec, work: Work) -> None:
    evaluation = evaluate(load_diary(work, spec.dataset), spec.options(EvaluateOptions), work.progress)
    work.save_result("evaluation", spec, evaluation)
