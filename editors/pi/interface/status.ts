/** The row in Pi's footer. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { guarded } from "../base/guarded.ts";
import { counted, oneLine } from "../base/wording.ts";
import { Lost } from "../link/connection.ts";
import type { Briefing, Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

// Pi joins statuses in the order of their keys and cuts the row's end, so the gate's verdict stands between these.
const WORK = "pillion";
const WORKSPACE = "pillion-workspace";

/** Pillion's row in the footer, kept current. */
export class StatusLine {
  private readonly ctx: ExtensionContext;
  private readonly session: Session;
  private isConnected = false;
  private isWaitingForIndex = false;

  constructor(ctx: ExtensionContext, session: Session) {
    this.ctx = ctx;
    this.session = session;
    session.on("connected", () => {
      this.isConnected = true;
      void this.refresh();
    });
    session.on("disconnected", () => {
      if (this.isConnected) this.warn("pillion stopped; the next tool call starts it");
      this.isConnected = false;
    });
  }

  warn(text: string): void {
    this.show(WORK, text, "warning");
    this.show(WORKSPACE, undefined);
  }

  async refresh(): Promise<void> {
    try {
      if (!this.isConnected || !this.ctx.hasUI) return;
      const work = await this.session.peek<Briefing>("pillion/briefing").catch((error) => {
        if (error instanceof Lost) throw error;
      });
      this.show(WORK, work ? describeWork(work) : "pillion");
      const { index } = await this.showWorkspace(false);
      if (!index || index.state === "ready" || this.isWaitingForIndex) return;
      this.isWaitingForIndex = true;
      await this.showWorkspace(true).finally(() => (this.isWaitingForIndex = false));
    } catch {
      // The server or the session has ended, and `disconnected` says so where anybody is left to read it.
    }
  }

  private async showWorkspace(wait: boolean): Promise<Status> {
    const status = await this.session.peek<Status>("pillion/status", { wait });
    this.show(WORKSPACE, describeWorkspace(status));
    return status;
  }

  private show(key: string, text: string | undefined, colour: "dim" | "warning" = "dim"): void {
    const draw = guarded(
      (_, { hasUI, ui }) => hasUI && ui.setStatus(key, text && ui.theme.fg(colour, oneLine(text))),
    );
    void draw(null, this.ctx);
  }
}

function describeWork({ mode, intensity, todos }: Briefing): string {
  const parts = ["pillion", mode, intensity];
  if (todos?.length) parts.push(`todos ${todos.filter(({ status }) => status === "done").length}/${todos.length}`);
  if (isChildAgent()) parts.push(`depth ${process.env.RLM_DEPTH}`);
  return parts.join(" · ");
}

function describeWorkspace({ index, servers, clients }: Status): string {
  const parts = index ? [index.state === "ready" ? counted(index.files, "file") : `index ${index.state}`] : [];
  parts.push(...new Set(servers.map(({ name }) => name)));
  if (clients > 1) parts.push(counted(clients - 1, "other client"));
  return parts.map((part) => `· ${part}`).join(" ");
}
