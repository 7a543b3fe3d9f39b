import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { findNodeAtLocation, type Node } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import { isPresent } from "../../client/settings/files.ts";
import { parseJsonc } from "../../client/settings/jsonc.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { appendItem, lineEndingOf, removeItem } from "./edits.ts";
import { type Target, targetOf } from "./spec.ts";

const byteOrderMark = "\uFEFF";

/** One of OpenCode's config files. Edits give a new value, and only `save` touches the disk. */
export interface Config {
  readonly file: string;
  readonly hasByteOrderMark: boolean;
  readonly text: string;
}

/** An item of the `plugin` list that names this package: a spec, or `[spec, options]`. */
export interface Entry {
  readonly item: Node;
  readonly spec: Node;
  readonly target: Exclude<Target, "other">;
}

export function readConfig(file: string): Config {
  try {
    const content = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
    const hasByteOrderMark = content.startsWith(byteOrderMark);
    const config = { file, hasByteOrderMark, text: content.slice(hasByteOrderMark ? 1 : 0) };
    assertEditable(parseJsonc(config.text));
    return config;
  } catch (cause) {
    const reason =
      cause instanceof TypeError ? "it is not UTF-8 text." : messageOf(cause).replace(/\.?$/, ".");
    const message = `Cannot edit ${file}: ${reason} No file was changed. Mend it and run the command again.`;
    throw new RelayError("INVALID_SETTINGS", message, { cause });
  }
}

export function newConfig(file: string): Config {
  const schema = `https://opencode.ai/${basename(file).startsWith("tui.") ? "tui" : "config"}.json`;
  return { file, hasByteOrderMark: false, text: `${JSON.stringify({ $schema: schema }, null, 2)}\n` };
}

export function pluginListOf({ text }: Config): Node | undefined {
  const root = parseJsonc(text);
  return root && findNodeAtLocation(root, ["plugin"]);
}

export function entriesOf(config: Config): Entry[] {
  return (pluginListOf(config)?.children ?? []).flatMap((item) => {
    const spec = item.type === "array" ? item.children?.[0] : item;
    if (spec?.type !== "string") return [];
    const target = targetOf(spec.value, dirname(config.file));
    return target === "other" ? [] : { item, spec, target };
  });
}

export function withPlugin(config: Config, spec: string): Config {
  const { text } = config;
  const item = JSON.stringify(spec);
  const list = pluginListOf(config);
  if (list) return { ...config, text: appendItem(text, list, item) };
  const root = parseJsonc(text);
  if (root) return { ...config, text: appendItem(text, root, `"plugin": [${item}]`) };

  const lines = [text.trimEnd(), "{", `  "plugin": [${item}]`, "}"].filter(Boolean);
  return { ...config, text: lines.map((line) => line + lineEndingOf(text)).join("") };
}

export function withoutEntries(config: Config): Config {
  const [entry] = entriesOf(config);
  return entry ? withoutEntries({ ...config, text: removeItem(config.text, entry.item) }) : config;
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

function assertEditable(root: Node | undefined): void {
  if (!root) return;
  if (root.type !== "object") throw new SyntaxError("it must hold one object.");
  const [list, second] = (root.children ?? []).filter(({ children }) => children?.[0]?.value === "plugin");
  if (second) throw new SyntaxError('"plugin" is given twice.');
  if (list && list.children?.[1]?.type !== "array") throw new SyntaxError('"plugin" must be a list.');
}
