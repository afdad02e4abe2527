/** Which copy of the extension this is. */

import { existsSync, readFileSync, realpathSync } from "node:fs";

/** What `pillion setup pi` left in the extension's folder. A checkout has nothing there. */
export function installation(): { command: string; version?: string } {
  const record = new URL("../installed.json", import.meta.url);
  return { command: "pillion", ...(existsSync(record) ? JSON.parse(readFileSync(record, "utf8")) : {}) };
}

/** A job's Pi is given the server's own copy of this extension, and may find an installed one too. */
export function isSpareCopy(): boolean {
  const given = process.env.PILLION_JOB_EXTENSION;
  if (!given || !process.argv.includes(given) || !existsSync(given)) return false;
  return realpathSync(given) !== realpathSync(new URL("..", import.meta.url));
}
