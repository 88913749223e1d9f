"""From texts to rounds: packing batches, what they pay, and opening them."""
