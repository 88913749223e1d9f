"""Who annotators are, what is kept from showing, and erasing them."""
