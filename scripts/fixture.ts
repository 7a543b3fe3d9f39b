import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { AnyStateNode } from "xstate";
import { version } from "../src/contract/version.ts";
import { charts } from "../src/machines/charts.ts";
import { folderOf, openCopy, type Sample, startStillHub } from "../tests/fixtures/corpus.ts";
import { calmScenario } from "../tests/simulation/scenario.ts";
import { simulate } from "../tests/simulation/simulate.ts";
import type { World } from "../tests/simulation/world.ts";
import { collectAnswers } from "./fixture-answers.ts";
import { hostOf, type Moment, type Recipe, recipes } from "./fixture-samples.ts";

// Run at a release. Stops a simulation for each recipe, and keeps its database with this version's answers about it.

const MOST_SEEDS = 30;

/** Undefined until the hub has started. */
async function look(world: World): Promise<Moment | undefined> {
  const relay = world.hubs.current?.relay;
  if (!relay) return undefined;
  const { runs } = await relay.call("run_list", {}, { as: "person" });
  const { tasks } = await relay.call("task_list", {}, { as: "person" });
  return { world, runs, tasks, isSettled: (await world.store.db.effect.count()) === 0 };
}

/** Undefined if this seed never comes to the recipe's moment. */
async function play({ scenario, settings, arrange, interlude, stopWhen }: Recipe, seed: number) {
  const tokens: Sample["tokens"] = [];
  let phase: "before" | "interlude" | "after" | "stopped" = interlude ? "before" : "after";
  const world = await simulate(
    { ...calmScenario(), messages: 0, tasks: 0, ...scenario, seed },
    {
      onStart(world) {
        const context = hostOf(world);
        Object.assign(context, { options: { ...(context.options as object), ...settings } });
        arrange?.(world);
      },
      async stopWhen(world) {
        const moment = await look(world);
        if (moment && phase === "before" && interlude?.when(moment)) {
          phase = "interlude";
          // Not awaited, because it needs the simulation to go on.
          void interlude.act(moment, tokens).then(() => (phase = "after"));
        } else if (moment && phase === "after" && stopWhen(moment)) phase = "stopped";
        return phase === "stopped";
      },
    },
  );
  if (world.referee.breach) throw new Error(`Seed ${seed}: ${world.referee.breach}`);
  return world.isOver ? undefined : { world, tokens };
}

async function databaseOf({ store }: World): Promise<Buffer> {
  const scratch = mkdtempSync(join(tmpdir(), "team-relay-corpus-"));
  try {
    await store.db.$executeRaw`VACUUM INTO ${join(scratch, "relay.db")}`;
    return readFileSync(join(scratch, "relay.db"));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

async function makeSample(name: string, recipe: Recipe): Promise<{ database: Buffer; sample: Sample }> {
  for (let seed = 1; seed <= MOST_SEEDS; seed++) {
    const played = await play(recipe, seed);
    if (!played) continue;
    const { disk, scenario } = played.world;
    const database = await databaseOf(played.world);
    const copy = await openCopy(database);
    const hub = await startStillHub(copy.store, disk.now);
    const answers = await collectAnswers(hub, disk.owed.members).finally(() => hub.stop().then(copy.close));
    console.log(`${name}: seed ${seed}, ${answers.length} answers`);
    return { database, sample: { steps: scenario.steps, disk, tokens: played.tokens, answers } };
  }
  throw new Error(
    `No seed came to the moment of "${name}". Change its recipe in scripts/fixture-samples.ts.`,
  );
}

const leavesOf = ({ states, path, type }: AnyStateNode): string[] =>
  type === "atomic" || type === "final" ? [path.join(".")] : Object.values(states).flatMap(leavesOf);

const folder = folderOf(version);
if (existsSync(folder)) {
  console.error(`${version} has a corpus already. That of a released version is never made again.`);
  process.exit(1);
}

const files = new Map<string, Buffer | string>();
files.set("leaf-states.txt", `${leavesOf(charts.run.root).join("\n")}\n`);
for (const [name, recipe] of Object.entries(recipes)) {
  const { database, sample } = await makeSample(name, recipe);
  files.set(`${name}.sqlite.gz`, gzipSync(database, { level: 9 }));
  files.set(`${name}.json.gz`, gzipSync(JSON.stringify(sample), { level: 9 }));
}
mkdirSync(folder);
for (const [file, content] of files) writeFileSync(join(folder, file), content);
console.log(`Wrote ${folder}. Check it with \`npx vitest run tests/fixtures\`.`);
