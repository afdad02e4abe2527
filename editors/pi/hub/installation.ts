/** Which copy of the extension this is. */

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export const OWN_FOLDER = realpathSync(new URL("..", import.meta.url));
const ROLL_CALL = "pillion:is-loaded";

/** The package's version, and the command that `pillion setup pi` recorded, if that made this copy. */
export function installation(folder = OWN_FOLDER): { command: string; version: string } {
  const read = (name: string) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const record = existsSync(join(folder, "installed.json")) ? read("installed.json") : {};
  return { command: "pillion", version: read("package.json").version, ...record };
}

/** Only the first copy that Pi loads runs: that of `--extension`, else that of `pillion setup pi`, else a package. */
export function isSpareCopy({ events }: ExtensionAPI): boolean {
  const call = { isAnswered: false };
  events.emit(ROLL_CALL, call);
  events.on(ROLL_CALL, (later) => void ((later as typeof call).isAnswered = true));
  return call.isAnswered;
}
