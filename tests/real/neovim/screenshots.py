"""Takes the pictures in docs/images: `pytest tests/real/neovim/screenshots.py`. No test run collects this file."""

import html
from contextlib import closing
from pathlib import Path

import pynvim
import pytest
from playwright.sync_api import sync_playwright

import install_neovim
import install_vscode
from real.vscode.workbench import CHROMIUM_FLAGS
from support.client import wait_until

IMAGES = Path(__file__).parents[3] / "docs" / "images"
COLUMNS = 90
FILES = {
    "README.md": "# Shop\n\nA cart, its discount, its total and a receipt.\n",
    "shop/cart.py": '''\
"""A shopping cart and what it costs."""

from dataclasses import dataclass, field
from decimal import Decimal


@dataclass
class Cart:
    prices: list[Decimal] = field(default_factory=list)
    discount: Decimal = Decimal(0)

    def add(self, price: Decimal) -> None:
        self.prices.append(price)

    def total(self) -> Decimal:
        return sum(self.prices, Decimal(0))
''',
    "shop/checkout.py": 'def receipt(cart):\n    return f"{cart.total():>8} total"\n',
    "tests/test_cart.py": """\
from shop.cart import Cart


def test_total_of_an_empty_cart():
    assert Cart().total() == 0
""",
}
PATCH = [
    "SWAP 4:",
    "+from decimal import ROUND_HALF_UP, Decimal",
    "SWAP 17:",
    "+        subtotal = sum(self.prices, Decimal(0))",
    "+        discounted = subtotal * (1 - self.discount)",
    '+        return discounted.quantize(Decimal("0.01"), ROUND_HALF_UP)',
]


@pytest.fixture
def program():
    return install_neovim.neovim()


def test_take_screenshots(project, start_neovim):
    project.write(FILES)
    neovim = start_neovim(project, init="vim.g.pillion = { highlight_ms = 600000 }")
    neovim.command("set number termguicolors shortmess+=F")
    neovim.open("shop/cart.py")
    neovim.keys("15Go# TODO: apply the discount, and round to cents<Esc>")
    project.client(session="pi").edit("shop/cart.py", *PATCH)
    photograph(neovim, 22, "neovim.png")

    neovim.command("call nvim_buf_clear_namespace(0, -1, 0, -1)")
    neovim.nvim.ui_try_resize(COLUMNS, 26)
    neovim.keys(":Pillion grep<CR>total<C-n>")
    wait_until(lambda: neovim.picker()[0]["footer"] == "2/7")
    photograph(neovim, 26, "neovim-grep.png")


def photograph(neovim, lines, name):
    neovim.nvim.ui_try_resize(COLUMNS, lines)
    neovim.until(f"vim.o.lines == {lines}")
    with closing(pynvim.attach("socket", path=neovim.value("vim.v.servername"))) as screen:
        screen.ui_attach(COLUMNS, lines, ext_linegrid=True)
        markup = first_frame(screen, lines)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=install_vscode.chromium(), args=CHROMIUM_FLAGS)
        page = browser.new_page()
        page.set_content(markup)
        page.locator("pre").screenshot(path=IMAGES / name)
        browser.close()


def first_frame(screen, lines):
    """What Neovim draws for a newly attached screen, cell by cell, as HTML."""
    grid = [[(" ", 0)] * COLUMNS for _ in range(lines)]
    looks, cursor = {0: {}}, None
    for event, arguments in events_of(screen):
        match event, arguments:
            case "default_colors_set", [foreground, background, *_]:
                plain = {"foreground": foreground, "background": background}
            case "hl_attr_define", [look, attributes, *_]:
                looks[look] = attributes
            case "grid_line", [_, row, column, cells, *_]:
                for text, *rest in cells:
                    look, repeat = rest[0] if rest else look, rest[1] if len(rest) > 1 else 1
                    grid[row][column : column + repeat] = [(text, look)] * repeat
                    column += repeat
            case "grid_cursor_goto", [_, row, column]:
                cursor = row, column
            case "flush", _ if cursor:
                break
    text, look = grid[cursor[0]][cursor[1]]
    looks["cursor"], grid[cursor[0]][cursor[1]] = looks[look] | {"reverse": True}, (text, "cursor")
    rows = (
        "".join(f'<span style="{style(plain | looks[look])}">{html.escape(text)}</span>' for text, look in row)
        for row in grid
    )
    return (
        "<style>pre { font: 20px/23px 'DejaVu Sans Mono'; width: max-content; padding: 10px }"
        "span { display: inline-block; width: 12px; vertical-align: top }</style>"
        f'<pre style="{style(plain)}">{"<br>".join(rows)}</pre>'
    )


def events_of(screen):
    while True:
        for event, *calls in screen.next_message().args:
            yield from ((event, arguments) for arguments in calls)


def style(look):
    ink, paper = look["foreground"], look["background"]
    if look.get("reverse"):
        ink, paper = paper, ink
    return f"color: #{ink:06x}; background: #{paper:06x}; font-weight: {'bold' if look.get('bold') else 'normal'}"
