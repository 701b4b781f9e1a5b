"""Models, and running them on exams."""
