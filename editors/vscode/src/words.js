/** Compares two texts word by word, with Myers' algorithm. */

"use strict";

// A line end or a character is never split: VS Code has no position inside either.
const WORD = /\r\n|[\w\p{Script=Latin}]+|[^\S\r\n]+|./gsu;

/**
 * Offsets are in UTF-16 units of the old text.
 * @typedef {{ start: number; end: number; text: string }} Replacement
 */

/**
 * A count of old words and a count of new ones.
 * @typedef {{ x: number; y: number }} Point
 */

/**
 * A run of words that differ, with the run before it.
 * @typedef {{ from: Point; to: Point; previous?: Run }} Run
 */

/**
 * One way to turn the first `x` old words into the first `y` new ones.
 * @typedef {Point & { last?: Run }} Path
 */

/**
 * The replacements, in order, that make `after` of `before` and touch the fewest words. Nothing if time runs out.
 * @param {string} before
 * @param {string} after
 * @param {number} deadline As `Date.now()` counts.
 * @returns {Replacement[] | undefined}
 */
function changedWords(before, after, deadline) {
  if (Date.now() >= deadline) return undefined;
  const oldWords = before.match(WORD) ?? [];
  const newWords = after.match(WORD) ?? [];
  const path = shortestPath(oldWords, newWords, deadline);
  if (!path) return undefined;
  /** @type {Replacement[]} */
  const replacements = [];
  let [offset, count] = [before.length, oldWords.length];
  for (let run = path.last; run; run = run.previous) {
    const end = offset - oldWords.slice(run.to.x, count).join("").length;
    const start = end - oldWords.slice(run.from.x, run.to.x).join("").length;
    replacements.push({ start, end, text: newWords.slice(run.from.y, run.to.y).join("") });
    [offset, count] = [start, run.from.x];
  }
  return replacements.reverse();
}

/**
 * Each round allows one more word to differ, and keeps the path that gets furthest for each value of `x - y`.
 * @param {string[]} oldWords
 * @param {string[]} newWords
 * @param {number} deadline
 * @returns {Path | undefined}
 */
function shortestPath(oldWords, newWords, deadline) {
  /** @type {Iterable<Path>} */
  let paths = [{ x: 0, y: 0 }];
  while (Date.now() < deadline) {
    /** @type {Map<number, Path>} */
    const furthest = new Map();
    for (let { x, y, last } of paths) {
      while (x < oldWords.length && oldWords[x] === newWords[y]) [x, y] = [x + 1, y + 1];
      if (x === oldWords.length && y === newWords.length) return { x, y, last };
      const { from, previous } = last?.to.x === x ? last : { from: { x, y }, previous: last };
      const [removing, adding] = [
        { x: x + 1, y },
        { x, y: y + 1 },
      ];
      for (const to of [removing, adding]) {
        if (to.x > oldWords.length || to.y > newWords.length) continue;
        const rival = furthest.get(to.x - to.y);
        if (!rival || rival.x < to.x) furthest.set(to.x - to.y, { x: to.x, y: to.y, last: { from, to, previous } });
      }
    }
    paths = furthest.values();
  }
  return undefined;
}

exports.changedWords = changedWords;
