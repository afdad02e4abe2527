/** Answer guards: in a mode that the person chose, one hidden request to rewrite an answer that lacks something. */

import type { AgentBeforeSettleEvent, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { guarded, tell } from "../base/guarded.ts";
import { textOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import type { Result } from "../link/protocol.ts";

/** After the gate, so that the answer is held to the receipts that the gate has just made. */
export function guardAnswers(pi: ExtensionAPI, hub: Hub): void {
  let prompt = "";
  /** The answer that was sent back, and the one that followed it. */
  let first: string | undefined;
  let second = "";

  pi.on("before_agent_start", (event) => {
    // A reload in mid-run makes this module anew.
    hub.decided.prompt = prompt = "prompt" in event ? event.prompt : String(hub.resumed?.prompt ?? prompt);
    [first, second] = [undefined, ""];
    hub.offer("answers", []);
  });
  pi.on(
    "agent_before_settle",
    guarded(async (event, ctx) => {
      if (!hub.running || event.outcome !== "completed" || event.continue || hub.isPausing) return undefined;
      const text = answerIn(event);
      if (first !== undefined) return void (second = text);
      const guard = await hub.running.session
        .peek<Result & { lacks: string[]; tools: string[] }>("pillion/answer", { text, prompt })
        // With no server the answer goes through, and the footer says why.
        .catch(() => undefined);
      if (!guard?.lacks.length || ctx.signal?.aborted) return undefined;
      first = text;
      hub.offer("answers", guard.tools);
      const request = { type: "custom_message", customType: "pillion-answer", content: guard.text, display: false } as const;
      return { continue: true, entries: [...event.entries, request] };
    }),
  );
  // On a screen both answers stand. `pi --print` gives only the last, which may have failed or be a mere addition.
  pi.on(
    "agent_settled",
    guarded((_, ctx) => {
      if (first && !ctx.hasUI && 2 * second.length < first.length) tell(ctx, `The answer before its rewrite:\n${first}`);
    }),
  );
}

function answerIn({ context }: AgentBeforeSettleEvent): string {
  const message = context.contextMessages.findLast((each) => each.role === "assistant");
  return message ? textOf(message) : "";
}
