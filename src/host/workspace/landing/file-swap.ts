import {
  chmod,
  copyFile,
  mkdir,
  open,
  readFile,
  readlink,
  rename,
  rm,
  rmdir,
  symlink,
} from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { onDisk } from "../../file-names.ts";
import { entryAt, namesIn, readRecord, removeAll, removeEmptyFolders, writeRecord } from "../../files.ts";
import { kindOf } from "../file-kind.ts";

/**
 * Replaces files in the user's tree, all or none, with a journal that outlives a crash.
 * `before` and `after` mirror the tree; a path that is missing from one does not exist on that side.
 */
export class FileSwap {
  readonly after: string;
  readonly #before: string;
  readonly #journal: string;
  readonly #folder: string;
  readonly #root: string;

  constructor(root: string, folder: string) {
    this.#root = root;
    this.#folder = folder;
    this.#before = join(folder, "before");
    this.#journal = join(folder, "journal.json");
    this.after = join(folder, "after");
  }

  async hasBegun(): Promise<boolean> {
    return (await entryAt(this.#folder)) !== undefined;
  }

  async backUp(paths: readonly string[]): Promise<void> {
    for (const path of paths) {
      if (await kindOf(this.#root, path)) await copyEntry(join(this.#root, path), join(this.#before, path));
    }
  }

  /** Copies these of the backed-up files to a folder that outlasts the swap. */
  async keep(paths: readonly string[], folder: string): Promise<void> {
    for (const path of paths) {
      if (!(await kindOf(this.#before, path))) continue;
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await removeAll(join(folder, path));
      await copyEntry(join(this.#before, path), join(folder, path));
    }
  }

  /** Deletions must come first. Returns the paths that changed since the backup; then nothing was swapped. */
  async apply(paths: readonly string[]): Promise<string[]> {
    await writeRecord(this.#journal, paths);
    try {
      for (const path of paths) {
        if (!(await isSame(this.#root, this.#before, path))) {
          await this.backOut();
          return [path];
        }
        await this.#put(this.after, path);
      }
      return [];
    } catch (error) {
      await this.backOut();
      throw error;
    }
  }

  /** Undoes as much as was swapped. A file that the user has edited since is theirs, and stays. */
  async backOut(): Promise<void> {
    const paths = (await readRecord(this.#journal, z.array(z.string()))) ?? [];
    for (const path of paths.reverse()) {
      await removeAll(this.#draftOf(path));
      if (await isSame(this.#root, this.#before, path)) {
        if (!(await kindOf(this.#before, path))) await removeEmptyFolders(this.#root, path);
      } else if (await isSame(this.#root, this.after, path)) await this.#put(this.#before, path);
    }
    await this.forget();
  }

  async forget(): Promise<void> {
    await removeAll(this.#journal);
    await removeAll(this.#folder);
  }

  /** Beside its target, because a rename is atomic only within one file system. */
  #draftOf(path: string): string {
    return join(this.#root, dirname(path), ".team-relay-landing");
  }

  async #put(side: string, path: string): Promise<void> {
    const target = join(this.#root, path);
    const kind = await kindOf(side, path);
    if (!kind) {
      await rm(onDisk(target), { force: true });
      return removeEmptyFolders(this.#root, path);
    }
    const draft = this.#draftOf(path);
    await copyEntry(join(side, path), draft);
    const old = await entryAt(target);
    if (old?.isDirectory()) await removeHollow(target);
    if (old?.isFile() && kind !== "link" && side === this.after) {
      // Git knows only the executable bit. A private file must stay private.
      const readable = old.mode & 0o666;
      await chmod(onDisk(draft), kind === "executable" ? readable | ((readable & 0o444) >> 2) : readable);
    }
    await rename(onDisk(draft), onDisk(target));
  }
}

async function isSame(one: string, other: string, path: string): Promise<boolean> {
  const kind = await kindOf(one, path);
  if (kind !== (await kindOf(other, path))) return false;
  if (!kind) return true;
  const read = (root: string): Promise<Buffer> =>
    kind === "link" ? readlink(onDisk(join(root, path)), "buffer") : readFile(onDisk(join(root, path)));
  return (await read(one)).equals(await read(other));
}

async function copyEntry(from: string, to: string): Promise<void> {
  const [source, target] = [onDisk(from), onDisk(to)];
  await mkdir(onDisk(dirname(to)), { recursive: true });
  if ((await entryAt(from))?.isSymbolicLink()) return symlink(await readlink(source, "buffer"), target);
  await copyFile(source, target);
  // Windows flushes only a handle that may write.
  const handle = await open(target, process.platform === "win32" ? "r+" : "r");
  await handle.sync().finally(() => handle.close());
}

/** Fails, and removes no file, if the folder holds anything but empty folders. */
async function removeHollow(folder: string): Promise<void> {
  for (const name of await namesIn(folder)) {
    if ((await entryAt(join(folder, name)))?.isDirectory()) await removeHollow(join(folder, name));
  }
  await rmdir(onDisk(folder));
}
