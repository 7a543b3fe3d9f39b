import { isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

const checkout = fileURLToPath(new URL("../..", import.meta.url));

/** OpenCode hands these to a TUI plugin, which must share its copies. */
const givenByOpenCode = ["@opentui/solid", "solid-js"];
/** Never imported. Fastify would take a later version, whose `cookie` makes npm warn on Node 20. */
const heldBack = ["light-my-request"];

test("the dependencies are the packages that the shipped code imports at run time", async () => {
  const { metafile } = await build({
    absWorkingDir: checkout,
    entryPoints: ["bin/*.js", "src/**/*.js", "src/**/*.ts", "src/**/*.tsx", "prisma/generated/**/*.ts"],
    bundle: true,
    external: ["*"],
    format: "esm",
    metafile: true,
    outdir: "unwritten",
    outExtension: { ".js": ".mjs" },
    entryNames: "[dir]/[name]-[hash]",
    write: false,
    logLevel: "error",
  });
  const imported = Object.values(metafile.outputs)
    .flatMap(({ imports }) => imports.map(({ path }) => path))
    .filter((path) => !path.startsWith(".") && !isBuiltin(path))
    .map((path) => /^(@[^/]+\/)?[^/]+/.exec(path)[0]);

  expect(new Set([...imported, ...heldBack])).toEqual(
    new Set([...Object.keys(manifest.dependencies), ...givenByOpenCode]),
  );
});

test.each(["v1/server.ts v1/directory.ts", "v2/setup.ts v2/directory.ts"])(
  "opening a project with %s loads only small packages",
  async (entries) => {
    const leaveDynamicImports = (bundler) =>
      bundler.onResolve({ filter: /./ }, ({ kind }) => ({ external: kind === "dynamic-import" }));
    const { metafile } = await build({
      absWorkingDir: checkout,
      entryPoints: entries.split(" ").map((entry) => `src/plugin/${entry}`),
      bundle: true,
      platform: "node",
      format: "esm",
      metafile: true,
      outdir: "unwritten",
      write: false,
      plugins: [{ name: "static imports", setup: leaveDynamicImports }],
    });
    const loaded = Object.entries(metafile.inputs).filter(([path]) => path.includes("node_modules"));

    expect(loaded.length).toBeGreaterThan(0);
    expect(loaded.reduce((sum, [, { bytes }]) => sum + bytes, 0)).toBeLessThan(50_000);
  },
);
