import { setTimeout as delay } from "node:timers/promises";
import type { Script } from "./scripted-model.ts";
import { call, type Reply, say } from "./scripted-model-reply.ts";
import type { ModelRequest } from "./scripted-model-request.ts";

const roles = ["planner", "implementer", "reviewer"] as const;

/** Slow enough for a user to follow. */
const THINKING_MS = 400;

/** OpenCode 1 calls the argument `filePath`, and OpenCode 2 `path`. Each ignores the other's name. */
const file = { filePath: "median.js", path: "median.js" };
const read = call("read", file);
const done = (fields: object): Reply => say(`[TEAM_DONE] ${JSON.stringify(fields)}`);

/** Each role reads the real file first, and goes by what it finds there. */
const parts: Record<(typeof roles)[number], (source: string, request: ModelRequest) => Reply> = {
  planner: () =>
    done({
      note: "sort() compares numbers as text, so 10 comes before 2.",
      steps: [
        {
          id: "sort",
          title: "Sort the values as numbers",
          instructions: "Give sort() a numeric comparison in median.js.",
          files: ["median.js"],
        },
      ],
      fixes: ["npm test"],
    }),

  implementer(source, { step }) {
    const [oldString, newString, note] = source.includes("values.sort()")
      ? ["values.sort()", "values.sort((a, b) => a - b)", "The values are now compared as numbers."]
      : ["values.sort(", "[...values].sort(", "It now sorts a copy."];
    return step === 1 ? call("edit", { ...file, oldString, newString }) : done({ note });
  },

  reviewer: (source) =>
    source.includes("values.sort(")
      ? done({
          phase: "changes-requested",
          note: "The test passes, but there is a side effect.",
          findings: ["median() reorders its caller's array. Sort a copy."],
        })
      : done({ phase: "final-acceptance-pass", note: "Correct, and the caller's array is left alone." }),
};

/** Plays the three roles on the sample. The first fix passes the test but not the review. */
export const teamScript: Script = async (request) => {
  const role = roles.find((each) => request.system.includes(`You are the ${each}`));
  if (!role) return say("OK");
  await delay(THINKING_MS);
  const [source] = request.toolResults;
  return source === undefined ? read : parts[role](source, request);
};
