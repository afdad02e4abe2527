"""Each language through the server: outline, read by symbol, a block, and the syntax check."""

from typing import NamedTuple

import pytest


class Sample(NamedTuple):
    """In `marked`, `»` is the line that names `symbol` and `|` the rest of it. Without `cut` it does not parse."""

    marked: str
    outline: str
    symbol: str
    cut: str


SAMPLES = {
    "a.cs": Sample(
        """
 namespace Shop {
     class Cart {
         int count;
         public int Size => count;
|        [Pure]
»        public int Total(int tax) {
|            return Sum(tax);
|        }
         public static Cart operator +(Cart a, Cart b) => a;
     }
 }
""",
        "Shop, Shop.Cart, Shop.Cart.Size, Shop.Cart.Total, Shop.Cart.operator +",
        "Cart.Total",
        ";",
    ),
    "a.rb": Sample(
        """
 module Shop::Web
   LIMIT = 3
   class Cart
     attr_reader :items
»    def total?(tax)
|      sum(tax)
|    end
     def self.empty = new
   end
 end
""",
        "Shop::Web, Shop::Web::LIMIT, Shop::Web::Cart, Shop::Web::Cart::total?, Shop::Web::Cart::empty",
        "Cart#total?",
        "end",
    ),
    "a.php": Sample(
        """
 <?php
 class Cart {
     const LIMIT = 3;
     private $items;
|    #[Pure]
»    public function total($tax) {
|        return sum($tax);
|    }
 }
 function sum($a) {}
""",
        "Cart, Cart::LIMIT, Cart::total, sum",
        "Cart::total",
        ";",
    ),
    "a.kt": Sample(
        """
 @OptIn(Beta::class)
 internal class Cart(val size: Int) {
|    @Pure
»    fun total(tax: Int): Int {
|        val local = 1
|        return sum(tax)
|    }
     companion object {
         fun empty() = Cart(0)
     }
 }
""",
        "Cart, Cart.total, Cart.companion, Cart.empty",
        "Cart.total",
        ")",
    ),
    "a.swift": Sample(
        """
 struct Cart {
     let size: Int
|    @inlinable
»    func total(tax: Int) -> Int {
|        let local = 1
|        return sum(tax)
|    }
 }
 extension Cart {
     static func == (a: Cart, b: Cart) -> Bool { true }
 }
""",
        "Cart, Cart.total, Cart, Cart.==",
        "Cart.total",
        ")",
    ),
    "a.scala": Sample(
        """
 object Cart:
|  @inline
»  def total(tax: Int): Int =
|    val local = 1
|    sum(tax)

   type Id = Int
""",
        "Cart, Cart.total, Cart.Id",
        "Cart.total",
        ")",
    ),
    "a.dart": Sample(
        """
 const limit = 3;
 class Cart {
   Cart.empty();
|  @override
»  int total(int tax) {
|    return sum(tax);
|  }
   bool operator ==(other) => true;
 }
 int sum(int a) => a;
""",
        "limit, Cart, Cart.empty, Cart.total, Cart.operator ==, sum",
        "Cart.total",
        ";",
    ),
    "a.ex": Sample(
        """
 defmodule Shop.Cart do
   @limit 3
|  @doc "Adds up."
|  @spec total(integer) :: integer
»  def total(tax) when tax > 0 do
|    sum(tax)
|  end
   defp sum(a), do: a
 end
""",
        "Shop.Cart, Shop.Cart.limit, Shop.Cart.total, Shop.Cart.sum",
        "Cart.total",
        "end",
    ),
    "a.hs": Sample(
        """
 module Cart where
 data Cart = Cart { size :: Int }
»total :: Int -> Int
|total 0 = 0
|total tax = go (tax + 1)
|  where go a = a

 -- | Another.
 limit = 3
""",
        "Cart, total, total.go, limit",
        "total",
        ")",
    ),
    "a.sql": Sample(
        """
 insert into log values ('create table no (a int);');
»CREATE TABLE IF NOT EXISTS shop."cart" (
|  id int, -- it's the key
|  primary key (id)
|);
 create function total() returns int as $$ begin return 1; end $$ language plpgsql;
""",
        "shop.cart, total",
        "shop.cart",
        ")",
    ),
    "a.html": Sample(
        """
 <h1>Shop</h1>
»<div id="cart">
|  <p>Tom & Jerry<br>
|</div>
 <script>
   function total() {}
 </script>
 <style>.wide { width: 1px }</style>
""",
        "Shop, cart, total, .wide",
        "cart",
        "</div>",
    ),
    "a.vue": Sample(
        """
 <template><Row v-if="a < b" id="row">{{ a<b }}</Row></template>
 <script setup lang="ts">
»function total(tax: number) {
|  return sum(tax)
|}
 </script>
 <style lang="scss">
 @mixin wide { width: 1px; }
 </style>
""",
        "row, total, wide",
        "total",
        ")",
    ),
    "a.svelte": Sample(
        """
 <script>
   let count = 0
 </script>
»{#snippet row(a)}
|  {#if a > 1}<b onclick={() => a > count}>{a}</b>{/if}
|{/snippet}
""",
        "count, row",
        "row",
        "{/if}",
    ),
    "a.css": Sample(
        """
 @media (width > 1px) {
»  .cart {
|    color: red;
|    background: url(a{.png);
|  }
 }
""",
        "@media (width > 1px), @media (width > 1px) .cart",
        "cart",
        ";",
    ),
    "a.scss": Sample(
        """
 @use "sass:math" as m;
 $gap: (a: 1px, b: 2px) !default;
»@mixin wide($by: 2) {
|  // it's wide
|  width: m.div(#{$by}, 2);
|}
 .cart { @extend %box; }
""",
        "$gap, wide, .cart",
        "wide",
        "}",
    ),
    "a.yaml": Sample(
        """
 jobs:
»  build:
|    steps:
|      - name: Run tests
|        run: "make"

   # The last.
   ship: {}
""",
        "jobs, jobs.build, jobs.build.steps, jobs.build.steps.Run tests, jobs.ship",
        "jobs.build",
        '"',
    ),
    "a.toml": Sample(
        """
 title = "a"
»[tool.ruff]
|select = ["E"]

 # The last.
 [[bin]]
""",
        "title, tool.ruff, tool.ruff.select, bin",
        "tool.ruff",
        "]",
    ),
    "a.xml": Sample(
        """
 <project>
»  <target name="build">
|    <echo>a</echo>
|  </target>
 </project>
""",
        "project, project.build, project.build.echo",
        "build",
        "</echo>",
    ),
    "a.tf": Sample(
        """
 variable "region" {}
»resource "aws_vpc" "main-net" {
|  cidr = lookup(var.region)
|}
 locals { name = "a" }
""",
        "variable.region, resource.aws_vpc.main-net, locals, locals.name",
        "aws_vpc.main-net",
        ")",
    ),
    "Makefile": Sample(
        """
 CC := cc
 .PHONY: build
»build: a.o
|\t$(CC) -o app a.o

 clean:
""",
        "CC, build, clean",
        "build",
        "\t",
    ),
    "Dockerfile.dev": Sample(
        """
»FROM python AS build
|ENV LANG=C
|RUN make \\
|  all

 # The last.
 FROM scratch
""",
        "build, build.LANG, scratch",
        "build",
        "RUN",
    ),
    "a.rst": Sample(
        """
 ====
 Shop
 ====

»Install
|-------
|
|Run ``make`` first.

 Use
 ---
""",
        "Shop, Shop > Install, Shop > Use",
        "Install",
        "``",
    ),
}


def parts(sample):
    rows = sample.marked.strip("\n").split("\n")
    marks = "".join(row[:1] or " " for row in rows)
    inside = [number for number, mark in enumerate(marks, 1) if mark != " "]
    return [row[1:] for row in rows], marks.index("»") + 1, inside[0], inside[-1]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("bom", "ending", "tail"), [("", "\n", "\n"), ("\ufeff", "\r\n", "")])
def test_outline_read_block_and_check(folder, agent, name, bom, ending, tail):
    sample = SAMPLES[name]
    lines, head, first, last = parts(sample)
    written = agent.call("write", path=name, content=bom + ending.join(lines) + tail)
    assert (written["warnings"], "not checked" in written["text"]) == ([], False)

    outline = agent.call("outline", path=name)
    assert (", ".join(each["qualifiedName"] for each in outline["symbols"]), outline["complete"]) == (
        sample.outline,
        True,
    )
    found = agent.call("outline", query=sample.symbol)["symbols"][0]
    assert (found["firstLine"], found["line"], found["endLine"]) == (first, head, last)
    rows = agent.call("read", path=name, symbol=sample.symbol)["text"].split("\n")
    assert [int(row.partition(":")[0]) for row in rows if row[:1].isdigit()] == list(range(first, last + 1))

    line = next(number for number in range(head, last + 1) if sample.cut in lines[number - 1])
    broken = "".join(lines[line - 1].rpartition(sample.cut)[::2])
    assert agent.refusal("edit", input=agent.patch(name, f"SWAP {line}:", f"+{broken}"), strict=True).reason == "syntax"

    agent.edit(name, f"CUT.BLOCK {head}")
    assert folder.text(name).removeprefix(bom).splitlines() == lines[: first - 1] + lines[last:]
