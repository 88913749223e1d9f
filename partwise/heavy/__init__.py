"""Large changes that annotators do not wait for, and that readers see whole or not at all."""
