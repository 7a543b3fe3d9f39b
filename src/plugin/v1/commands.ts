import type { Hooks } from "@opencode-ai/plugin";
import type { HostContext } from "../../host/context.ts";
import type { Invocation } from "../commands/execute.ts";
import { isCommand, typedLine } from "../commands/table.ts";
import { joinModel } from "../conversions.ts";
import type { CommandReplies } from "./command-reply.ts";
import { isOneShot } from "./invocation.ts";
import { ascendingId } from "./messages.ts";

type Typed = Pick<Invocation, "name" | "text" | "attachments">;
type ChatMessage = Parameters<NonNullable<Hooks["chat.message"]>>;

/**
 * OpenCode runs the !`commands` that it finds in a filled template, and appends the arguments to a template that has
 * no placeholder. This one names an argument that nobody types, so the user's text never enters it.
 */
export const EMPTY_TEMPLATE = "$999999999";

/**
 * A command is noted when OpenCode expands it, and carried out a moment later with its message. Only then are
 * the agent and the model known, and it is still before any model is asked.
 */
export function commandHooks(
  ready: () => Promise<HostContext>,
  replies: CommandReplies,
): {
  note: NonNullable<Hooks["command.execute.before"]>;
  /** `joinsTurn` says that the command was typed while the model was at work. */
  carryOut(input: ChatMessage[0], output: ChatMessage[1], joinsTurn: boolean): Promise<void>;
} {
  const typed = new Map<unknown, Typed>();

  return {
    async note({ command: name, arguments: text }, { parts }) {
      if (!isCommand(name)) return;
      const attachments = parts.flatMap((part) =>
        part.type === "file" ? { url: part.url, mime: part.mime, filename: part.filename } : [],
      );
      const id = crypto.randomUUID();
      typed.set(id, { name, text, attachments });
      const line = { type: "text", text: typedLine({ name, text }), metadata: { teamRelayCommand: id } };
      // At this point parts have no ids yet, whatever their type says.
      parts.splice(0, parts.length, line as unknown as (typeof parts)[number]);
    },

    async carryOut({ sessionID, variant }, { message, parts }, joinsTurn) {
      // Other plugins add parts of their own, anywhere.
      const line = parts
        .filter((part) => part.type === "text")
        .find(({ metadata }) => typed.has(metadata?.teamRelayCommand));
      const id = line?.metadata?.teamRelayCommand;
      const command = typed.get(id);
      if (!line || !command) return;
      typed.delete(id);

      const [{ runCommand }, { fill }] = await Promise.all([
        import("../commands/run.ts"),
        import("../../host/prompts/prompt.ts"),
      ]);
      const { forUser, forModel } = await runCommand(ready, {
        ...command,
        sessionID,
        agent: message.agent,
        model: joinModel(message.model),
        variant,
        exitsAfterwards: isOneShot(process.argv),
      });

      // OpenCode asks the model whatever a command does.
      parts.push({
        id: ascendingId("prt", Date.now()),
        sessionID,
        messageID: message.id,
        type: "text",
        text: `${forModel}\n${fill("command-reply", { joinsTurn })}`,
        synthetic: true,
      });
      Object.assign(line, { text: forUser, ignored: true });
      if (!joinsTurn) replies.expect(sessionID, message.id);
    },
  };
}
