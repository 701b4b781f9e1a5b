"""From the graph to exams."""
