/** Calls for paths outside the workspace, which go to Pi's own tools. */

import { existsSync } from "node:fs";
import {
  createEditToolDefinition,
  createFindToolDefinition,
  createGrepToolDefinition,
  createWriteToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { absolute, isOutside } from "../base/paths.ts";
import type { Call, ToolResult } from "../hub/call.ts";
import { type Params, Refusal } from "../link/protocol.ts";
import { requireReadable } from "./confinement.ts";
import { isSeen, noteSeen, requireSeen } from "./unseen.ts";

/** Undefined if Pillion's refusal stands. */
export async function changeOutside(call: Call, refusal: Refusal): Promise<ToolResult | undefined> {
  const { id, name, params, signal, ctx, root } = call;
  if (refusal.data.reason !== "outside_workspace" || isChildAgent()) return undefined;
  if (name === "edit") {
    const advice = "A file outside the workspace is changed with `replace` (path, old, new) or `write`.";
    throw new Refusal(`${refusal.message} ${advice}`, refusal.data);
  }
  if (typeof params.path !== "string") return undefined;
  const path = absolute(params.path, ctx.cwd);
  // `.git` is refused for the same reason, but is not outside.
  if (!isOutside(path, root)) return undefined;
  if (name === "write") {
    if (!params.force) requireSeen(path);
    const input = { path, content: String(params.content) };
    const result = await createWriteToolDefinition(ctx.cwd).execute(id, input, signal, undefined, ctx);
    noteSeen(path);
    return result;
  }
  if (name !== "replace") return undefined;
  allowOnly(params, ["path", "old", "new"]);
  const edits = [{ oldText: String(params.old), newText: String(params.new) }];
  const wasSeen = isSeen(path);
  const result = await createEditToolDefinition(ctx.cwd).execute(id, { path, edits }, signal, undefined, ctx);
  if (wasSeen) noteSeen(path);
  return result;
}

/** Undefined unless the search names a path outside the workspace. */
export function searchOutside(call: Call): Promise<ToolResult> | undefined {
  const { id, name, params, signal, ctx, root } = call;
  if (!["find", "grep", "multi_grep"].includes(name)) return undefined;
  const given = (name === "find" ? params.query : params.constraints) ?? "";
  const words = Array.isArray(given) ? (given as string[]) : (String(given).match(/(?:\\.|\S)+/g) ?? []);
  const place = words.map((word) => placeOutside(word, ctx.cwd, root)).find(Boolean);
  if (!place) return undefined;
  requireReadable(place.path, ctx.cwd, call);
  const others = words.filter((word) => word !== place.word);
  const filters = [...place.globs, ...others];
  if (filters.length > 1 || /^(git:|[!~]|\.+$)|\//.test(others[0] ?? "")) {
    throw unsupported("Give one path there, and at most one name or glob.");
  }
  const [filter] = filters;
  const common = { path: place.path, limit: params.limit as number | undefined };
  if (name === "find") {
    allowOnly(params, ["query", "limit"]);
    const pattern = filter && GLOB.test(filter) ? filter : `*${filter ?? ""}*`;
    return createFindToolDefinition(ctx.cwd).execute(id, { ...common, pattern }, signal, undefined, ctx);
  }
  const input = { ...common, ...grepPattern(params), glob: filter, context: params.context as number | undefined };
  return createGrepToolDefinition(ctx.cwd).execute(id, input, signal, undefined, ctx);
}

const GLOB = /[*?[{]/;

function placeOutside(word: string, cwd: string, root: string) {
  if (!/^(\/|~(\/|$)|\.\.(\/|$))/.test(word)) return undefined;
  const parts = word.split("/");
  const firstGlob = parts.findIndex((part) => GLOB.test(part));
  const globs = firstGlob < 0 ? [] : [parts.splice(firstGlob).join("/")];
  const path = absolute(parts.join("/").replaceAll("\\ ", " "), cwd);
  if (!isOutside(path, root)) return undefined;
  if (existsSync(path)) return { word, path, globs };
  // Where there is no such folder, `/src/` means one in the workspace.
  if (word.startsWith("/")) return undefined;
  throw unsupported(`There is no ${path}. Give a folder, then a space and a name or glob.`);
}

function grepPattern(params: Params): { pattern: string; ignoreCase: boolean } {
  const { mode, output, ...others } = params;
  if (mode === "fuzzy" || mode === "ast" || (output ?? "lines") !== "lines") throw unsupported("It lists exact matches, by line.");
  allowOnly(others, ["pattern", "patterns", "constraints", "case", "word", "context", "limit"]);
  const given = (params.patterns ?? [params.pattern]) as string[];
  if (!given.length || given.includes("")) throw unsupported("Give a pattern that is not empty.");
  const regexes = mode === "regex" ? given : given.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = regexes.map((regex) => `(?:${regex})`).join("|");
  const hasCapital = /\p{Lu}/u.test(pattern.replace(/\\./g, ""));
  return {
    pattern: params.word ? `\\b(?:${pattern})\\b` : pattern,
    ignoreCase: params.case === "insensitive" || (params.case !== "sensitive" && !hasCapital),
  };
}

/** To drop an option that Pi's tool lacks would be to answer another question. */
function allowOnly(params: Params, names: string[]): void {
  const others = Object.keys(params).filter((name) => params[name] && !names.includes(name));
  if (others.length) throw unsupported(`Leave out \`${others.join("`, `")}\`, or use the shell.`);
}

function unsupported(advice: string): Refusal {
  return new Refusal(`Outside the workspace, Pi's own tool answers. ${advice}`, { reason: "outside_workspace" });
}
