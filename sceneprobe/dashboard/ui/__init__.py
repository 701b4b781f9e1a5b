"""What every page stands on: its address, its HTML and links, its actions, and what is kept between clicks."""
