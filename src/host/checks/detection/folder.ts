import { type Dirent, existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Environment } from "../../../contract/home.ts";
import { Git } from "../../workspace/git/git.ts";
import { dependencyFolders } from "../../workspace/worktrees/extras.ts";
import { parseJson } from "../scripts.ts";

/** How many files are looked at outside git, nearest first. `doctor` may be run in any folder. */
const MAX_FILES = 50_000;

/** A folder of a project with the files that a worktree would have: what git ignores does not count. */
export class Folder {
  readonly root: string;
  /** Relative to the root, with forward slashes. The root's is empty. */
  readonly path: string;
  /** All files in it and below it, relative to it. */
  readonly files: readonly string[];
  readonly #parent: Folder | undefined;
  readonly #children = new Map<string, Folder>();

  private constructor(root: string, path: string, files: readonly string[], parent?: Folder) {
    this.root = root;
    this.path = path;
    this.files = files;
    this.#parent = parent;
  }

  /** The root is that of the project's repository, or else the project itself. */
  static async read({ root, project }: { root: string; project: string }, env: Environment): Promise<Folder> {
    const files = existsSync(join(root, ".git"))
      ? await Git.in(root, env).list(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
      : walk(root);
    const own = files.filter((file) => !/(^|\/)node_modules\//.test(file));
    return new Folder(root, "", own).below(relative(root, project).replaceAll(sep, "/"));
  }

  /** The root of a list of files. Their texts come from the disk. */
  static of(root: string, files: readonly string[]): Folder {
    return new Folder(root, "", files);
  }

  get absolute(): string {
    return join(this.root, this.path);
  }

  /** The folder at that path below this one. One path always gives the same object. */
  below(path: string): Folder {
    const [name, ...rest] = path.split("/");
    if (!name) return this;
    let child = this.#children.get(name);
    if (!child) {
      const files = this.files
        .filter((file) => file.startsWith(`${name}/`))
        .map((file) => file.slice(name.length + 1));
      child = new Folder(this.root, posix.join(this.path, name), files, this);
      this.#children.set(name, child);
    }
    return child.below(rest.join("/"));
  }

  /** This folder, then each above it as far as the root. */
  upToRoot(): Folder[] {
    return [this, ...(this.#parent?.upToRoot() ?? [])];
  }

  /** The files that have one of these paths, or match one of these patterns. */
  find(...wanted: readonly (string | RegExp)[]): string[] {
    return wanted.flatMap((each) =>
      this.files.filter((file) => (typeof each === "string" ? file === each : each.test(file))),
    );
  }

  has(...wanted: readonly (string | RegExp)[]): boolean {
    return this.find(...wanted).length > 0;
  }

  /** Empty for a file that is missing or cannot be read. */
  text(name: string | undefined): string {
    try {
      return name ? legacyHookDecode(readFileSync(join(this.absolute, name))) : "";
    } catch {
      return "";
    }
  }

  /** A broken manifest is as good as none. Fixing it may be the task. */
  json(name: string): unknown {
    return parseJson(this.text(name));
  }
}

function walk(root: string): string[] {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length + folders.length > MAX_FILES) break;
    for (const entry of entriesIn(join(root, folder))) {
      if (!entry.isDirectory()) files.push(folder + entry.name);
      else if (!entry.name.startsWith(".") && !dependencyFolders.has(entry.name))
        folders.push(`${folder}${entry.name}/`);
    }
  }
  return files;
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
