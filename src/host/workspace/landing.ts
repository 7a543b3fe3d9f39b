import { join } from "node:path";
import { z } from "zod";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { Landing } from "../../contract/workspace.ts";
import { exclusively } from "./exclusive.ts";
import { FileSwap, kindOf } from "./file-swap.ts";
import { entryAt, foldersAbove, namesIn, readRecord, writeRecord } from "./files.ts";
import { joinFields } from "./git.ts";
import { commitTree, mergeCommits, pathsBetween } from "./history.ts";
import { landingCommand } from "./landing-command.ts";
import { keepLineEndings } from "./line-endings.ts";
import { type Site, tipOf } from "./site.ts";
import { withScratchIndex } from "./snapshot.ts";

const LastLanding = z.object({ tip: z.string(), applied: z.boolean() });
type LastLanding = z.infer<typeof LastLanding>;

function recordOf({ paths }: Site): string {
  return join(paths.state, "landing.json");
}

/** Gives the work sole use of the user's tree, with no half-made landing of this run in it. */
export function afterLastLanding<Result>(
  site: Site,
  work: (last: LastLanding | undefined, swap: FileSwap) => Promise<Result>,
): Promise<Result> {
  return exclusively(`landing in ${site.repository.commonDir}`, async () => {
    const swap = new FileSwap(site.repository.root, join(site.paths.state, "landing"));
    const last = await readRecord(recordOf(site), LastLanding);
    await (last?.applied ? swap.forget() : swap.backOut());
    return work(last, swap);
  });
}

export async function land(site: Site, mode: "apply" | "branch"): Promise<Landing> {
  const { branch, base } = site.workspace;
  if (!branch) return { status: "applied" };
  return afterLastLanding(site, async (last, swap) => {
    const tip = await tipOf(site);
    if (last?.applied && last.tip === tip) return { status: "applied" };
    await writeRecord(recordOf(site), { tip, applied: false });

    const touched = await pathsBetween(site.git, base, tip);
    // Before the files are hashed, so that an edit at any later moment shows as a difference from the backup.
    if (mode === "apply") await swap.backUp(touched);
    const current = await currentTree(site, touched);
    const obstacles = await obstaclesTo(site, tip, touched);
    const command = (): Promise<string> => landingCommand(site, { tip, touched, current, obstacles });
    if (mode === "branch") return { status: "on_branch", branch, command: await command() };

    const ours = await commitTree(site.git, current, [base], "The user's tree at landing");
    const merged = await mergeCommits(site.git, ours, tip);
    let files = [...new Set([...obstacles, ...merged.conflicts])];
    if (files.length === 0) files = await swapIn(site, swap, current, merged.tree);
    if (files.length === 0) await writeRecord(recordOf(site), { tip, applied: true });
    await swap.forget();
    return files.length === 0
      ? { status: "applied" }
      : { status: "collided", branch, command: await command(), files };
  });
}

/** The base, with the touched paths read from disk, whatever the user's index or ignore rules say of them. */
function currentTree({ git, paths, workspace }: Site, touched: string[]): Promise<string> {
  return withScratchIndex({ git, scratch: paths.scratch }, async (indexed) => {
    const present: string[] = [];
    const absent: string[] = [];
    for (const path of touched) ((await kindOf(git.folder, path)) ? present : absent).push(path);
    await indexed.run(["read-tree", workspace.base]);
    await indexed.run(["update-index", "--force-remove", "-z", "--stdin"], joinFields(absent));
    await indexed.run(["update-index", "--add", "--replace", "-z", "--stdin"], joinFields(present));
    return indexed.run(["write-tree"]);
  });
}

/** What the merge cannot see: a file or link where a folder must go, and a full folder where a file must. */
async function obstaclesTo({ git, workspace }: Site, tip: string, touched: string[]): Promise<string[]> {
  const merging = new Set(touched);
  const holdsOthers = async (path: string): Promise<boolean> => {
    const entry = await entryAt(join(git.folder, path));
    if (!entry?.isDirectory()) return entry !== undefined && !merging.has(path);
    for (const name of await namesIn(join(git.folder, path))) {
      if (await holdsOthers(`${path}/${name}`)) return true;
    }
    return false;
  };
  const obstacleTo = async (path: string): Promise<string | undefined> => {
    for (const folder of foldersAbove(path)) {
      const entry = await entryAt(join(git.folder, folder));
      if (!entry?.isDirectory()) return entry && !merging.has(folder) ? folder : undefined;
    }
    return (await holdsOthers(path)) ? path : undefined;
  };
  const obstacles = new Set(await twinsAmong(git.folder, touched));
  for (const path of await pathsBetween(git, workspace.base, tip, "d")) {
    const obstacle = await obstacleTo(path);
    if (obstacle) obstacles.add(obstacle);
  }
  return [...obstacles];
}

/** Where case is ignored, a file renamed from `a` to `A` seems to be there twice, and would only be deleted. */
async function twinsAmong(root: string, paths: string[]): Promise<string[]> {
  const seen = new Set<string>();
  const twins: string[] = [];
  for (const path of paths) {
    const entry = await entryAt(join(root, path));
    const identity = `${entry?.ino} ${path.toLowerCase()}`;
    if (entry && seen.has(identity)) twins.push(path);
    seen.add(identity);
  }
  return twins;
}

async function swapIn({ git, paths }: Site, swap: FileSwap, from: string, to: string): Promise<string[]> {
  const [deleted, written] = await Promise.all([
    pathsBetween(git, from, to, "D"),
    pathsBetween(git, from, to, "d"),
  ]);
  await withScratchIndex({ git, scratch: paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", to]);
    await indexed.run(["checkout-index", `--prefix=${swap.after}/`, "-z", "--stdin"], joinFields(written));
  });
  for (const path of written) await keepLineEndings(git, [from, to], swap.after, path);
  try {
    return await swap.apply([...deleted, ...written]);
  } catch (cause) {
    const message = `The change could not be written to ${git.folder}: ${messageOf(cause)}. It is safe on its branch. Mend that, then resume the run.`;
    throw new RelayError("STORAGE_FAILED", message, { cause });
  }
}
