import { isNewer } from "../contract/version.ts";

/** The oldest version of each major that Team Relay is tested on. */
export const oldestVersions = { 1: "1.18.33", 2: "2.2.5" } as const;

export type Major = keyof typeof oldestVersions;

export const supportedVersions = `Team Relay works with OpenCode 2 (${oldestVersions[2]} or later) and OpenCode 1 (${oldestVersions[1]} or later).`;

/** The major of a version such as "2.2.5", or `undefined` if Team Relay does not work with that version. */
export function supportedMajor(version: string): Major | undefined {
  const [numbers, major] = /^(\d+)\.\d+\.\d+/.exec(version) ?? [];
  if (!numbers || !major || !(major in oldestVersions)) return undefined;
  const known = Number(major) as Major;
  return isNewer(oldestVersions[known], numbers) ? undefined : known;
}

export function isSupported(version: string): boolean {
  return supportedMajor(version) !== undefined;
}
