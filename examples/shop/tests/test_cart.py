import unittest

from shop.cart import Cart


class CartTest(unittest.TestCase):
    def test_total(self) -> None:
        cart = Cart()
        cart.add(1000)
        self.assertEqual(cart.total(), 1490)
