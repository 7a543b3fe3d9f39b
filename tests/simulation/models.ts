import { agentOf } from "../../src/contract/roles.ts";
import { KEPT_TEST } from "./commands.ts";
import { MARKERS, worktreeAt } from "./repository.ts";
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
  const role = [planner, tester, implementer, judge, reviewer].find(
    ({ name }) => agentOf(name) === session.info.agent,
  );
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
  return { ...conduct, ...("text" in mishap && { onSaid: undefined }), ...mishap };
}

/** Two runs conflict only if they write the same files. */
function filesFor({ scenario }: World, runId: string) {
  return stepFiles(scenario.steps).map((file) => (scenario.runsOverlap ? file : `${runId}/${file}`));
}

function planner(world: World, session) {
  const prompts = promptsIn(session);
  const brief = prompts.findLast((text) => /^(Plan|Answer) this/m.test(text));
  if (/^Answer this/m.test(brief)) return { text: "It is so.\n[TEAM_DONE]" };
  if (world.scenario.mayAnswer && world.mishap("model: answers"))
    return { text: done({ answer: "It is so." }) };

  const steps = filesFor(world, session.info.title.match(/run-\w+/)[0]).map((file, index) => ({
    id: "abc"[index],
    title: `Step ${"abc"[index]}`,
    instructions: `Write <${file}>`,
    dependsOn: index === 2 ? ["a"] : [],
    files: [file],
  }));
  const fixes = prompts.at(-1).includes("old.txt") && world.random.chance(0.3) ? ["old.txt"] : [];
  return { text: done({ note: "A file a step.", steps, fixes }) };
}

function tester(world: World, { info }) {
  if (world.mishap("model: cannot reproduce"))
    return { text: done({ reproduced: false, note: "It works." }) };
  const text = world.mishap("model: a test that passes") ? "passes" : "needs fixed.txt";
  const work = () => Object.assign(worktreeAt(world, info.directory).edits, { "shows.txt": text });
  return { work, text: "[TEAM_DONE] It fails." };
}

function judge(_: World, session) {
  const labels = [
    ...promptsIn(session)
      .join("\n")
      .matchAll(/^## Candidate (\w)/gm),
  ];
  return { text: done({ choice: labels.at(-1)[1], note: "The best." }) };
}

function implementer(world: World, session) {
  const { directory } = session.info;
  const { runId } = worktreeAt(world, directory);
  const brief =
    promptsIn(session).findLast((text) => /^The team's task:|^The work needs another round/m.test(text)) ??
    "";
  const isRework = /^The work needs/m.test(brief);
  const step = /Your step:.*?<(.*?)>/s.exec(brief)?.[1];
  const asked = [...brief.matchAll(/Rewrite <(.*?)>/g)].map(([, name]) => name);
  if (brief.includes('"dispute"') && world.mishap("model: disputes a test"))
    return { text: done({ dispute: "No." }) };
  const isFaulty = !isRework && world.mishap("model: bug");
  const removesTest = !isRework && world.mishap("model: removes a test");
  const isMissed = brief.includes("These tests no longer guard");
  const givesReason = isMissed && !world.mishap("model: restores the test");

  function work() {
    const { edits, files, repository } = worktreeAt(world, directory);
    const toFix = Object.keys(files).filter((name) => files[name] === MARKERS || files[name] === "bug");
    const fixed = [...asked, ...toFix];
    const reworked = fixed.length > 0 || isMissed ? fixed : ["rework.txt"];
    for (const name of isRework ? reworked : step ? [step] : filesFor(world, runId))
      edits[name] = isFaulty ? "bug" : `written at ${world.timeline.now()}`;
    if (asked.includes("fixed.txt")) edits["fixed.txt"] = "fixed";
    if (removesTest) edits[KEPT_TEST] = null;
    if (isMissed && !givesReason) edits[KEPT_TEST] = repository.base[KEPT_TEST] ?? null;
  }
  if (!givesReason) return { work, text: "[TEAM_DONE] Written." };
  const text = done({ note: "It had to go.", removedTests: { [KEPT_TEST]: "The task replaces it." } });
  return { work, text, onSaid: () => world.acceptance.gaveReason(runId) };
}

function reviewer(world: World, session) {
  const { directory, title } = session.info;
  const { runId, repository, edits } = worktreeAt(world, directory);
  world.acceptance.reviewing(runId);
  if (world.mishap("tree changed under review")) edits["stray.txt"] = `${world.timeline.now()}`;
  else if (world.mishap("model: findings"))
    return { text: done({ phase: "changes-requested", findings: ["Say more."] }) };

  const seen = { base: repository.base, files: worktreeAt(world, directory).files };
  const consents = world.scenario.reviewersConsent && promptsIn(session).join().includes("no longer run");
  const removedTests = consents ? [KEPT_TEST] : [];
  return {
    text: done({ phase: "final-acceptance-pass", note: "Good.", removedTests }),
    onSaid: () => world.acceptance.passed(runId, /^[a-z]+/.exec(title)[0], seen, consents),
  };
}
