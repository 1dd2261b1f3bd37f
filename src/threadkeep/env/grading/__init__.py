"""Answer a task's hidden queries from what is stored, and turn the answers into rewards."""

from threadkeep.env.grading.audit import Audit, GradedAnswer
from threadkeep.env.grading.grader import Grader, grader_for
from threadkeep.env.grading.rewards import progress, score

__all__ = ["Audit", "GradedAnswer", "Grader", "grader_for", "progress", "score"]
