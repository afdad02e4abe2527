// Pillion's plugin for OpenCode. It adds the MCP server, and passes each use of a tool to `pillion hook`.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";

// `pillion setup` writes this beside the plugin: the command, and the server's name and entry.
const setup = JSON.parse(readFileSync(new URL(import.meta.url.replace(/\.js(\?.*)?$/, ".json")), "utf8"));

const EDITS = ["edit", "write", "apply_patch"];
const WATCHED = [...EDITS, "read", "bash", "grep"];
const HOOK_MILLISECONDS = 120_000;

/** A failure becomes a notice, so that it never stops the agent. */
const failure = (error) => ({ systemMessage: `Pillion's hook cannot be run: ${error.message}` });

function runHook(event) {
  return new Promise((resolve, fail) => {
    const hook = spawn(setup.command, ["hook", "opencode"], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: HOOK_MILLISECONDS,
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

  async function ask(name, id, fields) {
    const answer = await eventOf(name, id, fields).then(runHook).catch(failure);
    const message = answer.systemMessage;
    if (message && !told.has(message)) {
      told.add(message);
      void client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    }
    return answer.hookSpecificOutput ?? {};
  }

  const isOurs = (tool) => tool.startsWith(`${setup.server}_`);

  return {
    async config(config) {
      config.mcp = { ...config.mcp, [setup.server]: { ...setup.entry, ...config.mcp?.[setup.server] } };
      for (const settings of [config, ...Object.values(config.agent ?? {})]) askAsForEdits(settings?.permission);
    },

    async "chat.message"(input, output) {
      agentOf.set(input.sessionID, output.message.agent);
      // Where gates are on, this is how a person's yes reaches an approval boundary.
      const prompt = output.parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      if (setup.guardsOwnTools) await ask("UserPromptSubmit", input.sessionID, { prompt });
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (isOurs(tool)) {
        // Nothing else in OpenCode's call tells the server whose it is.
        args._pillion = randomUUID().slice(0, 8);
      } else if (!setup.guardsOwnTools || ![...EDITS, "read", "bash"].includes(tool)) return;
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
