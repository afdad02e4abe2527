/** Quests and the evolver: a widget, a few lines of the prompt, and a command for each. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../base/guarded.ts";
import { firstWord, rowsOf } from "../base/wording.ts";
import type { Hub } from "../hub/hub.ts";
import { installation } from "../hub/installation.ts";
import type { Result } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

interface Quests {
  level?: { title: string };
  xp?: number;
  totalXp?: number;
  unlocked?: string[];
  next?: { title: string; task: string } | null;
}

const MAX_TASK = 600;
const EVOLVER_WORDS = "status show-digest run tail promote personality strategy import disable enable".split(" ");

export function addLearning(hub: Hub): void {
  let digest = "";

  async function refresh(session: Session, ctx: ExtensionContext): Promise<Quests> {
    const params = { clientVersion: installation().version, housekeeping: true };
    const quests = await session.ask<Quests>("pillion/quests", params);
    const { level, xp, totalXp, next, unlocked = [] } = quests;
    hub.offer("quests", unlocked);
    const row = level && `${level.title} · ${xp}/${totalXp} XP · ${next ? `next: ${next.title}` : "all quests done"}`;
    if (ctx.hasUI) ctx.ui.setWidget("pillion-quests", row ? [ctx.ui.theme.fg("accent", rowsOf(row).join(" "))] : undefined);
    return quests;
  }

  /** Only at the start and on request, so that the prompt stays the same from turn to turn. */
  async function readDigest(session: Session): Promise<void> {
    digest = (await session.peek<{ digest: string }>("pillion/evolver", { action: "show-digest" })).digest;
  }

  hub.onStart(({ session }, ctx) => refresh(session, ctx));
  hub.onStart(({ session }) => readDigest(session));
  hub.onLog(["quest"], async ({ data }, ctx) => {
    tell(ctx, String(data.message), data.kind === "paused" ? "warning" : "info");
    if (hub.running) await refresh(hub.running.session, ctx);
  });
  hub.addSection("pillion_quest", async ({ session }, _, ctx) => {
    const { next } = await refresh(session, ctx);
    if (!next) return undefined;
    const tutoring = "Help with it only if asked, and a hint at a time. Pillion checks it, so never say that it is done.";
    return `The person is learning, and their quest is "${next.title}". ${tutoring}\n${next.task.slice(0, MAX_TASK)}`;
  });
  hub.addSection("pillion_evolver", async () => digest);

  hub.addCommand("quest", {
    description: "Show your quests; or start [PACK], hint, stop, validate",
    words: ["start", "hint", "stop", "validate"],
    async run(args, { session }) {
      const [action, id] = firstWord(args);
      return (await session.change<Result>("pillion/quests", { action: action || undefined, id: id || undefined })).text;
    },
  });
  hub.addCommand("evolver", {
    description: "Show what earlier sessions suggest, or steer that advice",
    words: EVOLVER_WORDS,
    async run(args, { session }) {
      const [action, argument] = firstWord(args);
      const params = { action: action || undefined, argument: argument || undefined };
      const { text } = await session.change<Result>("pillion/evolver", params);
      await readDigest(session);
      return text;
    },
  });
}
