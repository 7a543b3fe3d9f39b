import manifest from "../../package.json" with { type: "json" };

export const version: string = manifest.version;

/** Compares the three numbers of two versions. */
export function isNewer(one: string, other: string): boolean {
  const release = (full: string): string => full.replace(/[-+].*/, "");
  return release(one).localeCompare(release(other), "en", { numeric: true }) > 0;
}
