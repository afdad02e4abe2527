/** Asking the person before a command or a tool crosses an approval boundary. */

import type { ExtensionAPI, ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { messageOf } from "../base/guarded.ts";
import { rowsOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import type { Session } from "../link/session.ts";

/** The boundaries that an action would cross, and the secret files that it names. */
interface Crossing {
  unconfirmed: string[];
  files: string[];
}

const YES = "Yes";
const YES_TO_ALL = "Yes, and to others of its kind until my next prompt";

/** The first choice is the one that Enter takes, so it is No. Undefined if the dialog was dismissed. */
export function askPerson(ctx: ExtensionContext, question: string, subject: string, choices: string[]) {
  const { signal } = ctx;
  const title = [question, "", ...rowsOf(subject).map((row) => ctx.ui.theme.fg("text", row))].join("\n");
  return ctx.ui.select(title, ["No", ...choices], { signal, blockedKind: "permission" });
}

/** `wasDeclined` tells whether the person has said no in this run. */
export function keepBoundaries(pi: ExtensionAPI, hub: Hub, isGated: () => boolean): { wasDeclined: boolean } {
  const run = { wasDeclined: false };
  const open = new Set<string>();
  pi.on("before_agent_start", () => {
    run.wasDeclined = false;
    open.clear();
  });

  async function objectionTo({ toolName: tool, input }: ToolCallEvent, session: Session, ctx: ExtensionContext) {
    const command = tool === "bash" ? String(input.command) : undefined;
    const action = command === undefined ? { tool, arguments: { ...input, content: undefined } } : { command };
    const { unconfirmed, files } = await session.ask<Crossing>("pillion/boundary", action);
    const boundary = unconfirmed.find((each) => !open.has(each)) ?? unconfirmed[0];
    if (!boundary) return undefined;
    let answer = open.has(boundary) ? "yes" : "unasked";
    if (answer === "unasked" && ctx.hasUI) {
      const question = `Allow this? It crosses the approval boundary "${boundary}".`;
      const choice = await askPerson(ctx, question, command ?? `${tool} ${files.join(", ")}`, [YES, YES_TO_ALL]);
      if (choice === YES_TO_ALL) open.add(boundary);
      answer = choice === YES || choice === YES_TO_ALL ? "yes" : "no";
      run.wasDeclined ||= answer === "no";
    }
    await session.change("pillion/approval", { boundary, answer, files, tool });
    if (answer === "yes") return undefined;
    const ending = isChildAgent() ? "Say so in your report" : "Do what is possible without it, and say what is left";
    const person = answer === "no" ? "has declined" : "has not agreed";
    return `This crosses the approval boundary "${boundary}", and the person ${person}. Try no other way. ${ending}.`;
  }

  pi.on("tool_call", async (event, ctx) => {
    if (!isGated() || !hub.running) return undefined;
    const reason = await objectionTo(event, hub.running.session, ctx).catch(
      (error) => `It is not known whether this crosses an approval boundary: ${messageOf(error)}`,
    );
    return reason ? { block: true, reason } : undefined;
  });
  return run;
}
