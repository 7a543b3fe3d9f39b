import { setTimeout as delay } from "node:timers/promises";
import type { Script } from "../src/cli/demo/scripted-model.ts";
import { call, type Reply, say } from "../src/cli/demo/scripted-model-reply.ts";
import { roles } from "../src/contract/roles.ts";

export const earlierTasks = ["Document the price helpers", "Fix the rounding of VAT on invoices"];
export const unclearTask = "Move the orders to the new table";
export const queuedTasks = ["Translate the checkout into German", "Remove the unused cart helpers"];
export const task = "Add discount codes to the checkout";

export const files = {
  "package.json": JSON.stringify({ name: "shop", type: "module", scripts: { test: "node --test" } }),
};

const steps = [
  {
    id: "codes",
    title: "Store codes with an expiry date",
    dependsOn: [],
    note: "Codes are stored with an expiry date.",
  },
  {
    id: "total",
    title: "Apply a code to the total",
    dependsOn: ["codes"],
    note: "The total honours a code.",
  },
  {
    id: "form",
    title: "Add the field to the form",
    dependsOn: ["codes"],
    note: "The form has a field for the code.",
  },
];

const usage = { input: 14_000, output: 900 };
const done = (fields: object): Reply => say(`[TEAM_DONE] ${JSON.stringify(fields)}`, { usage });

/** Plays a team whose work is sent back once, and calls back instead of answering the second review. */
export function screenshotTeam(onSecondReview: () => void): Script {
  const noteOfSession = new Map<string | undefined, string>();
  let reviews = 0;
  let edits = 0;

  return async ({ system, text, step, sessionID, raw }) => {
    const role = roles.find((each) => system.includes(`You are the ${each}`));
    const isShown = raw.includes(task);
    if (!role) return say("OK");
    if (raw.includes(unclearTask))
      return say("[TEAM_BLOCKER] Should the old table stay readable for the reports?", { usage });
    if (isShown) await delay(role === "implementer" ? 1800 : 3500);

    if (role === "planner") {
      const plan = steps.map(({ note: _, ...each }) => ({ ...each, instructions: `Write ${each.id}.js.` }));
      return done({
        note: "Store the codes first. The rest can go in parallel.",
        steps: isShown ? plan : undefined,
      });
    }
    if (role === "implementer") {
      if (step > 0) return done({ note: noteOfSession.get(sessionID) });
      const own = steps.find(({ id }) => text.includes(`Write ${id}.js.`));
      noteOfSession.set(
        sessionID,
        reviews === 0 && own ? own.note : "A code now lasts until midnight in the shop's time zone.",
      );
      edits += 1;
      return call("write", {
        filePath: `${own?.id ?? "codes"}.js`,
        content: `export const edition = ${edits};\n`,
      });
    }
    if (!isShown) return done({ phase: "final-acceptance-pass", note: "Fine." });
    reviews += 1;
    if (reviews === 1) {
      const findings = [
        "A code expires at midnight UTC, which is the afternoon for some of the shop's customers.",
      ];
      return done({ phase: "changes-requested", note: "One gap: the expiry.", findings });
    }
    onSecondReview();
    return new Promise(() => {});
  };
}
