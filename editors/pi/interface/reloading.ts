/** `/reload-runtime`, the tool with which the model asks for it, and `/update`. */

import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { isChildAgent } from "../base/depth.ts";
import { guarded, tell } from "../base/guarded.ts";
import { type Hub, requireIdle } from "../hub/hub.ts";
import { installation } from "../hub/installation.ts";
import { compare, describe, refresh } from "./update.ts";

/** The extension as it is loaded now. */
interface Loaded {
  pi: ExtensionAPI;
  hub: Hub;
  ctx: ExtensionContext;
}

const TOOL = "reload_runtime";
const DESCRIPTION =
  "Reload Pi's extensions, skills, prompt templates and context files, after you have changed them. " +
  "Call it alone. You go on after the reload.";
const RELOADED = "Pi has reloaded. Go on with the task.";
// By the ids of sessions. A reload evaluates every module again, and revokes `pi` and `ctx`.
const LOADED: Map<string, Loaded> = ((globalThis as Record<symbol, any>)[Symbol.for("pillion.loaded")] ??= new Map());

export function addReloading(pi: ExtensionAPI, hub: Hub): void {
  const atLoad = installation();
  let isAskedFor = false;

  pi.on(
    "session_start",
    guarded((_, ctx) => {
      LOADED.set(ctx.sessionManager.getSessionId(), { pi, hub, ctx });
      // With no interface, Pi exits when the run ends.
      if (ctx.hasUI && !isChildAgent()) addTool();
    }),
  );
  pi.on("session_shutdown", (_, ctx) => void LOADED.delete(ctx.sessionManager.getSessionId()));
  // If the model called other tools beside it, the run goes on, and the reload waits for its end.
  pi.on("turn_start", () => void (hub.isPausing = false));
  pi.on("agent_settled", ({ aborted }) => {
    hub.resumed = undefined;
    if (aborted) hub.isPausing = false;
    else if (isAskedFor) pi.sendUserMessage("/reload-runtime", { expandPromptTemplates: true });
    isAskedFor = false;
  });
  pi.registerToolRenderer((name, next) => (name === TOOL ? { renderResult: () => new Text("", 0, 0) } : next()));

  function addTool(): void {
    pi.registerTool({
      name: TOOL,
      label: TOOL,
      description: DESCRIPTION,
      parameters: { type: "object", properties: {} },
      // A reload runs what the model has written, which only a model with a shell could do anyway.
      defaultActive: pi.getActiveTools().includes("bash"),
      exposure: "model-only",
      async execute() {
        isAskedFor = hub.isPausing = true;
        return {
          content: [{ type: "text", text: "Pi reloads when this run ends." }],
          details: undefined,
          terminate: true,
        };
      },
    });
  }

  hub.addOwnCommand("reload-runtime", {
    description: "Reload extensions, skills and templates",
    forms: {
      async ""(_, ctx) {
        const goesOn = hub.isPausing;
        requireIdle(ctx);
        const next = await reload(ctx);
        if (!goesOn || !next) return;
        next.hub.resumed = hub.decided;
        next.pi.sendMessage(
          { customType: "pillion-reloaded", content: RELOADED, display: false },
          { triggerTurn: true },
        );
      },
    },
  });
  hub.addOwnCommand("update", {
    description: "Refresh Pillion's extension, and reload",
    forms: {
      async ""(_, ctx) {
        requireIdle(ctx);
        const outcome = await refresh(await compare(atLoad));
        const next = await reload(ctx);
        if (next) tell(next.ctx, outcome);
      },
      status: async () => describe(await compare(atLoad), hub.running?.status.version),
    },
  });
}

/** Gives the extension that takes over, unless it has failed to load. */
async function reload(ctx: ExtensionCommandContext): Promise<Loaded | undefined> {
  const id = ctx.sessionManager.getSessionId();
  const before = LOADED.get(id);
  await ctx.reload();
  return LOADED.get(id) === before ? undefined : LOADED.get(id);
}
