import type { Environment } from "../../contract/home.ts";
import { isRecord } from "../../contract/records.ts";
import { readEnvFiles } from "./env-files.ts";
import { keyForms } from "./key-forms.ts";
import { committedAmong, isDefault } from "./public-values.ts";
import { secretValuesOf } from "./secret-values.ts";

/** Replaces each secret in a text. It is for text that leaves the host, and never for what lands. */
export interface Mask {
  (text: string): string;
  /** The secrets that it knows by their value and not by their form, the longest first. */
  readonly values?: readonly string[];
}

/** It has no quote or backslash, so JSON stays JSON. */
const MASKED = "[masked]";

/** Masks the known forms of keys, and the secret values among these variables. */
export function maskOf(environments: readonly Environment[]): Mask {
  return maskOfValues(environments.flatMap(secretValuesOf));
}

/** The user's project, and then any of a run's directories. */
export type Folders = readonly [project: string, ...others: string[]];

/**
 * As `maskOf`, with the env files in these folders as they are now, and without the values that the project has
 * committed. Git runs with the first of the environments.
 */
export async function loadMask(environments: readonly Environment[], folders: Folders): Promise<Mask> {
  const inFiles = await Promise.all([...new Set(folders)].map(readEnvFiles));
  const values = [...new Set([...environments, ...inFiles.flat()].flatMap(secretValuesOf))];
  const committed = await committedAmong(values, folders[0], environments[0] ?? {});
  return maskOfValues(values.filter((value) => !committed.includes(value)));
}

function maskOfValues(secrets: readonly string[]): Mask {
  // Longest first, or a secret that holds another would be masked only in part.
  const values = [...new Set(secrets)].sort((a, b) => b.length - a.length);
  const maskKey = (match: string, kept: string): string =>
    isDefault(match.slice(kept.length)) ? match : kept + MASKED;
  const mask: Mask = (text) =>
    maskValues(
      keyForms.reduce((rest, form) => rest.replace(form, maskKey), text),
      values,
    );
  return Object.assign(mask, { values });
}

export function maskValues(text: string, values: readonly string[]): string {
  return values.reduce((rest, value) => rest.replaceAll(value, MASKED), text);
}

/** A copy of JSON data, in which every string is masked. With `fields`, only those under one of these names are. */
export function maskData<Data>(data: Data, mask: Mask, fields?: readonly string[]): Data {
  if (typeof data === "string") return (fields ? data : mask(data)) as Data;
  if (Array.isArray(data)) return data.map((item: unknown) => maskData(item, mask, fields)) as Data;
  if (!isRecord(data)) return data;
  const entries = Object.entries(data).map(([name, value]) => [
    name,
    maskData(value, mask, fields?.includes(name) ? undefined : fields),
  ]);
  return Object.fromEntries(entries) as Data;
}
