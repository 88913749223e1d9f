"""An annotator's work: their seat, the sequence of steps, the pages, and storing each answer."""
