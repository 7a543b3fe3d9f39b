// The `./failures` export. The source is TypeScript, which Bun runs as it is and Node does not.
const source = new URL("host/failures/index.ts", import.meta.url).href;

export const { classifyFailure, sanitize } = process.versions.bun
  ? await import(source)
  : await (await import("tsx/esm/api")).tsImport(source, { parentURL: import.meta.url, tsconfig: false });
