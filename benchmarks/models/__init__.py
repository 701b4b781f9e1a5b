"""What real models score, and what tuning gains them."""
