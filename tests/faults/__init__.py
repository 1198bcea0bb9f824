"""What the product does when its parts fail, when it is overloaded, and what it tells its operator."""
