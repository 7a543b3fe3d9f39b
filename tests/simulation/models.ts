import { agentOf } from "../../src/contract/roles.ts";
import { worktreeAt } from "./workspaces.ts";
import type { World } from "./world.ts";

const done = (fields: object) => `[TEAM_DONE] ${JSON.stringify(fields)}`;

export const promptsIn = ({ messages }): string[] =>
  messages.filter(({ info }) => info.role === "user").map(({ parts }) => parts[0].text);

export const stepFiles = (count: number) => ["a", "b", "c"].slice(0, count).map((id) => `${id}.txt`);

/** What the session's model does with its latest prompt. It knows only what it was told in that session. */
export function conductOf(world: World, session) {
  const slips = world.mishapsLeft > 0 && world.random.chance(world.scenario.modelFaults);
  if (slips) world.mishapsLeft -= 1;
  const role = [planner, implementer, reviewer].find(({ name }) => agentOf(name) === session.info.agent);
  const conduct = role?.(world, session) ?? {
    text: `Answer to ${promptsIn(session).at(-1).match(/<.*?>/g)}`,
  };
  if (!slips) return conduct;

  const mishaps = {
    unauthorized: { failure: 401 },
    overloaded: { failure: 529 },
    retry: { failure: "retry" },
  };
  const workerMishaps = {
    "usage limit": { failure: "limit" },
    hang: { failure: "hang" },
    "no signal": { text: "That should do it." },
    "progress only": { text: "[TEAM_PROGRESS] Halfway." },
    blocker: { text: "[TEAM_BLOCKER] Which way?" },
  };
  const [name, mishap] = world.random.pick(Object.entries({ ...mishaps, ...(role && workerMishaps) }));
  world.note(`model: ${name}`);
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
