import { expect, test } from "vitest";
import { readWorkflow } from "../../src/machines/workflow/read.ts";
import { read, sandbox, write } from "../host/workspace/sandbox.ts";
import { startHub } from "./hub.ts";
import { check, files, rework, tasks } from "./project.ts";

/** The team renames a function, and `act` is what the user does before each of its landings. */
async function renameWhile(act, request) {
  const box = sandbox({ ...files, "setup.sh": "true\n", "first.sh": "true\n" });
  const seen = { landings: 0, reviews: 0, errors: [] };
  const hub = await startHub(box, {
    work({ role, brief = {} }, { directory, runId }) {
      if (role === "reviewer") seen.reviews += 1;
      else if (brief.kind === "implement") tasks.rename(directory);
      else if (role === "implementer") rework(directory, runId, JSON.stringify(brief));
    },
    landing(type, input) {
      if (type === "land") act(box.root, seen.landings++);
      return box.workspaces[type](input);
    },
    onError: (_, error) => seen.errors.push(error),
  });
  await hub.create("run-1", request);
  const status = await hub.stopped("run-1");
  expect(seen.errors).toEqual([]);
  return { ...status, ...seen, library: read(box.root, "library.txt") };
}

const stages = {
  building: { kind: "implement" },
  testing: { kind: "check", commands: [`${check} && true`] },
  reviewing: { kind: "review" },
};
const { workflow } = readWorkflow({ name: "own", path: "own.yaml", text: JSON.stringify({ stages }) });

test.each([
  [
    "keeps a check from starting",
    { "first.sh": "halftyped\n" },
    { settings: { checks: [`sh first.sh && ${check}`] } },
    "not_applied",
  ],
  ["breaks the setup", { "setup.sh": "exit 1\n" }, { settings: { setup: ["sh setup.sh"] } }, "not_applied"],
  ["breaks a workflow's own command", { "draft.txt": "use unwritten\n" }, { workflow }, "applied"],
])(
  "an edit of the user's that %s costs no round, and the change lands only if it could be checked",
  { timeout: 120_000 },
  async (_, edit, request, outcome) => {
    const run = await renameWhile((root) => write(root, edit), request);

    expect(run).toMatchObject({ outcome, round: 0, reviews: 1 });
    expect(run.library.includes("def new")).toBe(outcome === "applied");
    expect(run.detail.report).toMatch(/failed (as before|as it does without) the change/);
  },
);

test("a user who keeps typing does not starve the run, and the confirmation finds what the last edit broke", {
  timeout: 120_000,
}, async () => {
  const run = await renameWhile((root, nth) => {
    if (nth <= 2) write(root, { [`typed-${nth}.txt`]: nth === 2 ? "use old\n" : "note\n" });
  });

  expect(run).toMatchObject({ outcome: "applied", round: 1, landings: 4, reviews: 2 });
  expect(run.detail.confirmation).toMatchObject({ status: "passed", checks: [{ status: "passed" }] });
});
