"""Who is owed what, and the decisions and bonuses that pay them."""
