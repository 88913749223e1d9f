"""`python -m training.engine check`: is training on this GPU right, and how fast is it?"""
