"""What an exam and a run's scores are, and their files. Knows no database and no model."""
