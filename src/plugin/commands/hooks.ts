import type { Hooks } from "@opencode-ai/plugin";
import { messageOf } from "../../contract/errors.ts";
import { inert } from "../../contract/inert.ts";
import { clip, quote } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import { ascendingId } from "../opencode/ids.ts";
import type { Invocation } from "./execute.ts";
import { isCommand } from "./table.ts";

type Typed = Pick<Invocation, "name" | "text" | "attachments">;
type ChatMessage = Parameters<NonNullable<Hooks["chat.message"]>>;

/**
 * A command is noted when OpenCode expands it, and carried out a moment later with its message. Only then are
 * the agent and the model known, and it is still before any model is asked.
 */
export function commandHooks(ready: () => Promise<HostContext>): {
  note: NonNullable<Hooks["command.execute.before"]>;
  /** `joinsTurn` says that the command was typed while the model was at work. */
  carryOut(input: ChatMessage[0], output: ChatMessage[1], joinsTurn: boolean): Promise<void>;
} {
  const typed = new Map<string, Typed>();

  return {
    async note({ command: name, arguments: raw }, { parts }) {
      if (!isCommand(name)) return;
      const expanded = parts.find((part) => part.type === "text")?.text ?? "";
      const attachments = parts.flatMap((part) =>
        part.type === "file" ? { url: part.url, mime: part.mime, filename: part.filename } : [],
      );
      const id = crypto.randomUUID();
      // OpenCode's expansion also mangles `$&` and the like, so it is used only where a shell command asks for it.
      typed.set(id, { name, text: raw.includes("!`") ? expanded : raw, attachments });
      const line = { type: "text", text: `/${name} ${raw}`.trim(), metadata: { teamRelayCommand: id } };
      // At this point parts have no ids yet, whatever their type says.
      parts.splice(0, parts.length, line as unknown as (typeof parts)[number]);
    },

    async carryOut({ sessionID, variant }, { message, parts }, joinsTurn) {
      const line = parts.find((part) => part.type === "text");
      const id = String(line?.metadata?.teamRelayCommand);
      const command = typed.get(id);
      if (!line || !command) return;
      typed.delete(id);

      const { agent, model } = message;
      const invocation = {
        ...command,
        sessionID,
        agent,
        model: `${model.providerID}/${model.modelID}`,
        variant,
      };
      const [{ executeCommand }, { fill }] = await Promise.all([
        import("./execute.ts"),
        import("../../host/prompts/prompt.ts"),
      ]);
      const { result, failed } = await ready()
        .then((surroundings) => executeCommand(surroundings, invocation))
        .then(
          (said) => ({ result: said, failed: false }),
          (error: unknown) => ({ result: messageOf(error), failed: true }),
        );

      // OpenCode asks the model whatever a command does. It is told what happened, and not given the task as an order.
      const text = fill("command", {
        command: quote(clip(line.text, 2000)),
        result: quote(result),
        failed,
        joinsTurn,
        isTeam: command.name === "team",
      });
      parts.push({
        id: ascendingId("prt", Date.now()),
        sessionID,
        messageID: message.id,
        type: "text",
        text,
        synthetic: true,
      });
      Object.assign(line, { text: `${line.text}\n\n[Team Relay] ${inert(result)}`, ignored: true });
    },
  };
}
