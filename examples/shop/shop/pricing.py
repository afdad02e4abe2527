FREE_SHIPPING_FROM = 5000


def shipping_cost(subtotal: int) -> int:
    """Large orders are delivered for free."""
    return 0 if subtotal >= FREE_SHIPPING_FROM else 490
