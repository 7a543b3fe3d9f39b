import { fixedSummary, fixedTitle } from "../../src/cli/demo/scripted-model.ts";
import { type Reply, say } from "../../src/cli/demo/scripted-model-reply.ts";
import type { ModelRequest } from "../../src/cli/demo/scripted-model-request.ts";
import { type Role, roles } from "../../src/contract/roles.ts";

/** A string is short for `say(string)`. */
type Line = Reply | string | ((request: ModelRequest) => Line | Promise<Line>);
/** "command" is the request that OpenCode 1 makes after a slash command, and OpenCode 2 does not. */
type Speaker = Role | "other" | "command" | "title" | "compaction";

/** A list is taken in order, one item a request, and must not run out. Anything else answers every request. */
export type Scripts = Partial<Record<Speaker, Line | Line[]>>;

const unscripted: Scripts = { other: "OK", command: "OK", title: fixedTitle, compaction: fixedSummary };

export function speakerOf({ purpose, system, text }: ModelRequest): Speaker {
  if (purpose !== "turn") return purpose;
  if (text.includes("The user typed a Team Relay command")) return "command";
  return roles.find((role) => system.includes(`You are the ${role}`)) ?? "other";
}

export function play(scripts: Scripts) {
  const taken = new Map<Speaker, number>();
  return async (request: ModelRequest): Promise<Reply> => {
    const speaker = speakerOf(request);
    const script = scripts[speaker] ?? unscripted[speaker];
    const index = taken.get(speaker) ?? 0;
    taken.set(speaker, index + 1);

    let line = Array.isArray(script) ? script[index] : script;
    while (typeof line === "function") line = await line(request);
    if (line === undefined) {
      const heard = request.toolResults.at(-1) ?? request.text;
      throw new Error(
        `The script of "${speaker}" has no reply to its request ${index + 1}, after:\n${heard}`,
      );
    }
    return typeof line === "string" ? say(line) : line;
  };
}
