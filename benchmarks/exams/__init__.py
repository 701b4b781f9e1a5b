"""What exams contain, whether they can be passed blind, and whether their labels are right."""
