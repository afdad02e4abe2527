/** Find and grep over every folder of the window, with results that know how to open. */

"use strict";

const vscode = require("vscode");
const protocol = require("./protocol");

/** @import { Server } from "./server" */

const CONTEXT_BEFORE_MATCH = 40;
const SKIPPED = /(?<=^\[Note: )Skipped: .*(?=\]$)/gm;

/**
 * @typedef {object} Hit
 * @property {vscode.Uri} uri
 * @property {number} [line]
 * @property {protocol.Match} [match]
 * @property {{ name: string; icon: string; role: string }} [definition] From explore. `role` is its part in a symbol's list.
 */

/**
 * @typedef {object} Answer
 * @property {Hit[]} hits
 * @property {boolean} isComplete False if a limit on the count or on the time was reached.
 * @property {string[]} remarks What the servers left out, and all that they said of an empty answer.
 * @property {number} pending How many files are still to be indexed.
 */

/**
 * @typedef {object} Page
 * @property {Hit[]} hits
 * @property {string | null} cursor
 * @property {string} text
 * @property {boolean} [partial]
 * @property {number} [pending]
 * @property {string[]} [gaps] Sentences on what the hits leave out.
 */

/** @typedef {(server: Server, listing: protocol.Listing, token?: vscode.CancellationToken) => Promise<Page>} Search */

/**
 * @param {string} query
 * @returns {Search}
 */
function finding(query) {
  return async (server, listing, token) => {
    const reply = await server.call(protocol.find, { query, ...listing }, token);
    return {
      ...reply,
      hits: reply.files.map(({ path }) => ({ uri: server.uriOf(path), line: reply.line ?? undefined })),
    };
  };
}

/**
 * `total -- *.py src/` is a pattern and its constraints.
 * @param {string} input
 * @param {protocol.GrepMode} mode
 * @returns {Search}
 */
function grepping(input, mode) {
  const [, pattern = input, constraints = ""] = /^(.+) -- (.*)$/.exec(input) ?? [];
  return async (server, listing, token) => {
    const reply = await server.call(protocol.grep, { pattern, constraints, mode, ...listing }, token);
    return {
      ...reply,
      hits: reply.matches.map((match) => ({
        uri: server.uriOf(match.path),
        line: match.storedLine ?? match.line,
        match,
      })),
    };
  };
}

/**
 * Takes up to `limit` hits from each server. Their rankings cannot be compared, so they take turns.
 * @param {Search} search
 * @param {Server[]} servers
 * @param {protocol.Listing} listing
 * @param {vscode.CancellationToken} [token]
 * @returns {Promise<Answer>}
 */
async function run(search, servers, { limit, includeIgnored }, token) {
  const pages = await Promise.all(
    servers.map(async (server) => {
      let page = await search(server, { limit, includeIgnored }, token);
      while (page.cursor && !page.partial && page.hits.length < limit) {
        const rest = { limit: limit - page.hits.length, cursor: page.cursor, includeIgnored };
        const next = await search(server, rest, token);
        page = { ...next, hits: [...page.hits, ...next.hits] };
      }
      return page;
    }),
  );
  const ranked = pages.flatMap(({ hits }) => hits.map((hit, rank) => ({ hit, rank }))).sort((a, b) => a.rank - b.rank);
  // One workspace folder may lie inside another.
  const distinct = new Map(ranked.map(({ hit }) => [keyOf(hit), hit]));
  const remarks = pages.flatMap(({ text, gaps = [] }) => [
    ...gaps,
    ...(distinct.size ? (text.match(SKIPPED) ?? []) : text.split("\n").filter(Boolean)),
  ]);
  return {
    hits: [...distinct.values()],
    isComplete: pages.every(({ cursor }) => !cursor),
    remarks: [...new Set(remarks)].map((remark) => remark.replace("`includeIgnored`", "the eye button")),
    pending: pages.reduce((sum, { pending = 0 }) => sum + pending, 0),
  };
}

/**
 * The same for the same row of two answers.
 * @param {Hit} hit
 * @returns {string}
 */
function keyOf({ uri, line, definition }) {
  return `${definition?.role}:${line}:${uri.path}`;
}

/**
 * What stands beside a definition's name.
 * @param {Hit} hit
 * @returns {string}
 */
function roleAndPlace({ uri, line, definition }) {
  return [definition?.role, `${vscode.workspace.asRelativePath(uri)}:${line}`].filter(Boolean).join(" · ");
}

/**
 * The line from a little before its first match, and where in that the matches are.
 * @param {protocol.Match} match
 * @returns {Required<vscode.TreeItemLabel>}
 */
function excerpt({ text, ranges, offset = 0 }) {
  /** @type {[number, number][]} */
  const highlights = ranges.map(([start, end]) => [columnOf(text, start - offset), columnOf(text, end - offset)]);
  const first = highlights[0]?.[0] ?? 0;
  const indent = Math.min(first, text.length - text.trimStart().length);
  const from = Math.max(indent, columnOf(text, (ranges[0]?.[0] ?? 0) - offset - CONTEXT_BEFORE_MATCH));
  const lead = from > indent || offset ? "…" : "";
  const shift = lead.length - from;
  return { label: lead + text.slice(from), highlights: highlights.map(([start, end]) => [start + shift, end + shift]) };
}

/**
 * @param {Hit} hit
 * @param {vscode.TextDocumentShowOptions} options
 */
async function openHit({ uri, line, match }, options) {
  let selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  if (match?.ranges[0]) {
    const document = await vscode.workspace.openTextDocument(uri);
    const { text, lineNumber } = document.lineAt(Math.min(match.storedLine ?? match.line, document.lineCount) - 1);
    const [start, end] = match.ranges[0];
    selection = new vscode.Range(lineNumber, columnOf(text, start), lineNumber, columnOf(text, end));
  }
  await vscode.commands.executeCommand("vscode.open", uri, { ...options, selection });
}

/**
 * From code points to UTF-16 units.
 * @param {string} text
 * @param {number} codePoints
 * @returns {number}
 */
function columnOf(text, codePoints) {
  let column = 0;
  for (let left = codePoints; left > 0 && column < text.length; left--)
    column += (text.codePointAt(column) ?? 0) > 0xffff ? 2 : 1;
  return column;
}

exports.finding = finding;
exports.grepping = grepping;
exports.run = run;
exports.keyOf = keyOf;
exports.roleAndPlace = roleAndPlace;
exports.excerpt = excerpt;
exports.openHit = openHit;
