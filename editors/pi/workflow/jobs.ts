/** Following a child agent from its start to its report. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { counted, notesIn } from "../base/wording.ts";
import type { Params, Result } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

/** A child agent, and what it has used so far. */
export interface Job {
  id: string;
  state: string;
  cause: string | null;
  model: string | null;
  activity: string | null;
  seconds: number;
  cost: number;
  inputTokens: number;
  outputTokens: number;
  toolCalls: number;
}

export interface JobResult extends Result {
  job: Job;
  report?: string;
}

const POLLING_SECONDS = 0.25;

export function parentOf(pi: ExtensionAPI, { model, sessionManager }: ExtensionContext) {
  const history = sessionManager.getSessionFile();
  return { provider: model?.provider, model: model?.id, thinking: pi.getThinkingLevel(), history };
}

/** The job is started apart from the wait, so that it outlives a daemon and ends with this Pi. */
export async function follow(
  pi: ExtensionAPI,
  session: Session,
  method: string,
  params: Params,
  show: (status: string) => void,
  signal?: AbortSignal,
): Promise<JobResult> {
  const waiter = params.async ? undefined : process.pid;
  let result = await session.change<JobResult>(method, { ...params, async: true, waiter });
  if (params.async) return result;
  const notes = notesIn(result.text);
  while (result.job.state === "running") {
    show(statusOf(result));
    result = await waitBriefly(session, result.job.id, signal);
  }
  addCost(pi, result.job);
  return { ...result, text: [result.text, ...notes].join("\n") };
}

function waitBriefly(session: Session, id: string, signal?: AbortSignal): Promise<JobResult> {
  if (signal?.aborted) return session.change("pillion/jobs", { action: "cancel", id });
  return session.ask("pillion/jobs", { action: "wait", id, seconds: POLLING_SECONDS, housekeeping: true });
}

function statusOf({ job }: JobResult): string {
  const figures = [counted(job.toolCalls, "tool call"), `$${job.cost.toFixed(4)}`, `${Math.round(job.seconds)} s`];
  return `${[job.model ?? `job ${job.id}`, ...figures].join(" · ")}\n${job.activity}`;
}

/** Count an ended child in the session's cost. */
export function addCost(pi: ExtensionAPI, job: Job): void {
  if (!job.model) return;
  const [provider = "", ...model] = job.model.split("/");
  const tokens = { input: job.inputTokens, output: job.outputTokens, cacheRead: 0, cacheWrite: 0 };
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: job.cost };
  const usage = { ...tokens, totalTokens: job.inputTokens + job.outputTokens, cost };
  pi.appendUsage({ kind: "subagent", provider, model: model.join("/"), usage });
}
