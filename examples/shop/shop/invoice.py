from shop.cart import Cart


def invoice_line(cart: Cart) -> str:
    return f"To pay: {cart.total() / 100:.2f}"
