/** What a person is shown of an `explore` until it is expanded: what it found, without the lines. */

import { counted } from "../base/wording.ts";
import type { Edge, Explored } from "../link/protocol.ts";

/** Each row is a subject and its detail. */
export type Digest = [subject: string, detail: string][];

export function digestOf(reply: Explored): Digest {
  const { mode, results, parts = [], callers = [], callees = [], tests = [], pending } = reply;
  const rows: Digest =
    mode === "map"
      ? parts.map(({ path, files, lines }) => [path, `${counted(files, "file")}, ${counted(lines, "line")}`])
      : results.map(({ name, path, line }) => [name, `${path}:${line}`]);
  if (mode === "symbol") {
    rows.splice(1, 0, ["", [tally(callers, "call"), tally(callees, "callee"), tally(tests, "test")].join(", ")]);
  }
  if (pending && rows.length) rows.unshift(["", `Still indexing: ${counted(pending, "file")} to go`]);
  return rows;
}

function tally(edges: Edge[], noun: string): string {
  const unsure = edges.filter(({ certain }) => !certain).length;
  return counted(edges.length, noun) + (unsure ? ` (${unsure} unsure)` : "");
}
