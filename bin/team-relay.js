#!/usr/bin/env node
// The package ships TypeScript source. OpenCode's Bun runs that as it is; Node needs a loader.
if (!process.versions.bun) {
  const { register } = await import("tsx/esm/api");
  register({ tsconfig: false });
}
await import("../src/cli/main.ts");
