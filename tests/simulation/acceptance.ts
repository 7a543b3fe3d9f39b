import { failing, KEPT_TEST, outputs, PROJECT_CHECK } from "./commands.ts";
import { type Change, changeBetween, type Files, treeOf, withChange } from "./files.ts";
import type { World } from "./world.ts";

/** So many checks of a moved tree come before a clean merge may be left to the confirmation. */
const RECHECKS = 2;

/** What has happened to a run's change in its repository, its sessions and the user's directory. */
export const noEvidence = () => ({
  /** Each command with a tree on which it ran. */
  checked: [] as string[],
  passes: [] as { role: string; change: Change; consents: boolean }[],
  gaveReason: false,
  /** The failing or missing tests that the user was shown and has allowed. */
  allowed: [] as string[],
  hasMoved: false,
  /** The trees that were checked after a move, since the change was last edited. */
  rechecked: [] as string[],
  /** The base has moved under a judged change, and nothing has happened since that calls for a review. */
  onlyMoved: false,
  /** The commands that are still to run in the user's directory. */
  unconfirmed: [] as string[],
});

/** Holds each landing to the four rules of what "accepted" means. It never asks the hub what a run believes. */
export class Acceptance {
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  opened(runId: string, parentId?: string) {
    const { evidence } = this.#world.disk;
    evidence[runId] = { ...structuredClone(evidence[parentId] ?? noEvidence()), onlyMoved: false };
  }

  edited(runId: string, hasChanged: boolean) {
    Object.assign(this.#of(runId), { onlyMoved: false }, hasChanged && { rechecked: [] });
  }

  moved(runId: string) {
    Object.assign(this.#of(runId), { hasMoved: true, onlyMoved: true });
  }

  checked(runId: string, commands: string[]) {
    const evidence = this.#of(runId);
    const { base, files } = this.#world.disk.repositories[runId];
    const tree = treeOf(files);
    evidence.checked.push(...commands.map((command) => `${command} ${tree}`));
    if (evidence.hasMoved && commands.length > 0 && !evidence.rechecked.includes(tree))
      evidence.rechecked.push(tree);
    if (commands.some((command) => failing(command, files).size + missing(command, base, files).length > 0))
      evidence.onlyMoved = false;
  }

  reviewing(runId: string) {
    const breach = `${runId} was reviewed again after a clean merge.`;
    this.#demand(3, !this.#of(runId).onlyMoved, breach);
  }

  /** `seen` is what lay in the reviewer's directory. */
  passed(runId: string, role: string, seen: { base: Files; files: Files }, consents: boolean) {
    this.#of(runId).passes.push({ role, change: changeBetween(seen.base, seen.files), consents });
  }

  gaveReason(runId: string) {
    this.#of(runId).gaveReason = true;
  }

  allowed(runId: string, shown: string) {
    this.#of(runId).allowed.push(...(shown.match(/[\w/-]+\.(txt|env)/g) ?? []));
  }

  /** `files` go into the user's directory or onto a branch. */
  delivering(runId: string, files: Files) {
    const evidence = this.#of(runId);
    const { base } = this.#world.disk.repositories[runId];
    const tree = treeOf(files);
    const passes = evidence.passes.filter(({ change }) => treeOf(withChange(base, change)) === tree);
    const required = evidence.hasMoved ? this.#allChecks() : this.#ownChecks();

    for (const { name, roles, quorum } of this.#stages("review")) {
      const passers = roles.filter((role) => passes.some((pass) => pass.role === role));
      const needed = quorum === "all" ? roles.length : quorum;
      const breach = `${runId} landed a change that ${passers.length} of the ${needed} needed in ${name} had passed.`;
      this.#demand(2, passers.length >= needed, breach);
    }

    const { confirm } = this.#world.scenario;
    evidence.unconfirmed = confirm ? this.#allChecks().filter((command) => !(command in outputs)) : [];
    const isConfirmed = required.every((command) => evidence.unconfirmed.includes(command));
    const { rechecked } = evidence;
    const isAtBound = !rechecked.includes(tree) && rechecked.length >= RECHECKS && isConfirmed;
    for (const command of required) {
      const hasRun = evidence.checked.includes(`${command} ${isAtBound ? rechecked.at(-1) : tree}`);
      if (evidence.hasMoved)
        this.#demand(3, hasRun, `${runId} landed on a moved tree, and ${command} did not run on the merge.`);
      this.#demand(1, hasRun, `${runId} landed a tree on which ${command} never ran.`);
      if (isAtBound) continue;
      const mayGo = evidence.gaveReason && passes.some(({ consents }) => consents);
      const gone = missing(command, base, files).filter((name) => !(mayGo && name === KEPT_TEST));
      const lost = [...broken(command, base, files), ...gone].filter(
        (name) => !evidence.allowed.includes(name),
      );
      this.#demand(1, lost.length === 0, `${runId} landed with ${lost} failing or missing in ${command}.`);
    }
  }

  /** `without` is what the user's files would be without the change. */
  confirmed(runId: string, commands: string[], without: Files) {
    const evidence = this.#of(runId);
    const { files, ignored } = this.#world.disk.checkout;
    evidence.unconfirmed = evidence.unconfirmed.filter((command) => !commands.includes(command));
    const red = commands
      .flatMap((command) => broken(command, { ...without, ...ignored }, { ...files, ...ignored }))
      .filter((name) => !evidence.allowed.includes(name));
    this.#demand(4, red.length === 0, `${runId} stays in the user's files, where it breaks ${red}.`);
  }

  /** `told` is the landing that the user reads of in the status. */
  ended(runId: string, told: string | undefined, wasCanceled: boolean) {
    const { delivery, applied } = this.#world.disk.repositories[runId];
    const { unconfirmed } = this.#of(runId);
    this.#demand(4, told === delivery, `${runId} tells the user "${told}", and its change is "${delivery}".`);
    const isOwed = delivery === "applied" && applied && !wasCanceled && unconfirmed.length > 0;
    this.#demand(4, !isOwed, `${runId} is applied, and ${unconfirmed} never ran in the user's directory.`);
  }

  #of(runId: string): ReturnType<typeof noEvidence> {
    return this.#world.disk.evidence[runId];
  }

  #stages(wanted: string) {
    return this.#world.scenario.workflow.stages.filter(({ kind }) => kind === wanted);
  }

  #ownChecks(): string[] {
    return this.#stages("check").flatMap(({ commands = [PROJECT_CHECK] }) => commands);
  }

  /** A workflow that checks nothing is held to the project's check by rules 3 and 4. */
  #allChecks() {
    return this.#ownChecks().length > 0 ? this.#ownChecks() : [PROJECT_CHECK];
  }

  #demand(rule: number, holds: boolean, breach: string) {
    this.#world.referee.demand(holds, `Rule ${rule}: ${breach}`);
  }
}

function broken(command: string, before: Files, after: Files) {
  return [...failing(command, after).keys()].filter((name) => !failing(command, before).has(name));
}

function missing(command: string, before: Files, after: Files) {
  return command === PROJECT_CHECK ? Object.keys(before).filter((name) => !(name in after)) : [];
}
