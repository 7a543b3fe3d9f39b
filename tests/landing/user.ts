import { join } from "node:path";
import { read, write } from "../host/workspace/sandbox.ts";
import { errorsIn, linesIn, sourcesIn } from "./project.ts";

/** A user who works in the project with real git, and who notices whatever changes between two of their actions. */
export class User {
  trail = [];
  complaints = [];
  /** For each error that the project has had, who last brought it in: "user", or a run. */
  blame = new Map();
  #typed = 0;
  #left: { notes: string[]; git: string };

  constructor(box, random) {
    Object.assign(this, { box, random });
    box.sh(`git clone -q . ../upstream; git switch -qc other; echo theirs > clash; git add .; git commit -qm Other
      git switch -q main; echo ours > clash; git add .; git commit -qm Main`);
    this.#left = this.#look();
  }

  #actions = {
    edit: () => {
      const name = this.random.pick([...Object.keys(sourcesIn(this.box.root)), "notes.txt"]);
      const text = read(this.box.root, name) ?? "";
      write(this.box.root, { [name]: this.random.chance(0.7) ? this.#note() + text : text + this.#note() });
    },
    "add a caller": () => {
      if (linesIn(this.box.root).includes("def old"))
        write(this.box.root, { [`caller-${this.#typed}.txt`]: `use old\n${this.#note()}` });
    },
    commit: () => this.#git("git add --all; git commit -qm Mine"),
    stash: () => this.#git(this.random.pick(["git stash", "git stash --include-untracked"])),
    pop: () => this.#git("git stash pop"),
    pull: () => {
      write(join(this.box.top, "upstream"), { [`pulled-${this.#typed}.txt`]: this.#note() });
      this.#git(
        "(cd ../upstream; git add .; git commit -m Theirs); git pull --no-rebase --no-edit ../upstream",
      );
    },
    switch: () => this.#git("git switch -"),
    rebase: () => this.#git("git rebase other"),
    "come back": () => this.#git("git rebase --abort; git merge --abort; git switch main"),
  };

  /** Does one thing, by default any. */
  act(name = this.random.pick(["edit", "edit", "add a caller", "come back", ...Object.keys(this.#actions)])) {
    this.inspect();
    this.trail.push(`user: ${name}`);
    const before = errorsIn(this.box.root);
    this.#actions[name]();
    // A stash only hides an error for a while.
    for (const error of errorsIn(this.box.root))
      if (!before.has(error) && !(name === "pop" && this.blame.has(error))) this.blame.set(error, "user");
    this.#left = this.#look();
  }

  /** Compares the project with how the user left it. */
  inspect() {
    const now = this.#look();
    for (const note of this.#left.notes)
      if (!now.notes.includes(note)) this.complaints.push(`"${note}" is lost`);
    if (now.git !== this.#left.git) this.complaints.push("The index, HEAD or the stash has changed");
    if (linesIn(this.box.root).some((line) => /^[<>]{7} (project-now|team-change|[0-9a-f]{40})/.test(line)))
      this.complaints.push("A conflict marker has landed");
  }

  get isAtHome() {
    return read(this.box.root, ".git/HEAD") === "ref: refs/heads/main\n";
  }

  #look() {
    const { root } = this.box;
    const git = ["HEAD", "index", "refs/heads/main", "refs/stash"].map((name) => read(root, `.git/${name}`));
    return { notes: linesIn(root).filter((line) => line.startsWith("note ")), git: git.join() };
  }

  #note() {
    return `note ${this.#typed++}\n`;
  }

  /** Git may refuse, or stop at a conflict. */
  #git(command) {
    this.box.sh(`${command}; true`);
  }
}
