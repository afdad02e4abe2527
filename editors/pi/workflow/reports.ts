/** Telling Pillion's log what happens in Pi. No turn waits for a report, and none fails for one. */

import { setTimeout } from "node:timers/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { guarded } from "../base/guarded.ts";
import { textOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import type { Params } from "../link/protocol.ts";

const LAST_REPORT_MS = 1000;
const MAX_ERROR = 2000;

export function reportEvents(pi: ExtensionAPI, hub: Hub): void {
  const paths = new Map<string, string>();

  hub.onStart((_, ctx) => void report(hub, "session_start", { path: ctx.sessionManager.getSessionFile() }));
  pi.on("turn_start", () => void report(hub, "turn_start"));
  pi.on("turn_end", () => void report(hub, "turn_end"));
  // Pi's own `agent_end` also comes before a retry, and before a finish is held. A pause for a reload is no end.
  pi.on("agent_settled", ({ aborted }) => void ((aborted || !hub.isPausing) && report(hub, "agent_end")));
  pi.on("tool_execution_start", ({ toolCallId, args }) => {
    if (typeof args?.path === "string") paths.set(toolCallId, args.path);
  });
  pi.on(
    "tool_execution_end",
    guarded(({ toolCallId, toolName: tool, result, isError, durationMs }) => {
      const path = paths.get(toolCallId);
      paths.delete(toolCallId);
      // The server logs the calls that reach it. One that Pi blocked or found invalid has no duration.
      if (hub.ourTools.includes(tool) && durationMs !== undefined) return;
      void report(hub, "tool_result", {
        tool,
        path,
        success: !isError,
        exitCode: tool === "bash" ? result.structuredContent?.exit_code : undefined,
        durationMs: durationMs && Math.round(durationMs),
        // A command says what went wrong at the end of its output.
        error: isError ? textOf(result).slice(-MAX_ERROR) : undefined,
      });
    }),
  );
}

/** Closing the connection would drop a report that has not been answered. */
export async function reportEnd(hub: Hub): Promise<void> {
  if (hub.isPausing) return;
  await Promise.race([report(hub, "session_end"), setTimeout(LAST_REPORT_MS, undefined, { ref: false })]);
}

async function report(hub: Hub, name: string, fields: Params = {}): Promise<void> {
  await hub.running?.session.peek("pillion/event", { name, ...fields }).catch(() => {});
}
