import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../src/contract/home.ts";
import { isTestPath } from "../../src/host/checks/judges.ts";
import { removeAll } from "../../src/host/files.ts";
import { Git, joinFields } from "../../src/host/workspace/git/git.ts";

/** Every version of the project that an evaluation handles, as git trees in a repository of its own. */
export class Trees {
  readonly git: Git;
  readonly #source: Git;
  readonly #scratch: string;
  readonly #init: readonly string[];

  private constructor(git: Git, source: Git, scratch: string, init: readonly string[]) {
    this.git = git;
    this.#source = source;
    this.#scratch = scratch;
    this.#init = init;
  }

  static async create(source: Git, scratch: string, env: Environment): Promise<Trees> {
    const format = await source.run(["rev-parse", "--show-object-format"]);
    const init = ["init", "--quiet", "--template=", `--object-format=${format}`];
    const folder = join(scratch, "trees.git");
    await mkdir(folder);
    await Git.in(folder, env).run([...init, "--bare"]);
    return new Trees(Git.bare(folder, env), source, scratch, init);
  }

  /** Copies trees from the given repository. Git would touch the files of objects that were only borrowed. */
  import(...trees: string[]): Promise<void> {
    return copy(trees, this.#source, this.git);
  }

  /** A new repository with one commit of that tree and no other object, for as long as `use` takes. */
  async withCheckout<Result>(tree: string, use: (directory: string) => Promise<Result>): Promise<Result> {
    const directory = await mkdtemp(join(this.#scratch, "project-"));
    try {
      const git = this.git.at(directory);
      await git.run(this.#init);
      await copy([tree], this.git, git);
      await git.run(["reset", "--quiet", "--hard", await git.run(["commit-tree", "-m", "Start", tree])]);
      return await use(directory);
    } finally {
      await removeAll(directory);
    }
  }

  /** The files that are now in a checkout of `start`, without those that the project ignores. */
  snapshot(directory: string, start: string): Promise<string> {
    const git = this.git.at(directory).boundTo(this.git.folder);
    return this.#derive(start, (index) => index.run(["add", "--all"]), git);
  }

  patched(tree: string, patch: Buffer | string): Promise<string> {
    const apply = ["apply", "--cached", "--unidiff-zero", "--whitespace=nowarn"];
    return this.#derive(tree, (index) => index.run(apply, patch));
  }

  /** The tree with exactly the test files of another. */
  async withTestsOf(other: string, tree: string): Promise<string> {
    const [removed, added] = await Promise.all([this.#testEntries(tree), this.#testEntries(other)]);
    return this.#withEntries(tree, [...removed.map((entry) => entry.replace(/^\d+/, "0")), ...added]);
  }

  /** The tree with another text in a file that it has. */
  async withText(tree: string, path: string, text: string): Promise<string> {
    const blob = await this.git.run(["hash-object", "-w", "--stdin"], text);
    const [entry = ""] = await this.git.list(["--literal-pathspecs", "ls-tree", "-z", tree, "--", path]);
    return this.#withEntries(tree, [entry.replace(/\w+(?=\t)/, blob)]);
  }

  /** Undefined if the tree has no such file. */
  async textOf(tree: string, path: string): Promise<string | undefined> {
    const { code, stdout } = await this.git.attempt(["cat-file", "blob", `${tree}:${path}`]);
    return code === 0 ? stdout.toString() : undefined;
  }

  /** Turns the files of a directory, whatever they are now, into those of the tree. Ignored files stay. */
  async writeOut(tree: string, directory: string): Promise<void> {
    const git = this.git.at(directory).boundTo(this.git.folder);
    const write = async (index: Git): Promise<void> => {
      await index.run(["add", "--all"]);
      await index.run(["read-tree", "--reset", "-u", tree]);
    };
    await this.#derive(tree, write, git);
  }

  async #testEntries(tree: string): Promise<string[]> {
    const entries = await this.git.list(["ls-tree", "-r", "-z", tree]);
    return entries.filter((entry) => isTestPath(entry.slice(entry.indexOf("\t") + 1)));
  }

  /** Entries are written as by `ls-tree`. One with the mode 0 removes its file. */
  #withEntries(tree: string, entries: readonly string[]): Promise<string> {
    return this.#derive(tree, (index) =>
      index.run(["update-index", "-z", "--index-info"], joinFields(entries)),
    );
  }

  async #derive(tree: string, change: (index: Git) => Promise<unknown>, git = this.git): Promise<string> {
    const file = join(this.#scratch, `index-${randomUUID()}`);
    const index = git.withIndex(file);
    try {
      await index.run(["read-tree", tree]);
      await change(index);
      return await index.run(["write-tree"]);
    } finally {
      await removeAll(file);
    }
  }
}

async function copy(trees: readonly string[], from: Git, to: Git): Promise<void> {
  const pack = await from.bytes(["pack-objects", "--quiet", "--revs", "--stdout"], `${trees.join("\n")}\n`);
  await to.run(["index-pack", "--stdin"], pack);
}
