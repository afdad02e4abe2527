"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { changedWords } = require("../../../editors/vscode/src/words");

// Each stays one word beside any other.
const PIECES = ["(", ")", "\n", "\r\n", "😀", "😁", "日"];

let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const randomWords = () => Array.from({ length: below(14) }, () => PIECES[below(PIECES.length)]);
const wordCount = (text) => [...text.replaceAll("\r\n", "\n")].length;

function mostInCommon(one, other) {
  let row = Array(other.length + 1).fill(0);
  for (const word of one) {
    const next = [0];
    other.forEach((each, at) => next.push(each === word ? row[at] + 1 : Math.max(row[at + 1], next[at])));
    row = next;
  }
  return row.at(-1);
}

test("the replacements make the new text, touch the fewest words and split none", () => {
  for (let round = 0; round < 20_000; round++) {
    const [oldWords, newWords] = [randomWords(), randomWords()];
    const [before, after] = [oldWords.join(""), newWords.join("")];
    const borders = [0, ...oldWords.map((_, at) => oldWords.slice(0, at + 1).join("").length)];
    let [made, done, touched] = ["", -1, 0];
    for (const { start, end, text } of changedWords(before, after, Infinity)) {
      assert.ok(start > done && borders.includes(start) && borders.includes(end), JSON.stringify([before, after]));
      made += before.slice(Math.max(done, 0), start) + text;
      done = end;
      touched += wordCount(before.slice(start, end)) + wordCount(text);
    }
    assert.equal(made + before.slice(Math.max(done, 0)), after);
    assert.equal(touched, oldWords.length + newWords.length - 2 * mostInCommon(oldWords, newWords));
  }
});

test("a word is replaced whole", () => {
  assert.deepEqual(changedWords("un café_1 = 30", "un cafè_1 = 31", Infinity), [
    { start: 3, end: 9, text: "cafè_1" },
    { start: 12, end: 14, text: "31" },
  ]);
});

test("it gives up when time runs out", () => {
  assert.equal(changedWords("(".repeat(50_000), ")".repeat(50_000), Date.now() + 50), undefined);
});
