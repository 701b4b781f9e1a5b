"""What questions and the review desk add to a graph, and IMVQG's tables."""
