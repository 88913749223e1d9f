"""One public link: for volunteers, a class, or another platform."""
