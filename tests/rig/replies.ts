import { type Answer, httpError, type Reply, say } from "../../src/cli/demo/scripted-model-reply.ts";
import { eventually } from "./eventually.ts";

export const workspaceId = "wrk_01SCRIPTEDWORKSPACE7Q";

/** Several tool calls in one reply: `calls(call("read", …), call("read", …))`. */
export const calls = (...answers: Answer[]) =>
  say([], { calls: answers.flatMap((answer) => answer.calls ?? []) });

/** A stream that starts and never ends. */
export const hang = (text = "") => say(text, { ending: "hang" });

/** A stream whose socket is torn off. */
export const cut = (text = "") => say(text, { ending: "cut" });

/** A stream that ends with no finish reason. */
export const unfinished = (text = "") => say(text, { ending: "unfinished" });

/** Makes OpenCode wait that long, with a retry status that links to the workspace `workspaceId`. */
export const usageLimit = (seconds: number) =>
  httpError(429, {
    headers: { "retry-after": String(seconds) },
    body: {
      type: "error",
      error: { type: "GoUsageLimitError", message: "Usage limit reached" },
      metadata: { workspace: workspaceId, limitName: "5 hour" },
    },
  });

/** Stands in a script for a reply, and holds it back until `open()`, which may give another. */
export function gate(reply: Reply | string = "OK") {
  let held: unknown;
  let release: (reply: Reply | string) => void;
  const opened = new Promise<Reply | string>((resolve) => {
    release = resolve;
  });
  const hold = (request: unknown) => {
    held ??= request;
    return opened;
  };
  return Object.assign(hold, {
    /** Resolves with the first request that came to the gate. */
    reached: () => eventually(() => held, { what: "a model request to reach the gate" }),
    open: (instead = reply) => release(instead),
  });
}
