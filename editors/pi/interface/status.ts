/** The line in Pi's footer. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded } from "../base/guarded.ts";
import { counted, rowsOf } from "../base/wording.ts";
import type { Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";

/** Pillion's line in the footer, kept current. */
export class StatusLine {
  private readonly ctx: ExtensionContext;
  private readonly session: Session;
  private isConnected = false;
  private isRefreshing = false;

  constructor(ctx: ExtensionContext, session: Session) {
    this.ctx = ctx;
    this.session = session;
    session.on("connected", () => {
      this.isConnected = true;
      void this.refresh();
    });
    session.on("disconnected", () => {
      if (this.isConnected) this.show("warning", "pillion stopped; the next tool call starts it");
      this.isConnected = false;
    });
  }

  show(colour: "dim" | "warning", text: string): void {
    void guarded((_, { hasUI, ui }) => hasUI && ui.setStatus("pillion", ui.theme.fg(colour, text)))(null, this.ctx);
  }

  async refresh(): Promise<void> {
    if (!this.isConnected || this.isRefreshing) return;
    this.isRefreshing = true;
    try {
      for (const wait of this.ctx.hasUI ? [false, true] : []) {
        const status = await this.session.peek<Status>("pillion/status", { wait });
        this.show("dim", describe(status));
        if (!status.index || status.index.state === "ready") break;
      }
    } catch {
      // The server or the session has ended, and `disconnected` says so where anybody is left to read it.
    }
    this.isRefreshing = false;
  }
}

function describe({ index, servers, clients }: Status): string {
  const parts = ["pillion"];
  if (index) parts.push(index.state === "ready" ? counted(index.files, "file") : `index ${index.state}`);
  parts.push(...new Set(servers.map(({ name }) => name)));
  if (clients > 1) parts.push(counted(clients - 1, "other client"));
  return rowsOf(parts.join(" · ")).join(" ");
}
