/** Outside the workspace no history keeps what a write erases, so only text that the model has seen is erased. */

import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { real } from "../base/paths.ts";
import { Refusal } from "../link/protocol.ts";

/** By real path, a hash of the bytes that the model last read whole or wrote. */
const seen = new Map<string, string | undefined>();

export function noteSeen(path: string): void {
  seen.set(real(path), hashOf(path));
}

export function isSeen(path: string): boolean {
  const hash = hashOf(path);
  return hash === undefined || hash === seen.get(real(path));
}

export function requireSeen(path: string): void {
  if (isSeen(path)) return;
  const advice = "Read all of it first, change a part with `replace`, or pass `force`.";
  throw new Refusal(`${path} has text that you have not seen, and no undo reaches it. ${advice}`, { reason: "unseen" });
}

/** Undefined where there is nothing to lose. */
function hashOf(path: string): string | undefined {
  const status = statSync(path, { throwIfNoEntry: false });
  return status?.isFile() && status.size ? createHash("sha256").update(readFileSync(path)).digest("hex") : undefined;
}
