import { stageKinds } from "../../src/machines/stages/kinds.ts";
import { readWorkflow } from "../../src/machines/workflow/read.ts";
import { defaultWorkflow } from "../../src/relay/runs/workflows.ts";
import { PROJECT_CHECK } from "./commands.ts";
import { type Random, randomOf } from "./random.ts";

const roles = {
  security: { access: "read", prompt: "Look for leaks." },
  stylist: { access: "read", prompt: "Look at the style." },
  builder: { access: "write", prompt: "Build it." },
};

/** A workflow, with the text of its file unless it is built in. */
export const team: ReturnType<typeof defaultWorkflow> & { text?: string } = defaultWorkflow();

/** Throws if the product refuses it. */
export function workflowFrom(stages: object): typeof team {
  const named = Object.values(stages).flatMap((stage) => stage.roles ?? stage.role);
  const used = Object.entries(roles).filter(([name]) => named.includes(name));
  const text = JSON.stringify({ roles: Object.fromEntries(used), stages });
  return { ...readWorkflow({ name: "own", path: "own.yaml", text }).workflow, text };
}

/** The options to choose from, for each kind of stage that has any. */
const optionsOf: Record<string, (random: Random) => object> = {
  plan: ({ pick }) => ({ role: pick([undefined, undefined, "security"]) }),
  implement: ({ pick }) => ({ role: pick([undefined, undefined, "builder"]) }),
  run: ({ pick }) => ({ command: pick(["format", "format", "lint"]) }),
  check: ({ pick }) => ({
    commands: pick([undefined, undefined, undefined, ["lint"], ["generate"], ["lint", PROJECT_CHECK]]),
  }),
  review({ pick, between }) {
    const panel = ["reviewer", "security", "stylist"].slice(pick([0, 0, 1]), pick([2, 3]));
    return pick([{}, { roles: panel }, { roles: panel, quorum: between(1, panel.length) }]);
  },
  ask: ({ pick }) => ({ role: pick([undefined, "reviewer", "builder"]) }),
};

function randomStages(random: Random) {
  const { between, chance, pick } = random;
  const anyKind = () => pick([...Object.keys(stageKinds), "check", "review"]);
  const kinds = Array.from({ length: between(1, 5) }, anyKind);
  // Otherwise most of the valid ones would change no file, and so land nothing.
  if (chance(0.85)) kinds.splice(between(0, 1), 0, "implement");
  if (chance(0.15)) kinds.splice(kinds.indexOf("implement") + 1, 0, "select");
  const names = kinds.map((kind, index) => `${kind}${index + 1}`);
  const stages = kinds.map((kind, index) => {
    const overridden = Object.keys(stageKinds[kind].outcomes).filter(() => chance(0.25));
    const on = Object.fromEntries(
      overridden.map((outcome) => [outcome, pick([...names, "landing", "failed"])]),
    );
    const candidates = kind === "implement" && kinds[index + 1] === "select" ? between(2, 3) : undefined;
    return [
      names[index],
      { kind, candidates, ...optionsOf[kind]?.(random), ...(overridden.length > 0 && { on }) },
    ];
  });
  return Object.fromEntries(stages);
}

/** The first of the seed's candidates that the product accepts. */
export function randomWorkflow(seed: number) {
  const random = randomOf(`workflow ${seed}`);
  const fewestStages = random.between(1, 5);
  for (;;) {
    const stages = randomStages(random);
    if (Object.keys(stages).length < fewestStages) continue;
    try {
      return workflowFrom(stages);
    } catch (error) {
      if (error.code !== "INVALID_WORKFLOW") throw error;
    }
  }
}
