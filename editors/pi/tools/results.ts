/** Pillion's replies as Pi's tool results, which are also what a saved session keeps of them. */

import { join, relative } from "node:path";
import type { Call, ToolResult } from "../hub/call.ts";
import type { Explored, Refusal, Result, Shown } from "../link/protocol.ts";
import { numberedDiff } from "./diff.ts";
import { type Digest, digestOf } from "./explored.ts";

/** What a saved session keeps of a reply beside its text, under `details.pillion`. */
export interface ReplyRecord {
  shown?: Shown[];
  /** The files of a commit. */
  changed?: { path: string; movedFrom?: string }[];
  lineCount?: number;
  unsaved?: boolean;
  digest?: Digest;
}

export function fromResult(result: Result, { name, params, ctx, root }: Call): ToolResult {
  const { text, shown, lineCount, unsaved } = result;
  const files = result.files?.map(({ path, movedFrom }) => ({ path, movedFrom: movedFrom ?? undefined }));
  const pillion: ReplyRecord = { shown, changed: result.commit ? files : undefined, lineCount, unsaved };
  if (name === "explore") pillion.digest = digestOf(result as Explored);
  const spell = (path: string) => relative(ctx.cwd, join(root, path));
  // Under the key and in the form that Pi's own edit uses.
  const diff = result.diff ? numberedDiff(result.diff, spell, "path" in params || "input" in params) : undefined;
  return { content: [{ type: "text", text }], details: { pillion, diff } };
}

export function fromRefusal(refusal: Refusal): ToolResult {
  return { ...failure(refusal.text), details: { pillion: { shown: refusal.data.shown } satisfies ReplyRecord } };
}

export function failure(text: string): ToolResult {
  return { content: [{ type: "text", text }], details: undefined, isError: true };
}

export function recordOf(details: unknown): ReplyRecord | undefined {
  return (details as { pillion?: ReplyRecord } | null | undefined)?.pillion;
}
