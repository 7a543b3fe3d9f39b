import { agentOf } from "../../src/contract/roles.ts";
import { worktreeAt } from "./workspaces.ts";
import type { World } from "./world.ts";

const done = (fields: object) => `[TEAM_DONE] ${JSON.stringify(fields)}`;

export const promptsIn = ({ messages }): string[] =>
  messages.filter(({ info }) => info.role === "user").map(({ parts }) => parts[0].text);

export const stepFiles = (count: number) => ["a", "b", "c"].slice(0, count).map((id) => `${id}.txt`);

const mishaps = {
  unauthorized: { mishap: 401 },
  "server error": { mishap: 500 },
  overloaded: { mishap: 529 },
  retry: { mishap: "retry" },
};
const workerMishaps = {
  "usage limit": { mishap: "limit" },
  "no credit": { mishap: 402 },
  "hung tool": { mishap: "hung tool" },
  "no signal": { text: "That should do it." },
  "progress only": { text: "[TEAM_PROGRESS] Halfway." },
  blocker: { text: "[TEAM_BLOCKER] Which way?" },
};
/** Each of these may last for several prompts. */
const habits = {
  loop: { command: () => "cat sum.txt" },
  cycle: { command: (count) => `cat ${count % 3}.txt` },
  "cut off": { mishap: "length" },
  silent: { mishap: "silence" },
  "empty streams": { mishap: "empty" },
};

/** What the session's model does with its latest prompt. It knows only what it was told in that session. */
export function conductOf(world: World, session) {
  const role = [planner, implementer, reviewer].find(({ name }) => agentOf(name) === session.info.agent);
  const conduct = role?.(world, session) ?? {
    text: `Answer to ${promptsIn(session).at(-1).match(/<.*?>/g)}`,
  };
  // A habit outlasts its session, and the change to another model.
  const place = `${session.info.agent} in ${session.info.directory}`;
  const kept = world.habits.get(place)?.pop();
  if (kept) return { ...conduct, ...kept };
  if (world.mishapsLeft === 0 || !world.random.chance(world.scenario.modelFaults)) return conduct;

  world.mishapsLeft -= 1;
  const tireless = world.scenario.requestBudget < 100 && {
    "never done": { command: (count) => `echo ${count}` },
  };
  const possible = { ...mishaps, ...(role && { ...workerMishaps, ...habits, ...tireless }) };
  const [name, mishap] = world.random.pick(Object.entries(possible));
  world.note(`model: ${name}`);
  if (name in habits) world.habits.set(place, Array(world.random.between(0, 3)).fill(mishap));
  return { ...conduct, ...mishap };
}

function planner({ scenario }: World) {
  const steps = stepFiles(scenario.steps).map((file, index) => ({
    id: file[0],
    title: `Step ${file[0]}`,
    instructions: `Write <${file}>`,
    dependsOn: index === 2 ? ["a"] : [],
    files: [file],
  }));
  return { text: done({ note: "A file a step.", steps }) };
}

function implementer(world: World, session) {
  const brief = promptsIn(session).findLast((text) =>
    /^Your step:|^The work needs another round/m.test(text),
  );
  const file = /Your step:.*?<(.*?)>/s.exec(brief ?? "")?.[1];
  const isFaulty = file && world.mishap("model: bug");
  function work() {
    const { edits, repository } = worktreeAt(world, session.info.directory);
    const fixed = Object.keys(repository.files).filter((name) => repository.files[name] === "bug");
    for (const name of file ? [file] : [...fixed, "rework.txt"])
      edits[name] = isFaulty ? "bug" : `written at ${world.timeline.now()}`;
  }
  return { work, text: "[TEAM_DONE] Written." };
}

function reviewer(world: World, session) {
  const { repository } = worktreeAt(world, session.info.directory);
  if (world.mishap("tree changed under review")) repository.files["stray.txt"] = `${world.timeline.now()}`;
  else if (world.mishap("model: findings"))
    return { text: done({ phase: "changes-requested", findings: ["Say more."] }) };
  return { text: done({ phase: "final-acceptance-pass", note: "Good." }) };
}
