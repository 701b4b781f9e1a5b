"""From exams and scores to findings."""
