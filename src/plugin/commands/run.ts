import { messageOf } from "../../contract/errors.ts";
import { inert } from "../../contract/inert.ts";
import { clip, quote } from "../../contract/text.ts";
import type { HostContext } from "../../host/context.ts";
import { fill } from "../../host/prompts/prompt.ts";
import { executeCommand, type Invocation } from "./execute.ts";
import { typedLine } from "./table.ts";

export interface CommandResult {
  /** What came of it, or why it was refused. */
  result: string;
  /** The command and its result, for the chat. */
  forUser: string;
  /** Tells what happened, so that the model does not take the command for an order of its own. */
  forModel: string;
}

/** Never rejects: a refusal is a result too. */
export async function runCommand(
  ready: () => Promise<HostContext>,
  invocation: Invocation,
): Promise<CommandResult> {
  const { result, failed } = await ready()
    .then((context) => executeCommand(context, invocation))
    .then(
      (said) => ({ result: said, failed: false }),
      (error: unknown) => ({ result: messageOf(error), failed: true }),
    );
  const line = typedLine(invocation);
  return {
    result: inert(result),
    forUser: `${line}\n\n[Team Relay] ${inert(result)}`,
    forModel: fill("command", {
      command: quote(clip(line, 2000)),
      result: quote(result),
      failed,
      isTeam: invocation.name.startsWith("team"),
    }),
  };
}
