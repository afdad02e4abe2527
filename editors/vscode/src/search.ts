/** Find and grep over every folder of the window, with results that know how to open. */

import * as vscode from "vscode";
import * as protocol from "./protocol";
import type { Server } from "./server";

const CONTEXT_BEFORE_MATCH = 40;
const SKIPPED = /(?<=^\[Note: )Skipped: .*(?=\]$)/gm;

export interface Hit {
  uri: vscode.Uri;
  line?: number;
  match?: protocol.Match;
}

export interface Answer {
  hits: Hit[];
  /** False if a limit on the count or on the time was reached. */
  isComplete: boolean;
  /** What the servers left out, and all that they said of an empty answer. */
  remarks: string[];
}

type Page = { hits: Hit[]; cursor: string | null; text: string; partial?: boolean };
export type Search = (server: Server, listing: protocol.Listing, token?: vscode.CancellationToken) => Promise<Page>;

export function finding(query: string): Search {
  return async (server, listing, token) => {
    const reply = await server.call(protocol.find, { query, ...listing }, token);
    return {
      ...reply,
      hits: reply.files.map(({ path }) => ({ uri: server.uriOf(path), line: reply.line ?? undefined })),
    };
  };
}

/** `total -- *.py src/` is a pattern and its constraints. */
export function grepping(input: string, mode: protocol.GrepMode): Search {
  const [, pattern = input, constraints = ""] = /^(.+) -- (.*)$/.exec(input) ?? [];
  return async (server, listing, token) => {
    const reply = await server.call(protocol.grep, { pattern, constraints, mode, ...listing }, token);
    return {
      ...reply,
      hits: reply.matches.map((match) => ({ uri: server.uriOf(match.path), line: match.storedLine ?? match.line, match })),
    };
  };
}

/** Takes up to `limit` hits from each server. Their rankings cannot be compared, so they take turns. */
export async function run(
  search: Search,
  servers: Server[],
  { limit, includeIgnored }: protocol.Listing,
  token?: vscode.CancellationToken,
): Promise<Answer> {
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
  const distinct = new Map(ranked.map(({ hit }) => [`${hit.line}:${hit.uri.path}`, hit]));
  const remarks = pages.flatMap(({ text }) => (distinct.size ? (text.match(SKIPPED) ?? []) : text.split("\n")));
  return {
    hits: [...distinct.values()],
    isComplete: pages.every(({ cursor }) => !cursor),
    remarks: [...new Set(remarks)].map((remark) => remark.replace("`includeIgnored`", "the eye button")),
  };
}

/** The line from a little before its first match, and where in that the matches are. */
export function excerpt({ text, ranges, offset = 0 }: protocol.Match): Required<vscode.TreeItemLabel> {
  const highlights = ranges.map(
    ([start, end]) => [columnOf(text, start - offset), columnOf(text, end - offset)] as const,
  );
  const first = highlights[0]?.[0] ?? 0;
  const indent = Math.min(first, text.length - text.trimStart().length);
  const from = Math.max(indent, columnOf(text, (ranges[0]?.[0] ?? 0) - offset - CONTEXT_BEFORE_MATCH));
  const lead = from > indent || offset ? "…" : "";
  const shift = lead.length - from;
  return { label: lead + text.slice(from), highlights: highlights.map(([start, end]) => [start + shift, end + shift]) };
}

export async function openHit({ uri, line, match }: Hit, options: vscode.TextDocumentShowOptions): Promise<void> {
  let selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  if (match?.ranges[0]) {
    const document = await vscode.workspace.openTextDocument(uri);
    const { text, lineNumber } = document.lineAt(Math.min(match.storedLine ?? match.line, document.lineCount) - 1);
    const [start, end] = match.ranges[0];
    selection = new vscode.Range(lineNumber, columnOf(text, start), lineNumber, columnOf(text, end));
  }
  await vscode.commands.executeCommand("vscode.open", uri, { ...options, selection });
}

/** From code points to UTF-16 units. */
function columnOf(text: string, codePoints: number): number {
  let column = 0;
  for (let left = codePoints; left > 0 && column < text.length; left--)
    column += text.codePointAt(column)! > 0xffff ? 2 : 1;
  return column;
}
