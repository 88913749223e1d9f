"""The kinds of step, which `annotation.work.flow` lists.

Each says what it asks, what a submitted page leads to, what is stored, and how it is simulated.
"""
