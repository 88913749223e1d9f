"""The types of question. Each has a class that says how it is read, shown, imported, combined,
compared and simulated. CONTRIBUTING.md says how to add one.
"""
