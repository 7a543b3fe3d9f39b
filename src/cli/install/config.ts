import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { findNodeAtLocation, type Node } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import { isPresent } from "../../client/settings/files.ts";
import { parseJsonc } from "../../client/settings/jsonc.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { appendItem, lineEndingOf, removeItem, sourceOf } from "./edits.ts";
import { type Target, targetOf } from "./spec.ts";

const byteOrderMark = "\uFEFF";

/** One of OpenCode's config files. Edits give a new value, and only `save` touches the disk. */
export interface Config {
  readonly file: string;
  readonly hasByteOrderMark: boolean;
  readonly text: string;
}

/** OpenCode 1 has `plugin`, with `[spec, options]`. OpenCode 2 adds `plugins`, with `{package, options}`. */
const listKeys = ["plugins", "plugin"] as const;

export type ListKey = (typeof listKeys)[number];

/** An item of a list of plugins that names this package. */
export interface Entry {
  readonly config: Config;
  readonly key: ListKey;
  readonly item: Node;
  readonly spec: Node;
  readonly options?: Node;
  readonly target: Exclude<Target, "other">;
}

export function readConfig(file: string): Config {
  try {
    const config = decode(file);
    assertEditable(parseConfig(config.text));
    return config;
  } catch (cause) {
    const message = `Cannot edit ${file}: ${reasonOf(cause)} No file was changed. Fix it and run the command again.`;
    throw new RelayError("INVALID_SETTINGS", message, { cause });
  }
}

/** Why a file cannot be parsed, or undefined if it can. */
export function syntaxErrorIn(file: string): string | undefined {
  try {
    parseConfig(decode(file).text);
    return undefined;
  } catch (error) {
    return reasonOf(error);
  }
}

/** Undefined for a text with no value. Throws a SyntaxError that quotes nothing, since a config may hold keys. */
export function parseConfig(text: string): Node | undefined {
  let root: Node | undefined;
  try {
    root = parseJsonc(text);
  } catch (error) {
    // An invisible character is worth naming, and is no secret.
    throw new SyntaxError(messageOf(error).replace(/, at `(?!<U\+\w+>`).*`: /s, ": "));
  }
  if (root && root.type !== "object") throw new SyntaxError("it must hold one object.");
  return root;
}

export function newConfig(file: string): Config {
  const schema = `https://opencode.ai/${basename(file).startsWith("tui.") ? "tui" : "config"}.json`;
  return { file, hasByteOrderMark: false, text: `${JSON.stringify({ $schema: schema }, null, 2)}\n` };
}

export function pluginListOf({ text }: Config, key: ListKey): Node | undefined {
  const root = parseConfig(text);
  return root && findNodeAtLocation(root, [key]);
}

/** The entry whose options win comes first. */
export function entriesOf(config: Config): Entry[] {
  return listKeys.flatMap((key) =>
    (pluginListOf(config, key)?.children ?? []).flatMap((item) => {
      const [spec, options] = partsOf(item);
      if (spec?.type !== "string") return [];
      const target = targetOf(spec.value, dirname(config.file));
      return target === "other" ? [] : { config, key, item, spec, options, target };
    }),
  );
}

/** `item` is JSON text. */
export function withEntry(config: Config, key: ListKey, item: string): Config {
  const { text } = config;
  const list = pluginListOf(config, key);
  if (list) return { ...config, text: appendItem(text, list, item) };
  const property = `"${key}": [${item}]`;
  const root = parseConfig(text);
  if (root) return { ...config, text: appendItem(text, root, property) };

  const lines = [text.trimEnd(), "{", `  ${property}`, "}"].filter(Boolean);
  return { ...config, text: lines.map((line) => line + lineEndingOf(text)).join("") };
}

/** A list that is left empty goes too, unless it has a comment. */
export function withoutEntry({ config, key, item }: Entry): Config {
  const text = removeItem(config.text, item);
  const property = pluginListOf({ ...config, text }, key)?.parent;
  const isEmpty = property && /^"\w+"\s*:\s*\[\s*\]$/.test(sourceOf(text, property));
  return { ...config, text: isEmpty ? removeItem(text, property) : text };
}

export function withoutEntries(config: Config): Config {
  const [entry] = entriesOf(config);
  return entry ? withoutEntries(withoutEntry(entry)) : config;
}

/** Replaces each file in one step, through a link and with its mode. `byHand` says what to do if that fails. */
export function save(configs: readonly Config[], byHand: string): void {
  const forEachConfig = (action: (config: Config) => void): void => {
    for (const config of configs) {
      try {
        action(config);
      } catch (cause) {
        throw new RelayError(
          "STORAGE_FAILED",
          `Cannot write ${config.file} (${messageOf(cause)}). ${byHand}`,
          { cause },
        );
      }
    }
  };
  // A rename would replace a read-only file too.
  forEachConfig(({ file }) => isPresent(file) && accessSync(file, constants.W_OK));
  forEachConfig(({ file, hasByteOrderMark, text }) => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileAtomic.sync(file, hasByteOrderMark ? byteOrderMark + text : text);
  });
}

function decode(file: string): Config {
  const content = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  const hasByteOrderMark = content.startsWith(byteOrderMark);
  return { file, hasByteOrderMark, text: content.slice(hasByteOrderMark ? 1 : 0) };
}

function reasonOf(error: unknown): string {
  return error instanceof TypeError ? "it is not UTF-8 text." : messageOf(error).replace(/\.?$/, ".");
}

function partsOf(item: Node): (Node | undefined)[] {
  if (item.type === "object") return ["package", "options"].map((name) => findNodeAtLocation(item, [name]));
  return item.children ?? [item];
}

function assertEditable(root: Node | undefined): void {
  for (const key of listKeys) {
    const [list, second] = (root?.children ?? []).filter(({ children }) => children?.[0]?.value === key);
    if (second) throw new SyntaxError(`"${key}" is given twice.`);
    if (list && list.children?.[1]?.type !== "array") throw new SyntaxError(`"${key}" must be a list.`);
  }
}
