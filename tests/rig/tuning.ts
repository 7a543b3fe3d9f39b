import { existsSync, linkSync, mkdirSync, readdirSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";

// Settings that save the tests processor time, and change nothing about what a program does.

/** For OpenCode and the hub, which live for a minute here and not for a day. */
export const shortLivedBun = {
  // Most optimized code would never repay its compilation.
  BUN_JSC_useFTLJIT: "0",
  BUN_JSC_useOMGJIT: "0",
  BUN_JSC_thresholdForOptimizeSoon: "4000",
  BUN_JSC_thresholdForOptimizeAfterWarmUp: "4000",
  BUN_JSC_thresholdForOptimizeAfterLongWarmUp: "4000",
  // Collect garbage when there is much of it, and on one thread, since the other cores are busy.
  BUN_GC_TIMER_DISABLE: "1",
  BUN_JSC_largeHeapSize: String(256 * 2 ** 20),
  BUN_JSC_numberOfGCMarkers: "1",
  // Each sandbox has a new home folder, so its own cache would always be empty.
  BUN_RUNTIME_TRANSPILER_CACHE_PATH: join(tmpdir(), `team-relay-tests-bun-${userInfo().username}`),
};

/**
 * Gives one temporary folder what tsx has compiled in another, or the command would compile all of its source again
 * in each sandbox. tsx refuses a cache that is a symbolic link.
 */
export function shareCompiledSource(from: string, to: string) {
  const cache = `tsx-cache-${process.geteuid?.()}`;
  const [source, target] = [join(from, cache), join(to, cache)];
  if (!existsSync(source)) return;
  mkdirSync(target, { recursive: true, mode: 0o700 });
  const known = new Set(readdirSync(target));
  for (const name of readdirSync(source).filter((each) => !known.has(each))) {
    try {
      linkSync(join(source, name), join(target, name));
    } catch {
      // Another test was quicker, or tsx has expired the entry.
    }
  }
}

const mallocSettings = [
  "hugetlb=1",
  "arena_max=1",
  `top_pad=${16 * 2 ** 20}`,
  `mmap_threshold=${32 * 2 ** 20}`,
  `trim_threshold=${256 * 2 ** 20}`,
];

/**
 * For a Node process that starts many programs. Node forks for each, and on Linux a fork copies the page tables of all
 * that `malloc` holds, which can cost more than running git. Huge pages need far fewer entries.
 */
export const oftenForkingNode = {
  GLIBC_TUNABLES: mallocSettings.map((setting) => `glibc.malloc.${setting}`).join(":"),
};
