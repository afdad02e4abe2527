/** Where gates are on: routing each prompt, stopping at approval boundaries, and holding a premature finish. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { guarded, messageOf, warn } from "../base/guarded.ts";
import { rowsOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import type { Result, Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

interface Routed extends Result {
  boundary: string | null;
  tools: string[];
}

interface Verdict extends Result {
  verdict: string;
  mayStop: boolean;
  unmet: { what: string; next: string }[];
  doubts: string[];
  changed: string[];
}

// The gate lets go by itself. This holds even if the server forgets how often it has said no.
const MAX_HOLDS = 12;

export function keepGates(pi: ExtensionAPI, hub: Hub): void {
  // Decided at each prompt, so that an agent cannot switch its gate off by changing the settings.
  let isGated = false;
  let isAskedFor = false;
  let holds = 0;

  /** The work may have outgrown its protocol, and every call that a verdict names must be possible. */
  async function offerFor(session: Session, verdict: string): Promise<void> {
    const { tools } = await session.ask<Routed>("pillion/route");
    const named = verdict.match(/\b[a-z_]+(?= \{")/g) ?? [];
    hub.offer("gates", [...tools, ...named, "structural_gate"]);
  }

  hub.addSection("pillion_protocol", async ({ session }, event, ctx) => {
    holds = 0;
    isGated = isAskedFor || (await session.ask<Status>("pillion/status", { housekeeping: true })).gates;
    if (ctx.hasUI) ctx.ui.setStatus("pillion-verdict", undefined);
    // A child answers to its parent, who is shown its receipts.
    if (!isGated || isChildAgent()) return void hub.offer("gates", isGated ? ["check"] : []);
    // A run that another extension starts goes on with the task.
    const routed = await session.ask<Routed>("pillion/route", { prompt: "prompt" in event ? event.prompt : "continue" });
    hub.offer("gates", routed.tools);
    return routed.text;
  });

  hub.adapters.set("structural_gate", {
    async run({ params }, send) {
      const result = await send(params);
      const [block] = result.content;
      if (isGated && hub.running && block?.type === "text") await offerFor(hub.running.session, block.text);
      return result;
    },
  });

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if (toolName !== "bash" || !isGated || !hub.running) return undefined;
    const reason = await objectionTo(String(input.command), hub.running.session, ctx).catch(
      (error) => `It is not known whether this command crosses an approval boundary: ${messageOf(error)}`,
    );
    if (!reason) return undefined;
    if (!isChildAgent()) await offerFor(hub.running.session, "").catch(() => {});
    return { block: true, reason };
  });

  pi.on(
    "agent_before_settle",
    guarded(async ({ outcome, continue: goesOn, entries }, ctx) => {
      if (!isGated || isChildAgent() || !hub.running || outcome !== "completed" || goesOn) return undefined;
      const { session } = hub.running;
      const verdict = await session.ask<Verdict>("pillion/structuralGate", { reuse: true }, ctx.signal);
      if (verdict.mayStop || ++holds > MAX_HOLDS) return void show(verdict, ctx);
      await offerFor(session, verdict.text);
      const repair = { type: "custom_message", customType: "pillion-gate", content: verdict.text, display: true } as const;
      return { continue: true, entries: [...entries, repair] };
    }),
  );

  hub.addCommand("ulw", {
    description: "Work on a long task with a harness, or with no words show where it stands",
    async run(objective, { session }, ctx) {
      if (!objective) return (await session.ask<Result>("pillion/ulwHarness")).text;
      if (!ctx.isIdle()) throw new Error("The agent is at work. Wait for it, or press Escape.");
      isAskedFor = true;
      return void pi.sendUserMessage(`ulw: ${objective}`);
    },
  });
}

async function objectionTo(command: string, session: Session, ctx: ExtensionContext): Promise<string | undefined> {
  const { boundary, confirmed } = await session.ask<{ boundary: string | null; confirmed: boolean }>(
    "pillion/boundary",
    { command },
  );
  if (!boundary || confirmed) return undefined;
  if (ctx.hasUI && (await ctx.ui.confirm(`Cross the approval boundary "${boundary}"?`, rowsOf(command).join("\n")))) {
    const task = await session.ask<Routed>("pillion/route");
    if (task.boundary === boundary) await session.ask("pillion/route", { confirmed: true });
    return undefined;
  }
  const ending = isChildAgent() ? "Say so in your report" : 'Call structural_gate {"outcome": "blocked", "reason": ...}';
  return `This crosses the approval boundary "${boundary}", and the person has not agreed. Try no other way. ${ending}.`;
}

function show({ verdict, unmet, doubts, changed }: Verdict, ctx: ExtensionContext): void {
  if (verdict === "unverified" && !changed.length) return;
  const colour = verdict === "passed" ? "success" : "warning";
  if (ctx.hasUI) ctx.ui.setStatus("pillion-verdict", ctx.ui.theme.fg(colour, `verdict: ${verdict}`));
  const rows = [...unmet.map(({ what }) => what), ...doubts].map((row) => `- ${row}`);
  if (verdict !== "passed") warn(ctx, [`Pillion's verdict on this work: ${verdict}.`, ...rows].join("\n"));
}
