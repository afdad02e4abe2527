from shop.pricing import shipping_cost


class Cart:
    def __init__(self) -> None:
        self.prices: list[int] = []

    def add(self, price: int) -> None:
        self.prices.append(price)

    def total(self) -> int:
        subtotal = sum(self.prices)
        return subtotal + shipping_cost(subtotal)
