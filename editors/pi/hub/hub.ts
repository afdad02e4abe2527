/** What the extension's features share. Each one registers here at load, and runs only where Pillion does. */

import type {
  BeforeAgentStartEvent,
  ExtensionAPI,
  ExtensionCommandContext,
  ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { guarded, messageOf, tell, warn } from "../base/guarded.ts";
import { printable } from "../base/wording.ts";
import type { Declaration, Logged, Status } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";
import type { Adapter } from "./call.ts";
import { type Choices, Spellings, type Values } from "./commands.ts";

/** A working link to Pillion, and what the server has said of itself. */
export interface Running {
  session: Session;
  /** As it was at the start. */
  status: Status;
  declarations: Declaration[];
}

/** Runs one spelling of a command. What it returns is shown to the person, and so is what it throws. */
export type Form = (values: Values, running: Running, ctx: ExtensionCommandContext) => Promise<string | void>;

/** A form that needs no server. */
export type OwnForm = (values: Values, ctx: ExtensionCommandContext) => Promise<string | void>;

/** A slash command. */
export interface Command<Run = Form> {
  description: string;
  /** By their spellings, which `Spellings` explains. A line that fits none gets the usage, and nothing runs. */
  forms: Record<string, Run>;
  choices?: Choices;
}

type Handler<Event, Answer = unknown> = (event: Event, ctx: ExtensionContext) => Answer | Promise<Answer>;

const OFFERED = "pillion-offered";
const SHOWN = "pillion-shown";

export function requireIdle(ctx: ExtensionContext): void {
  if (!ctx.isIdle()) throw new Error("The agent is at work. Wait for it, or press Escape.");
}

/** The registry of the extension's features: their commands, prompt sections, listeners and tools. */
export class Hub {
  /** Undefined until the session has started, and where Pillion does not work. */
  running: Running | undefined;
  /** The names under which Pi runs Pillion's tools. */
  ourTools: string[] = [];
  /** By the names of tools. */
  readonly adapters = new Map<string, Adapter>();
  /** By their names. */
  readonly commands = new Map<string, Spellings>();
  /** The run is ending only so that Pi can reload, and will go on after that. */
  isPausing = false;
  /** What features decided at the run's prompt, and must not decide again after such a pause. */
  readonly decided: Record<string, unknown> = {};
  /** In a run that goes on after a pause: what was `decided` before it. */
  resumed: Record<string, unknown> | undefined;
  afterCommand = (): void => {};
  private readonly pi: ExtensionAPI;
  private readonly starters: Handler<Running>[] = [];
  private readonly listeners: { names: string[]; handler: Handler<Logged> }[] = [];
  private readonly offers = new Map<string, string[]>();
  /** The tools that an offer switched on. Any other is the person's choice, and stays as it is. */
  private readonly managed = new Set<string>();

  constructor(pi: ExtensionAPI) {
    this.pi = pi;
    pi.registerEntryRenderer<string>(SHOWN, ({ data = "" }, _, theme) => {
      return new Text(theme.fg("dim", printable(data)), 1, 0);
    });
  }

  /** Tell the person something that stays on the screen, where Pi would replace one notice with the next. */
  show(ctx: ExtensionContext, text: string): void {
    if (ctx.mode === "tui") this.pi.appendEntry(SHOWN, text);
    else tell(ctx, text);
  }

  get eventNames(): string[] {
    return [...new Set(this.listeners.flatMap(({ names }) => names))];
  }

  /** Pi waits for the handler, once Pillion's tools are registered. */
  onStart(handler: Handler<Running>): void {
    this.starters.push(guarded(handler));
  }

  /** Events of these names from the workspace's log, of every session. */
  onLog(names: string[], handler: Handler<Logged>): void {
    this.listeners.push({ names, handler: guarded(handler) });
  }

  /** A section of the system prompt, asked for before each run. It is left out when empty. */
  addSection(
    name: string,
    text: (running: Running, event: BeforeAgentStartEvent, ctx: ExtensionContext) => Promise<string | undefined>,
  ): void {
    this.pi.on(
      "before_agent_start",
      guarded(async (event, ctx) => {
        const section = this.running && (await text(this.running, event, ctx));
        if (section) event.systemPromptOptions.sections[name] = section;
      }),
    );
  }

  addCommand(name: string, command: Command): void {
    const served =
      (form: Form): OwnForm =>
      (values, ctx) => {
        if (!this.running) throw new Error("Pillion is off. /reload tries to start it.");
        return form(values, this.running, ctx);
      };
    const forms = Object.entries(command.forms).map(([spelling, form]) => [spelling, served(form)]);
    this.addOwnCommand(name, { ...command, forms: Object.fromEntries(forms) });
  }

  /** A command that also works while Pillion is off. */
  addOwnCommand(name: string, { description, forms, choices }: Command<OwnForm>): void {
    const spellings = new Spellings(Object.keys(forms), choices);
    this.commands.set(name, spellings);
    this.pi.registerCommand(name, {
      description,
      getArgumentCompletions: (typed) => spellings.complete(typed),
      handler: async (args, ctx) => {
        const typed = spellings.read(args);
        if (!typed) return tell(ctx, spellings.usage(name));
        try {
          const text = await forms[typed.spelling]!(typed.values, ctx);
          if (text) this.show(ctx, text);
        } catch (error) {
          warn(ctx, `/${name}: ${messageOf(error)}`);
        }
        this.afterCommand();
      },
    });
  }

  /** Replace what `feature` offers the model. A tool is active while any feature offers it, also in mid-run. */
  offer(feature: string, tools: string[]): void {
    this.offers.set(feature, tools);
    const wanted = [...this.offers.values()].flat().filter((name) => this.ourTools.includes(name));
    const active = this.pi.getActiveTools();
    const added = [...new Set(wanted)].filter((name) => !active.includes(name));
    const kept = active.filter((name) => wanted.includes(name) || !this.managed.has(name));
    // Pi restores the active tools with a session, so whose they are has to be saved too.
    const firstTime = added.filter((name) => !this.managed.has(name));
    if (firstTime.length) this.pi.appendEntry(OFFERED, firstTime);
    for (const name of firstTime) this.managed.add(name);
    if (added.length || kept.length < active.length) this.pi.setActiveTools([...kept, ...added]);
  }

  async start(running: Running, ourTools: string[], ctx: ExtensionContext): Promise<void> {
    this.running = running;
    this.ourTools = ourTools;
    for (const entry of ctx.sessionManager.getEntries()) {
      if (entry.type !== "custom" || entry.customType !== OFFERED) continue;
      for (const name of entry.data as string[]) this.managed.add(name);
    }
    running.session.on("logged", (event) => {
      for (const { names, handler } of this.listeners) if (names.includes(event.name)) void handler(event, ctx);
    });
    for (const starter of this.starters) await starter(running, ctx);
  }
}
