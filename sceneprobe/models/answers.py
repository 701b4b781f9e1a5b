"""Answers that were made in another harness."""


def import_answers(exams, file):
    raise NotImplementedError
