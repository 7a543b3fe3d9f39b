/** Imports a module of this package's TypeScript source, which Bun runs as it is and Node does not. */
export async function importSource(path) {
  const url = new URL(path, import.meta.url).href;
  if (process.versions.bun) return import(url);
  const { tsImport } = await import("tsx/esm/api");
  return tsImport(url, { parentURL: import.meta.url, tsconfig: false });
}
