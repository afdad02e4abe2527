"""Projects for the clients of explore."""

SHOP = {
    "shop/uploads.py": (
        "from shop.wire import transmit\n\n\n"
        "def retry_upload(blob):\n"
        '    """An upload that failed is sent again."""\n'
        "    return transmit(blob)\n"
    ),
    "shop/wire.py": 'def transmit(blob):\n    raise OSError("the line is dead")\n',
    "shop/sync.py": "from shop.uploads import retry_upload\n\n\ndef synchronize():\n    retry_upload(1)\n",
    "shop/$(zap) %s.py": "def guess(thing):\n    thing.retry_upload(2)\n",
    "tests/test_uploads.py": "from shop.uploads import retry_upload\n\n\ndef test_again():\n    retry_upload(3)\n",
}
TRACEBACK = """\
Traceback (most recent call last):
  File "/srv/shop/sync.py", line 5, in synchronize
    run("npm test -- nowhere/")
  File "/srv/shop/wire.py", line 2, in transmit
OSError: the line is dead
"""


def too_much_to_wait_for():
    """More source than a query waits for, so that the first answers come while it is being indexed."""
    filler = "".join(f"def filler_{number}(a, b): return g(a) + h(b)\n" for number in range(6000))
    return {f"bulk/a{number:03}.py": filler for number in range(140)}
