/** Lanes: a row for each while they run, their children's cost, and `/lanes`. */

import { setTimeout } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../base/guarded.ts";
import { counted, oneLine, textOf } from "../base/wording.ts";
import type { ToolResult } from "../hub/call.ts";
import { type Hub, requireIdle } from "../hub/hub.ts";
import { type Params, Refusal, type Result } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";
import { recordOf } from "../tools/results.ts";
import { askPerson } from "./boundaries.ts";
import { addCost, type Job, parentOf } from "./jobs.ts";

/** A group of lanes, and the call that comes next. */
interface Group extends Result {
  group: string;
  next: string | null;
  lanes: { items: string[]; status: string; progress: string; job: Job | null }[];
}

const METHOD = "pillion/agentOrchestrator";
const NEXT_CALL = /\sNext: \w+ \{.*| Begin with \w+ \{.*/;
const NO_LANES = "No lanes have been started.";
const POLLING_MS = 300;
const MAX_NAME = 24;
// Pi folds a longer result, and it is the lanes at work that must show.
const MAX_ROWS = 6;

export function addLanes(pi: ExtensionAPI, hub: Hub): void {
  const countedJobs = new Set<string>();

  hub.adapters.set("agent_orchestrator", {
    async run({ params, ctx, update }, send) {
      const starts = params.action === "run" || params.action === "dispatch";
      const given = starts ? { ...params, parent: parentOf(pi, ctx) } : params;
      const session = hub.running?.session;
      if (!session || !(params.action === "run" || params.wait)) return forPeople(await send(given));
      for (const { id } of endedJobs(await peekGroup(session, params))) countedJobs.add(id);
      const result = await whileShowing(send(given), () => peekGroup(session, params), update);
      for (const job of endedJobs(await peekGroup(session, params))) {
        if (!countedJobs.has(job.id)) addCost(pi, job);
        countedJobs.add(job.id);
      }
      return forPeople(result);
    },
  });
  hub.adapters.set("parallel_work_plan", { run: async ({ params }, send) => forPeople(await send(params)) });

  async function status(session: Session, group?: string): Promise<string> {
    const found = await findGroup(session, group);
    if (!found) return NO_LANES;
    const advice = found.next?.includes('"land"') ? ["/lanes land brings the work onto your branch."] : [];
    return [progressTable(found, Infinity), ...advice].join("\n");
  }

  hub.addCommand("lanes", {
    description: "Show the lanes, or land their work on your branch",
    forms: {
      "": (_, { session }) => status(session),
      "status [GROUP]": ({ GROUP }, { session }) => status(session, GROUP),
      async "land [GROUP]"({ GROUP }, { session }, ctx) {
        requireIdle(ctx);
        const found = await findGroup(session, GROUP);
        if (!found) return NO_LANES;
        if (ctx.hasUI) ctx.ui.setWidget("pillion-lanes", ["Landing…"]);
        try {
          return await land(session, found.group, ctx);
        } catch (error) {
          throw new Error(messageOf(error).replace(NEXT_CALL, ""));
        } finally {
          if (ctx.hasUI) ctx.ui.setWidget("pillion-lanes", undefined);
        }
      },
    },
  });
}

/** The person may not know that a lane has changed a secret file, so they are asked. */
async function land(session: Session, group: string, ctx: ExtensionContext): Promise<string> {
  const send = async () => (await session.change(METHOD, { action: "land", group, housekeeping: true })).text;
  try {
    return await send();
  } catch (error) {
    const { boundary, paths: files = [] } = error instanceof Refusal ? error.data : {};
    if (!boundary || !ctx.hasUI) throw error;
    const isAllowed = (await askPerson(ctx, "Land this? It changes secret files.", files.join("\n"), ["Yes"])) === "Yes";
    await session.change("pillion/approval", { boundary, answer: isAllowed ? "yes" : "no", files });
    return isAllowed ? send() : "Nothing was landed.";
  }
}

/** Undefined if none has been started. */
async function findGroup(session: Session, group?: string): Promise<Group | undefined> {
  try {
    return await session.ask<Group>(METHOD, { group, housekeeping: true });
  } catch (error) {
    if (!group && error instanceof Refusal && error.data.reason === "not_found") return undefined;
    throw error;
  }
}

/** Until it is expanded, it is drawn without the calls that the model is told to make. */
function forPeople(result: ToolResult): ToolResult {
  const record = recordOf(result.details);
  const rows = textOf(result).replace(NEXT_CALL, "").split("\n");
  if (record && !result.isError) record.digest = rows.map((row) => ["", row]);
  return result;
}

/** Undefined if there is no such group, which the call itself will say. */
function peekGroup(session: Session, { group }: Params): Promise<Group | undefined> {
  return session.peek<Group>(METHOD, { group }).catch(() => undefined);
}

async function whileShowing<T>(
  work: Promise<T>,
  ask: () => Promise<Group | undefined>,
  show: (text: string) => void,
): Promise<T> {
  let isOver = false;
  const ended = work.then(
    () => (isOver = true),
    () => (isOver = true),
  );
  while (!isOver) {
    const group = await Promise.race([ask(), ended.then(() => undefined)]);
    if (group && !isOver) show(progressTable(group, MAX_ROWS));
    await Promise.race([setTimeout(POLLING_MS), ended]);
  }
  return work;
}

function endedJobs(group: Group | undefined): Job[] {
  return (group?.lanes ?? []).flatMap(({ job }) => (job && job.state !== "running" ? [job] : []));
}

function progressTable({ group, lanes }: Group, room: number): string {
  const isAtWork = ({ job }: Group["lanes"][number]) => Number(job?.state === "running");
  const busiest = [...lanes].sort((a, b) => isAtWork(b) - isAtWork(a));
  const shown = lanes.length > room ? busiest.slice(0, room - 1) : lanes;
  const names = shown.map(({ items }) => oneLine(items.join(", ")).slice(0, MAX_NAME));
  const width = Math.max(...names.map(({ length }) => length));
  const rows = shown.map(({ job, progress }, index) => {
    const figures = job?.state === "running" ? `${Math.round(job.seconds)} s · ` : "";
    return `${names[index]!.padEnd(width)}  ${figures}${progress}`;
  });
  if (shown !== lanes) rows.push(`and ${counted(lanes.length - shown.length, "more lane")}`);
  const done = lanes.filter(({ status }) => ["verified", "integrated"].includes(status)).length;
  const cost = lanes.reduce((sum, { job }) => sum + (job?.cost ?? 0), 0);
  return [`${group} · ${done} of ${counted(lanes.length, "lane")} verified · $${cost.toFixed(4)}`, ...rows].join("\n");
}
