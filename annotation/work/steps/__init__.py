"""The kinds of step. Each has a class that says what it asks, what a submitted page leads to, what is
stored, and how it is simulated. `annotation.work.flow` lists them.
"""
