/** `/btw`: a side thread, which a read-only child answers while the agent goes on working. */

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { truncateToWidth } from "@earendil-works/pi-tui";
import { guarded, messageOf, tell, warn } from "../base/guarded.ts";
import { counted, oneLine, rowsOf } from "../base/wording.ts";
import type { Form, Hub } from "../hub/hub.ts";
import { follow, parentOf } from "../workflow/jobs.ts";
import { drawn, ENTRY, type Exchange, quoted, TEXTS, threadOf, transcript } from "./thread.ts";

type Step = (signal: AbortSignal) => Promise<void>;

const WIDGET = "pillion-btw";
const MAX_LABEL = 72;
// A server that does not answer must not keep Pi from ending.
const MAX_STOP_MS = 10_000;
const SUBCOMMAND = /^:?(new|clear|tangent|inject|summarize)$/i;
const EMPTY = "The side thread is empty. /btw QUESTION starts it.";

export function addSideThread(pi: ExtensionAPI, hub: Hub): void {
  // Steps run in turn, so that a follow-up sees the answer before it.
  let last = Promise.resolve();
  let stopper = new AbortController();
  const labels: string[] = [];
  let status = "";

  function draw({ hasUI, ui }: ExtensionContext): void {
    if (!hasUI) return;
    const [label, ...waiting] = labels.map((each) => `${ui.theme.fg("accent", "btw")} ${each}`);
    const progress = ui.theme.fg("dim", `${status || "starting"} · /btw:clear cancels`);
    ui.setWidget(WIDGET, label ? [label, progress, ...waiting] : undefined);
  }

  /** Pi takes no prompt while a command runs, so this waits only where Pi would otherwise exit. */
  async function queue(label: string, ctx: ExtensionContext, step: Step): Promise<void> {
    const { signal } = stopper;
    const run = guarded(async () => {
      await step(signal).catch((error) => signal.aborted || warn(ctx, `/btw: ${messageOf(error)}`));
      labels.shift();
      status = "";
      draw(ctx);
    });
    labels.push(truncateToWidth(oneLine(label), MAX_LABEL, "…"));
    draw(ctx);
    last = last.then(() => run(null, ctx));
    if (!ctx.hasUI) await last;
  }

  function stop(why: string): Promise<void> {
    stopper.abort(new Error(why));
    stopper = new AbortController();
    return last;
  }

  async function childsAnswer(
    task: string,
    fork: boolean,
    ctx: ExtensionContext,
    signal: AbortSignal,
  ): Promise<string> {
    signal.throwIfAborted();
    const show = (text: string) => ((status = rowsOf(text)[0]!), draw(ctx));
    const folder = await mkdtemp(join(tmpdir(), "pillion-btw-"));
    try {
      // Not the session's file: there may be none, and its last entry may be on another branch.
      const history = join(folder, "history.jsonl");
      const entries = [ctx.sessionManager.getHeader(), ...ctx.sessionManager.getBranch()];
      if (fork)
        await writeFile(
          history,
          entries.map((entry) => `${JSON.stringify(entry)}\n`),
        );
      const order = { task, fork, parent: { ...parentOf(pi, ctx), history } };
      const { job, report } = await follow(pi, hub.running!.session, "pillion/subagent", order, show, signal);
      signal.throwIfAborted();
      if (job.state !== "done" || !report?.trim()) throw new Error(`No answer came: ${job.cause ?? "it was empty"}`);
      return report;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  function ask(question: string, isTangent: boolean, ctx: ExtensionContext): Promise<void> {
    return queue(question, ctx, async (signal) => {
      // The other answers were given in sight of the main conversation.
      const earlier = threadOf(ctx).filter((each) => each.isTangent || !isTangent);
      const recap = earlier.length ? [TEXTS.earlier, quoted(transcript(earlier))] : [];
      const task = [`Side question: ${question}`, isTangent ? TEXTS.tangent : TEXTS.aside, ...recap].join("\n\n");
      const outcome = await childsAnswer(task, !isTangent, ctx, signal).then(
        (answer) => ({ answer, problem: undefined }),
        (error) => ({ answer: undefined, problem: messageOf(error) }),
      );
      pi.appendEntry<Exchange>(ENTRY.exchange, { question, isTangent, ...outcome });
      if (ctx.mode !== "tui") tell(ctx, outcome.answer ?? outcome.problem, outcome.answer ? "info" : "warning");
    });
  }

  function handOver(kind: "thread" | "summary"): Form {
    return ({ INSTRUCTIONS }, _, ctx) =>
      queue(`Handing over the ${kind}`, ctx, async (signal) => {
        signal.throwIfAborted();
        const whole = transcript(threadOf(ctx));
        if (!whole) return tell(ctx, EMPTY);
        const text =
          kind === "thread" ? whole : await childsAnswer(`${TEXTS.summarize}\n\n${quoted(whole)}`, false, ctx, signal);
        pi.sendUserMessage([TEXTS[kind], quoted(text), INSTRUCTIONS].filter(Boolean).join("\n\n"), {
          deliverAs: "followUp",
        });
        pi.appendEntry(ENTRY.end);
      });
  }

  async function forget(ctx: ExtensionContext): Promise<string | undefined> {
    const wasAsking = labels.length > 0;
    await stop("Cancelled.");
    const { length } = threadOf(ctx);
    if (!length) return wasAsking ? undefined : EMPTY;
    pi.appendEntry(ENTRY.end);
    return `Forgot the side thread of ${counted(length, "question")}.`;
  }

  pi.registerEntryRenderer<Exchange>(ENTRY.exchange, ({ data }, _, theme) => data && drawn([data], theme));
  pi.registerEntryRenderer<Exchange[]>(ENTRY.shownAgain, ({ data }, _, theme) => data && drawn(data, theme));
  pi.on("session_shutdown", async ({ reason }) => {
    const stopped = stop(`Cancelled, as ${reason === "reload" ? "Pi reloaded" : "the session ended"}.`);
    await Promise.race([stopped, setTimeout(MAX_STOP_MS, undefined, { ref: false })]);
  });

  hub.addCommand("btw", {
    description: "Ask a side question, or show the thread",
    forms: {
      async ""(_values, _running, ctx) {
        const thread = threadOf(ctx);
        if (!thread.length) return labels.length ? "The first answer has not come yet." : EMPTY;
        return ctx.mode === "tui" ? pi.appendEntry(ENTRY.shownAgain, thread) : transcript(thread);
      },
      async "QUESTION..."({ QUESTION = "" }, _, ctx) {
        const meant = SUBCOMMAND.exec(QUESTION)?.[1]?.toLowerCase();
        return meant ? hub.commands.get(`btw:${meant}`)?.usage(`btw:${meant}`) : ask(QUESTION, false, ctx);
      },
    },
  });
  hub.addCommand("btw:new", {
    description: "Start a fresh side thread",
    forms: {
      async "[QUESTION...]"({ QUESTION }, _, ctx) {
        await forget(ctx);
        return QUESTION ? ask(QUESTION, false, ctx) : "The next /btw starts a fresh thread.";
      },
    },
  });
  hub.addCommand("btw:clear", {
    description: "Cancel and forget the side thread",
    forms: { "": (_values, _running, ctx) => forget(ctx) },
  });
  hub.addCommand("btw:tangent", {
    description: "Ask without the main conversation",
    forms: { "QUESTION...": ({ QUESTION = "" }, _, ctx) => ask(QUESTION, true, ctx) },
  });
  hub.addCommand("btw:inject", {
    description: "Hand the side thread to the agent",
    forms: { "[INSTRUCTIONS...]": handOver("thread") },
  });
  hub.addCommand("btw:summarize", {
    description: "Hand the thread's summary to the agent",
    forms: { "[INSTRUCTIONS...]": handOver("summary") },
  });
}
