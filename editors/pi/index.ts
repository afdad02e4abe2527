/** Pillion for Pi. This file ties the other ones to Pi's events. */

import { createHash } from "node:crypto";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "./base/depth.ts";
import { guarded, messageOf, warn } from "./base/guarded.ts";
import { Hub } from "./hub/hub.ts";
import { installation, isSpareCopy } from "./hub/installation.ts";
import { addSideThread } from "./interface/btw.ts";
import { addEffort } from "./interface/effort.ts";
import { addFiles } from "./interface/files.ts";
import { addPaste } from "./interface/paste.ts";
import { addReloading } from "./interface/reloading.ts";
import { addResources } from "./interface/resources.ts";
import { catchSlips } from "./interface/slips.ts";
import { StatusLine } from "./interface/status.ts";
import type { Declaration, Status } from "./link/protocol.ts";
import { Session } from "./link/session.ts";
import { confineChild, keepMcpReadOnly } from "./tools/confinement.ts";
import { followContext } from "./tools/context.ts";
import { guidance } from "./tools/guidance.ts";
import { addMap } from "./tools/map.ts";
import { DRAWN_EARLY, renderers } from "./tools/render.ts";
import { registerTools } from "./tools/tools.ts";
import { guardAnswers } from "./workflow/answers.ts";
import { addDelegation } from "./workflow/delegation.ts";
import { addDogfood } from "./workflow/dogfood.ts";
import { keepGates } from "./workflow/gates.ts";
import { addLanes } from "./workflow/lanes.ts";
import { addLearning } from "./workflow/learning.ts";
import { addMemory } from "./workflow/memory.ts";
import { addModes } from "./workflow/modes.ts";
import { reportEnd, reportEvents } from "./workflow/reports.ts";

export default function pillion(pi: ExtensionAPI): void {
  if (isSpareCopy(pi)) return;
  const hub = new Hub(pi);
  // Before any other handler: a mistyped command is no prompt, and a side question needs the session to end well.
  catchSlips(pi, hub);
  addSideThread(pi, hub);
  let session: Session | undefined;
  let statusLine: StatusLine | undefined;
  let hasStarted = false;
  const inheritedSession = process.env.PILLION_SESSION;

  // Not at load: the server is what knows the tools, and two extensions that register `edit` then would stop Pi.
  async function start(ctx: ExtensionContext): Promise<void> {
    const { command, version } = installation();
    // Short, because refusals and history show it.
    const id = createHash("sha256").update(ctx.sessionManager.getSessionId()).digest("hex").slice(0, 10);
    session = new Session(command, ctx.cwd, process.env.PILLION_JOB_SESSION || `pi-${id}`, hub.eventNames);
    statusLine = new StatusLine(ctx, session);
    process.env.PILLION_SESSION = session.name;
    let status: Status;
    let declarations: Declaration[];
    try {
      status = await session.ask<Status>("pillion/status");
      declarations = (await session.ask<{ tools: Declaration[] }>("pillion/tools")).tools;
    } catch (error) {
      statusLine.warn("pillion is off");
      return warn(ctx, `${messageOf(error)} Pi keeps its own tools until /reload finds Pillion working.`);
    }
    const running = { session, status, declarations };
    const { ours, taken } = registerTools(pi, running, hub.adapters, ctx);
    if (taken.length) warn(ctx, `Another extension provides ${taken.join(", ")}, so Pillion does not.`);
    if (version !== status.version) {
      warn(ctx, `Pillion is at ${status.version} and its Pi extension at ${version}. Type /update.`);
    }
    for (const notice of status.notices) warn(ctx, `Pillion: ${notice}`);
    await hub.start(running, ours, ctx);
  }

  pi.on(
    "session_start",
    guarded((_, ctx) => start(ctx).finally(() => (hasStarted = true))),
  );
  followContext(pi, () => session);
  pi.registerToolRenderer((name, next) => (!hasStarted && DRAWN_EARLY.test(name) ? renderers(name) : next()));
  pi.on(
    "before_agent_start",
    guarded(({ systemPromptOptions: { selectedTools, sections } }) => {
      if (hub.ourTools.includes("edit") && selectedTools.includes("edit")) sections.pillion = guidance();
    }),
  );
  confineChild(pi, hub);
  keepMcpReadOnly(pi, hub);
  const refresh = () => void statusLine?.refresh();
  pi.on("agent_start", refresh);
  pi.on("turn_end", refresh);
  pi.on("agent_settled", refresh);
  hub.onLog(["todo"], refresh);
  hub.afterCommand = refresh;
  pi.on(
    "session_shutdown",
    guarded(async () => {
      await reportEnd(hub);
      session?.close();
      if (inheritedSession === undefined) delete process.env.PILLION_SESSION;
      else process.env.PILLION_SESSION = inheritedSession;
    }),
  );

  reportEvents(pi, hub);
  keepGates(pi, hub);
  if (!isChildAgent()) guardAnswers(pi, hub);
  addModes(hub);
  addMemory(hub);
  addMap(pi, hub);
  addDelegation(pi, hub);
  addLanes(pi, hub);
  if (!isChildAgent()) addLearning(hub);
  if (!isChildAgent()) addDogfood(pi, hub);
  addEffort(pi, hub);
  addFiles(hub);
  addPaste(hub);
  addReloading(pi, hub);
  addResources(pi);
}
