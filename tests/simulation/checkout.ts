import { KEPT_TEST } from "./commands.ts";
import { type Files, namesChanged } from "./files.ts";
import type { Scenario } from "./scenario.ts";
import type { World } from "./world.ts";

/** The user's own directory. No worktree has its `ignored` files. */
export interface Checkout {
  files: Files;
  ignored: Files;
  branch: string;
}

export function newCheckout({ oldFailure, flakyTest }: Scenario): Checkout {
  const files = {
    [KEPT_TEST]: "fine",
    ...(oldFailure && { "old.txt": "old bug" }),
    ...(flakyTest && { "flaky.txt": "flaky" }),
  };
  return { files, ignored: {}, branch: "main" };
}

/** What a user does meanwhile. `target` is a file of the team's, and `id` makes a name or a text new. */
const edits = {
  "adds a file": ({ files }, id) => Object.assign(files, { [`own-${id}.txt`]: "fine" }),
  "adds a failing test": ({ files }, id) => Object.assign(files, { [`own-${id}.txt`]: "old bug" }),
  "adds a caller": ({ files }, id, target) =>
    Object.assign(files, { [`caller-${id}.txt`]: `breaks with ${target}` }),
  "adds an ignored file": ({ ignored }, id, target) =>
    Object.assign(ignored, { [`local-${id}.env`]: `breaks with ${target}` }),
  "edits the same file": ({ files }, id, target) => Object.assign(files, { [target]: `typed ${id}` }),
  "switches branch": (checkout, id) => Object.assign(checkout, { branch: `topic-${id}` }),
} satisfies Record<string, (checkout: Checkout, id: number, target: string) => unknown>;

export type Edit = keyof typeof edits;

export const allEdits = Object.keys(edits) as Edit[];

export function editCheckout({ disk }: World, edit: Edit, runId: string) {
  const { base = {}, files = {} } = disk.repositories[runId] ?? {};
  const target = namesChanged(base, files).find((name) => name in files) ?? "a.txt";
  edits[edit](disk.checkout, ++disk.lastId, target);
}
