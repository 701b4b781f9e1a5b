"""What the class names of a data set mean."""
