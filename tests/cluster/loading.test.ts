import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";

test("outside the cluster's folder, only what is about a cluster imports it before it is needed", async () => {
  const { metafile } = await build({
    absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
    entryPoints: ["src/hub.ts", "src/cli/main.ts", "src/plugin/commands/execute.ts"],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    metafile: true,
    outdir: "unwritten",
    write: false,
    logLevel: "error",
  });
  const files = Object.entries(metafile.inputs).map(([path, { imports }]) => ({
    path,
    eager: imports.filter(({ kind }) => kind !== "dynamic-import").map((each) => each.path),
  }));

  const loading = new Set([
    "bullmq",
    "pg",
    ...files.map(({ path }) => path).filter((path) => path.startsWith("src/cluster/")),
  ]);
  for (const loaded of loading)
    for (const { path, eager } of files) if (eager.includes(loaded)) loading.add(path);

  expect([...loading].filter((path) => /^src\/(?!cluster\/)/.test(path)).sort()).toEqual([
    "src/cli/commands/worker.ts",
    "src/cli/runs/remote.ts",
    "src/cli/worker/runner.ts",
    "src/plugin/commands/remote.ts",
  ]);
});
