/** Child agents: the tools that start them, their live status, and `/btw`. */

import { existsSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { piSetting } from "../base/settings.ts";
import { counted, rowsOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import { type Params, Refusal, type Result } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";
import { fromResult } from "../tools/results.ts";

interface JobResult extends Result {
  job: {
    id: string;
    state: string;
    model: string | null;
    activity: string | null;
    seconds: number;
    cost: number;
    inputTokens: number;
    outputTokens: number;
    toolCalls: number;
  };
  report?: string;
}

type Tiers = Record<string, string | { provider?: string; model?: string } | undefined>;

const POLLING_SECONDS = 0.25;
const METHODS = { rlm_query: "pillion/rlmQuery", subagent: "pillion/subagent" };
const GUIDANCE = `\
Your context is finite, so size work up before you read it: count files and matches, and look at outlines.
Search first, and do what is small yourself. Delegate a part that is large and stands alone, with a prompt that holds \
all the child needs and says what to report. Calls made in one turn run side by side.
Then combine the reports. They are claims; the bracketed rows after them are measured. \
A child's changes reach you only through \`jobs\` absorb.`;

export function addDelegation(pi: ExtensionAPI, hub: Hub): void {
  function parentOf({ model, sessionManager }: ExtensionContext) {
    const history = sessionManager.getSessionFile();
    return { provider: model?.provider, model: model?.id, thinking: pi.getThinkingLevel(), history };
  }

  /** The job is started apart from the wait, so that it outlives a daemon and ends with this Pi. */
  async function follow(
    method: string,
    params: Params,
    ctx: ExtensionContext,
    show: (status: string) => void,
    signal?: AbortSignal,
  ): Promise<JobResult> {
    const { session } = hub.running!;
    const waiter = params.async ? undefined : process.pid;
    let result = await session.change<JobResult>(method, { ...params, parent: parentOf(ctx), async: true, waiter });
    if (params.async) return result;
    const notes = result.text.split("\n").filter((row) => row.startsWith("[Note"));
    while (result.job.state === "running") {
      show(statusOf(result));
      result = await next(session, result.job.id, signal);
    }
    book(pi, result);
    return { ...result, text: [result.text, ...notes].join("\n") };
  }

  for (const [name, method] of Object.entries(METHODS)) {
    hub.adapters.set(name, {
      schema(schema, ctx) {
        const { tier, ...others } = schema.properties;
        return tier && !hasAdvisor(ctx) ? { ...schema, properties: others } : schema;
      },
      async run(call) {
        const { params, ctx, update, signal } = call;
        const model = name === "subagent" ? modelFor(String(params.tier ?? "peer"), ctx) : undefined;
        const result = await follow(method, { ...params, model }, ctx, update, signal);
        return { ...fromResult({ text: result.text }, call), isError: !["done", "running"].includes(result.job.state) };
      },
    });
  }
  hub.adapters.set("agent_orchestrator", {
    run: ({ params, ctx }, send) => send(params.action === "dispatch" ? { ...params, parent: parentOf(ctx) } : params),
  });

  hub.addSection("pillion_delegation", async () => {
    const context = process.env.CONTEXT && `Your task came with text, in the file ${process.env.CONTEXT} ($CONTEXT).`;
    const mayDelegate = hub.ourTools.includes("rlm_query") && pi.getActiveTools().includes("rlm_query");
    return [process.env.PILLION_JOB && context, mayDelegate && GUIDANCE].filter(Boolean).join("\n");
  });

  hub.addCommand("btw", {
    description: "Ask a read-only fork of this conversation, which keeps the answer to itself",
    async run(question, _, ctx) {
      if (!question) throw new Error("Say what to ask: /btw QUESTION");
      const task = `Set your task aside, and answer only this question. You can change nothing.\n\n${question}`;
      const fork = existsSync(ctx.sessionManager.getSessionFile() ?? "");
      const show = (status?: string) => ctx.hasUI && ctx.ui.setWidget("pillion-btw", status ? rowsOf(status) : undefined);
      try {
        const { job, report, text } = await follow(METHODS.subagent, { task, fork }, ctx, show);
        return job.state === "done" ? report : text;
      } finally {
        show();
      }
    },
  });
}

function next(session: Session, id: string, signal?: AbortSignal): Promise<JobResult> {
  if (signal?.aborted) return session.change("pillion/jobs", { action: "cancel", id });
  return session.ask("pillion/jobs", { action: "wait", id, seconds: POLLING_SECONDS, housekeeping: true });
}

function statusOf({ job }: JobResult): string {
  const figures = [counted(job.toolCalls, "tool call"), `$${job.cost.toFixed(4)}`, `${Math.round(job.seconds)} s`];
  return `${[job.model ?? `job ${job.id}`, ...figures].join(" · ")}\n${job.activity}`;
}

function book(pi: ExtensionAPI, { job }: JobResult): void {
  if (!job.model) return;
  const [provider = "", ...model] = job.model.split("/");
  const tokens = { input: job.inputTokens, output: job.outputTokens, cacheRead: 0, cacheWrite: 0 };
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: job.cost };
  const usage = { ...tokens, totalTokens: job.inputTokens + job.outputTokens, cost };
  pi.appendUsage({ kind: "subagent", provider, model: model.join("/"), usage });
}

function hasAdvisor(ctx: ExtensionContext): boolean {
  try {
    return Boolean(modelFor("advisor", ctx));
  } catch {
    return false;
  }
}

/** Undefined for the current model. */
function modelFor(tier: string, ctx: ExtensionContext): string | undefined {
  const given = piSetting<Tiers>(ctx, "subagent")?.[tier];
  const name = typeof given === "object" ? `${given.provider}/${given.model}` : given;
  if (!name && tier === "peer") return undefined;
  const isAvailable = ctx.modelRegistry.getAvailable().some(({ provider, id }) => `${provider}/${id}` === name);
  const isOwn = tier === "advisor" && name === `${ctx.model?.provider}/${ctx.model?.id}`;
  if (isAvailable && !isOwn) return name;
  const problem = !name ? "is not set" : isOwn ? "names your own model" : `names ${name}, which is not available`;
  throw new Refusal(`Pi's \`subagent.${tier}\` setting ${problem}.`, { reason: "not_found" });
}
