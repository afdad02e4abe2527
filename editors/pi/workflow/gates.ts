/** Where gates are on: routing each prompt, and holding a premature finish. */

import type { ExtensionAPI, ExtensionContext, MessageRenderer } from "@earendil-works/pi-coding-agent";
import { Box, Text } from "@earendil-works/pi-tui";
import { isChildAgent } from "../base/depth.ts";
import { guarded, warn } from "../base/guarded.ts";
import { rowsOf } from "../base/wording.ts";
import { type Hub, requireIdle } from "../hub/hub.ts";
import type { Result, Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";
import { keepBoundaries } from "./boundaries.ts";
import { TrustQuestion } from "./trust.ts";

/** The result of `route`. */
interface Routed extends Result {
  kind: string;
  tools: string[];
  untrusted: string[];
}

/** The result of `structural_gate`. */
interface Verdict extends Result {
  verdict: string;
  mayStop: boolean;
  idle?: boolean;
  earlier?: string;
  unmet: { what: string; next: string }[];
  doubts: string[];
  changed: string[];
  reason?: string;
  output?: string;
  work?: { group: string; branch: string; landed: boolean }[];
}

/** What the person is shown of a message that sends the agent back. */
type Repair = Pick<Verdict, "unmet" | "output">;

// In the session, so that the gates which `/ulw` has turned on outlive a reload.
const ASKED_FOR = "pillion-gates-on";
const REPAIR = "pillion-gate";
// The gate lets go by itself. This holds even if the server forgets how often it has said no.
const MAX_HOLDS = 12;
const OUTPUT_ROWS = 8;

export function keepGates(pi: ExtensionAPI, hub: Hub): void {
  // Decided at each prompt, so that an agent cannot switch its gate off by changing the settings.
  let isGated = false;
  let holds = 0;
  let offered: string[] = [];
  /** The verdict that has let this run end. */
  let latest: Verdict | undefined;
  const trust = new TrustQuestion(pi, hub);
  const isRouted = () => isGated && !isChildAgent();

  /** Within a run nothing is taken off the offer. Every call that a reply names must be possible. */
  function offer(tools: string[], reply = ""): void {
    offered = [...offered, ...tools, ...(reply.match(/\b[a-z_]+(?= \{")/g) ?? [])];
    hub.offer("gates", offered);
  }

  async function offerFor(session: Session, verdict: string): Promise<void> {
    offer([...(await session.ask<Routed>("pillion/route")).tools, "check", "structural_gate"], verdict);
  }

  hub.addSection("pillion_protocol", async ({ session }, event, ctx) => {
    [holds, offered, latest] = [0, [], undefined];
    const isAskedFor = ctx.sessionManager.getBranch().some((each) => each.type === "custom" && each.customType === ASKED_FOR);
    isGated = isAskedFor || Boolean(hub.resumed?.isGated);
    hub.decided.isGated = isGated ||= (await session.ask<Status>("pillion/status", { housekeeping: true })).gates;
    drawVerdict(undefined, ctx);
    // A child answers to its parent, who is shown its receipts.
    if (!isRouted()) return void offer(isGated ? ["check"] : []);
    // A run that another extension starts goes on with the task.
    const prompt = "prompt" in event ? event.prompt : "continue";
    // After a reload it is still the same turn, which answers for what it did before.
    const routed = await session.ask<Routed>("pillion/route", hub.resumed ? {} : { prompt });
    offer(routed.tools);
    await trust.consider(routed.untrusted, routed.kind !== "none", ctx);
    return routed.text;
  });

  pi.on(
    "input",
    guarded(async ({ text: prompt, streamingBehavior }) => {
      if (!streamingBehavior || !isRouted() || !hub.running) return undefined;
      const { tools, text } = await hub.running.session.ask<Routed>("pillion/route", { prompt, steering: true });
      const isNews = tools.some((name) => !offered.includes(name));
      offer(tools);
      // The system prompt is fixed for the run.
      if (isNews) pi.sendMessage({ customType: "pillion-protocol", content: text, display: false }, { triggerTurn: false });
      return undefined;
    }),
  );

  for (const name of ["structural_gate", "protocol"]) {
    hub.adapters.set(name, {
      async run({ params }, send) {
        const result = await send(params);
        const [block] = result.content;
        if (isRouted() && hub.running && block?.type === "text") await offerFor(hub.running.session, block.text);
        return result;
      },
    });
  }

  const boundaries = keepBoundaries(pi, hub, () => isGated);

  pi.on(
    "agent_before_settle",
    guarded(async ({ outcome, continue: goesOn, entries }, ctx) => {
      if (!isRouted() || !hub.running || outcome !== "completed" || goesOn || hub.isPausing) return undefined;
      const { session } = hub.running;
      const verdict = await session.ask<Verdict>("pillion/structuralGate", { reuse: true }, ctx.signal);
      latest = verdict;
      if (verdict.mayStop || ++holds > MAX_HOLDS) return undefined;
      await offerFor(session, verdict.text);
      latest = undefined;
      const details: Repair = { unmet: verdict.unmet, output: verdict.output };
      const repair = { type: "custom_message", customType: REPAIR, content: verdict.text, display: true, details } as const;
      return { continue: true, entries: [...entries, repair] };
    }),
  );
  pi.on(
    "agent_settled",
    guarded((_, ctx) => {
      if (!latest) return;
      if (latest.idle) return drawVerdict(latest.earlier, ctx);
      drawVerdict(latest.verdict, ctx);
      for (const { group, branch } of latest.work?.filter(({ landed }) => !landed) ?? []) {
        hub.show(ctx, `The work is on ${branch}, and not yet on your branch. /lanes land ${group} lands it.`);
      }
      report(latest, boundaries.wasDeclined, ctx);
    }),
  );
  pi.registerMessageRenderer(REPAIR, drawRepair);

  async function status(session: Session): Promise<string> {
    const { started, text } = await session.ask<Result & { started: boolean }>("pillion/ulwHarness", { housekeeping: true });
    return started ? text : "No long task has been started. /ulw start OBJECTIVE begins one.";
  }

  async function start(objective: string | undefined, ctx: ExtensionContext): Promise<void> {
    requireIdle(ctx);
    pi.appendEntry(ASKED_FOR);
    pi.sendUserMessage(`ulw: ${objective}`);
  }

  hub.addCommand("ulw", {
    description: "Start a long task with a harness, or show where it stands",
    // One word, such as "stop", was meant as a command.
    choices: { SENTENCE: /[^a-z-]/i },
    forms: {
      "": (_, { session }) => status(session),
      status: (_, { session }) => status(session),
      "start OBJECTIVE...": ({ OBJECTIVE }, _, ctx) => start(OBJECTIVE, ctx),
      "SENTENCE...": ({ SENTENCE }, _, ctx) => start(SENTENCE, ctx),
    },
  });
}

function drawVerdict(verdict: string | undefined, { hasUI, ui }: ExtensionContext): void {
  if (!hasUI) return;
  const colour = verdict === "passed" ? "success" : "warning";
  const text = verdict && ui.theme.fg("dim", "· ") + ui.theme.fg(colour, `verdict: ${verdict}`);
  ui.setStatus("pillion-verdict", text);
}

/** A person who has just said no need not be told that the agent has stopped. */
function report(latest: Verdict, wasDeclined: boolean, ctx: ExtensionContext): void {
  const { verdict, reason, unmet, doubts, changed } = latest;
  const rows = [...unmet.map(({ what }) => what), ...doubts].map((row) => `- ${row}`);
  if (verdict === "passed" || (verdict === "unverified" && !changed.length)) return;
  if (verdict === "blocked" && wasDeclined && !rows.length) return;
  warn(ctx, [`Pillion's verdict on this work: ${verdict}${reason ? ` (${reason})` : ""}.`, ...rows].join("\n"));
}

/** As plain text: a check's output is no Markdown, and the calls that the model is told to make are not for a person. */
const drawRepair: MessageRenderer<Repair> = ({ content, details }, { expanded, outputPad, keyHint }, theme) => {
  const rows = rowsOf(details && !expanded ? details.unmet.map(({ what }) => `- ${what}`).join("\n") : String(content));
  if (details?.output && !expanded) {
    const output = rowsOf(details.output).map((row) => theme.fg("muted", row));
    const hint = output.length > OUTPUT_ROWS ? [`${theme.fg("muted", "…")} ${keyHint("app.tools.expand", "to expand")}`] : [];
    rows.push("", ...hint, ...output.slice(-OUTPUT_ROWS));
  }
  const box = new Box(outputPad, 1, (text) => theme.bg("customMessageBg", text));
  box.addChild(new Text([theme.fg("warning", theme.bold("The gate sent the agent back")), ...rows].join("\n"), 0, 0));
  return box;
};
