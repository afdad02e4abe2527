/** Explore as a search: the answers to a question, a symbol's edges, or the map's definitions. */

"use strict";

const protocol = require("./protocol");
const { counted } = require("./text");

/** @import { Hit, Search } from "./search" */
/** @import { Server } from "./server" */

const ANSWERS = { limit: 50 };
// A map has only the definitions whose rows fit the reply's text.
const MAP = { limit: 100, budget: 20_000 };
const NARROWED = /^(?:(.*) )?-- (.*)$/;

/**
 * `retries -- src/` is a query and its constraints.
 * @param {string} input
 * @param {string} selected Text that is asked about with it, as it stands.
 * @returns {Search}
 */
function exploring(input, selected) {
  const [, typed = "", constraints = ""] = NARROWED.exec(input) ?? [input, input];
  const query = `${typed}\n${selected}`.trim();
  return async (server, _, token) => {
    const reply = await server.call(protocol.explore, { query, constraints, ...(query ? ANSWERS : MAP) }, token);
    const { text, pending, untraced, unexamined } = reply;
    const gaps = [
      pending ? "The index is still being built, so some files are missing." : "",
      untraced ? `Not traced: ${counted(untraced, "other call")} of that name.` : "",
      unexamined ? `Not examined: ${counted(unexamined, "further file")} with that name.` : "",
    ];
    const hits = hitsOf(server, reply);
    // The server's words for an unfinished index tell an agent to ask again, which the picker does itself.
    return { hits, cursor: null, text: pending && !hits.length ? "" : text, pending, gaps: gaps.filter(Boolean) };
  };
}

/**
 * Whether the text would be the same query if it were typed.
 * @param {string} text
 * @returns {boolean}
 */
function fitsInput(text) {
  return !/[\r\n]/.test(text) && !NARROWED.test(text);
}

/**
 * A symbol's edges follow its definition, and come before the other results.
 * @param {Server} server
 * @param {protocol.Explored} reply
 * @returns {Hit[]}
 */
function hitsOf(server, { mode, results, callers = [], callees = [], tests = [], uses = [] }) {
  /** @type {(place: protocol.Named, icon: string, role: string) => Hit} */
  const hitOf = ({ path, line, name }, icon, role) => ({
    uri: server.uriOf(path),
    line,
    definition: { name: name ?? "(top level)", icon, role },
  });
  /** @type {(edges: protocol.Edge[], icon: string, role: string) => Hit[]} */
  const listed = (edges, icon, role) =>
    edges.map((edge) => {
      const basis = `${edge.certain ? "certain" : "unsure"}, by ${edge.by}`;
      const through = edge.through ? ` through ${edge.through}` : "";
      return hitOf(edge, edge.certain ? icon : "question", `${role}${through} · ${basis}`);
    });
  // The server has a test's call among the callers too.
  const inTests = new Set(tests.map(({ path, line }) => `${line}:${path}`));
  /** @param {protocol.Edge} edge */
  const isNoTest = ({ path, line }) => !inTests.has(`${line}:${path}`);
  const answers = results.map((result, rank) =>
    hitOf(result, "code", mode !== "symbol" ? "" : rank ? "other" : "symbol"),
  );
  return [
    ...answers.slice(0, 1),
    ...listed(callers.filter(isNoTest), "call-incoming", "caller"),
    ...listed(callees, "call-outgoing", "callee"),
    ...listed(tests, "beaker", "test"),
    ...listed(uses.filter(isNoTest), "references", "use"),
    ...answers.slice(1),
  ];
}

exports.exploring = exploring;
exports.fitsInput = fitsInput;
