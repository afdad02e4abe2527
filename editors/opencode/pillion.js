// Pillion's plugin for OpenCode. It adds the MCP server, and passes each prompt, use of a tool and stop to `pillion hook`.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";

// `pillion setup` writes this beside the plugin: the command, and the server's name and entry.
const setup = JSON.parse(readFileSync(new URL(import.meta.url.replace(/\.js(\?.*)?$/, ".json")), "utf8"));

const WATCHED = ["edit", "write", "apply_patch", "read", "bash", "grep"];
const HOOK_MILLISECONDS = 120_000;
// The gate's checks run within it.
const STOP_MILLISECONDS = 3_600_000;
// `opencode run` ends when its session is first idle. Nobody would see a further turn, or answer its questions.
const IS_ONE_RUN = process.argv.includes("run") && !process.argv.some((word) => ["-i", "--interactive"].includes(word));

/** A failure becomes a notice, so that it never stops the agent. */
const failure = (error) => ({ systemMessage: `Pillion's hook cannot be run: ${error.message}` });

function runHook(event) {
  return new Promise((resolve, fail) => {
    const hook = spawn(setup.command, ["hook", "opencode"], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: event.hook_event_name === "Stop" ? STOP_MILLISECONDS : HOOK_MILLISECONDS,
    });
    const chunks = [];
    hook.stdout.on("data", (chunk) => chunks.push(chunk));
    hook.on("error", fail);
    hook.stdin.on("error", () => {});
    hook.on("close", () => {
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString() || "{}"));
      } catch (error) {
        fail(error);
      }
    });
    hook.stdin.end(JSON.stringify(event));
  });
}

/** `opencode run` puts its prompt in quotes, and Pillion takes a quotation for no request. */
function unquoted(prompt) {
  return prompt.replace(/^"((?:\\"|[^"])*)"(?=\n|$)/, (_, words) => words.replaceAll('\\"', '"'));
}

/** Where OpenCode asks before its own edits, it asks before Pillion's, unless the person has ruled on those. */
function askAsForEdits(permission) {
  const edit = permission?.edit;
  if (edit === "ask" || (typeof edit === "object" && edit?.["*"] === "ask")) {
    const isRuled = Object.keys(permission).some((name) => name === `${setup.server}_*`);
    for (const tool of isRuled ? [] : setup.writingTools) permission[`${setup.server}_${tool}`] ??= "ask";
  }
}

export async function Pillion({ client, directory, worktree }) {
  const agentOf = new Map();
  /** By session: what is known of the turn from the person's last prompt on. */
  const turns = new Map();
  const told = new Set();
  const session = async (id) => (await client.session.get({ path: { id } })).data;

  /** The session that the person began, of which a sub-agent's is a part. */
  async function conversationOf(id) {
    const { parentID } = await session(id);
    return parentID ? conversationOf(parentID) : id;
  }

  async function permissionsOf(id) {
    const agent = (await client.app.agents()).data.find((each) => each.name === agentOf.get(id));
    return [...(agent?.permission ?? []), ...((await session(id)).permission ?? [])];
  }

  async function eventOf(name, id, fields) {
    const conversation = await conversationOf(id);
    const who = { session_id: conversation, agent_id: conversation === id ? undefined : id };
    return { hook_event_name: name, cwd: directory, worktree, permissions: await permissionsOf(id), ...who, ...fields };
  }

  function tell(message) {
    if (IS_ONE_RUN) console.error(message);
    else void client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  }

  async function answerTo(event) {
    const answer = await event.then(runHook).catch(failure);
    const message = answer.systemMessage;
    if (message && !told.has(message)) {
      told.add(message);
      tell(message);
    }
    return answer.hookSpecificOutput ?? {};
  }

  const ask = (name, id, fields) => answerTo(eventOf(name, id, fields));

  async function beginTurn(id, { message, parts }) {
    const texts = parts.filter((part) => part.type === "text");
    const last = turns.get(id);
    if (last?.wasHeld && texts[0]?.text === last.objection) return;
    turns.delete(id);
    await last?.judging;
    const prompt = unquoted(texts.flatMap((part) => (part.synthetic ? [] : [part.text])).join("\n"));
    const event = eventOf("UserPromptSubmit", id, { prompt });
    const { additionalContext } = await answerTo(event);
    // OpenCode may be shutting down at the stop, when it can be asked nothing.
    const known = await event.catch(() => undefined);
    if (known && !known.agent_id) turns.set(id, { known, message, context: additionalContext });
  }

  async function judge(id, turn) {
    const fields = { last_assistant_message: turn.answer, stop_hook_active: turn.wasHeld, is_exiting: IS_ONE_RUN };
    const answer = await runHook({ ...turn.known, hook_event_name: "Stop", ...fields }).catch(failure);
    if (answer.systemMessage) tell(answer.systemMessage);
    // The person may have gone on meanwhile, or left.
    if (answer.decision !== "block" || turns.get(id) !== turn) return;
    Object.assign(turn, { wasHeld: true, objection: answer.reason });
    const { agent, model } = turn.message;
    const body = { agent, model, variant: model.variant, parts: [{ type: "text", text: answer.reason }] };
    await client.session.promptAsync({ path: { id }, body });
  }

  const isOurs = (tool) => tool.startsWith(`${setup.server}_`);

  return {
    async config(config) {
      config.mcp = { ...config.mcp, [setup.server]: { ...setup.entry, ...config.mcp?.[setup.server] } };
      for (const settings of [config, ...Object.values(config.agent ?? {})]) askAsForEdits(settings?.permission);
    },

    async "chat.message"(input, output) {
      agentOf.set(input.sessionID, output.message.agent);
      if (setup.guardsOwnTools) await beginTurn(input.sessionID, output);
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const context = turns.get(sessionID)?.context;
      if (context) system.push(context);
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      if (turns.has(sessionID)) turns.get(sessionID).answer = text;
    },

    async event({ event: { type, properties } }) {
      const id = properties?.sessionID;
      const turn = turns.get(id);
      if (!turn) return;
      // A turn that the person has interrupted, or that has failed, is no finish. Nor is a compaction.
      if (type === "message.updated" && properties.info.role === "assistant" && !properties.info.summary) {
        const { finish, error, id: message } = properties.info;
        turn.finish = finish && finish !== "tool-calls" && !error ? message : undefined;
      }
      if (type === "session.idle" && turn.finish && turn.finish !== turn.judged) {
        turn.judged = turn.finish;
        turn.judging = judge(id, turn).catch((error) => tell(failure(error).systemMessage));
      }
    },

    async dispose() {
      const judging = [...turns.values()].map((turn) => turn.judging);
      turns.clear();
      if (IS_ONE_RUN) await Promise.all(judging);
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (isOurs(tool)) {
        // Nothing else in OpenCode's call tells the server whose it is.
        args._pillion = randomUUID().slice(0, 8);
      } else if (!setup.guardsOwnTools || !WATCHED.includes(tool)) return;
      const answer = await ask("PreToolUse", sessionID, { tool_name: tool, tool_use_id: args._pillion, tool_input: args });
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (setup.guardsOwnTools && WATCHED.includes(tool)) {
        const fields = { tool_name: tool, tool_input: args, tool_response: result.output };
        const { additionalContext } = await ask("PostToolUse", sessionID, fields);
        if (additionalContext) result.output += `\n\n${additionalContext}`;
      }
    },

    async "experimental.session.compacting"({ sessionID }) {
      await ask("PostCompact", sessionID, {});
    },
  };
}
