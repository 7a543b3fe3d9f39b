/**
 * How much of git a worker may use. In a repository of its `own`, whatever stays inside it is harmless. Where it shares
 * the user's repository, or its role only reads, it may change nothing.
 */
export type GitAccess = "own" | "read-only";

/** These move HEAD, refs, the index or the stash, discard files, or change the repository's settings. */
const changingCommands =
  "add am bisect branch checkout checkout-index cherry-pick clean commit config fetch filter-branch gc merge mv prune pull read-tree rebase reflog remote replace reset restore revert rm sparse-checkout stash switch symbolic-ref tag update-index update-ref worktree".split(
    " ",
  );

/** Git's own options that take the next word as their value. */
const optionsWithValue = "-C -c --git-dir --work-tree --namespace --config-env --attr-source".split(" ");

const listingOption =
  /^(-[arv]+|--(show-current|all|remotes|verbose|no-color|color)|--(format|sort|color)=.*)$/;
/** With one of these, the other words are patterns or commits, and name nothing to be created. */
const filterOption = /^(-l|--list|--(no-)?(contains|merged)|--points-at)(=.*)?$/;

const operandsOf = (args: readonly string[]): string[] => args.filter((arg) => !arg.startsWith("-"));

function onlyLists(args: readonly string[]): boolean {
  const isFiltered = args.some((arg) => filterOption.test(arg));
  return args.every(
    (arg) => listingOption.test(arg) || filterOption.test(arg) || (isFiltered && !arg.startsWith("-")),
  );
}

function onlyReadsConfig(args: readonly string[]): boolean {
  if (args.some((arg) => /^(-e|(--)?(edit|set|add|unset.*|re(move|name)-section|replace-all))$/.test(arg)))
    return false;
  return operandsOf(args).length <= 1 || args.some((arg) => /^(--get.*|get|--list|-l)$/.test(arg));
}

/** The uses of those commands that change nothing. */
const readingUses = new Map<string, (args: readonly string[]) => boolean>([
  ["branch", onlyLists],
  ["tag", onlyLists],
  ["config", onlyReadsConfig],
  ["remote", (args) => [undefined, "show", "get-url"].includes(operandsOf(args)[0])],
  ["stash", ([action]) => action === "list" || action === "show"],
  ["worktree", ([action]) => action === "list"],
  ["reflog", ([action = ""]) => !["expire", "delete", "drop", "write"].includes(action)],
  ["symbolic-ref", (args) => args.filter((arg) => !/^(-q|--quiet|--short)$/.test(arg)).length === 1],
]);

/** Why git may not run with these arguments, as a clause. Undefined if it may. */
export function whyGitIsDenied(args: readonly string[], access: GitAccess): string | undefined {
  let at = 0;
  while (args[at]?.startsWith("-")) at += optionsWithValue.includes(args[at] ?? "") ? 2 : 1;
  const [command = "", ...rest] = args.slice(at);

  if (args.slice(0, at).some((option) => /^alias\./i.test(option))) return "an alias hides what git would do";
  if (isPush(command, rest)) return "a worker never pushes";
  if (/^credential(-|$)/.test(command)) return "it prints the user's credentials";
  if (readingUses.get(command)?.(rest)) return undefined;
  if (command === "config" && rest.some((arg) => arg === "--global" || arg === "--system"))
    return "it changes the user's own git settings";
  const stagesPatch = command === "apply" && rest.some((arg) => /^(--index|--cached|--3way|-3)$/.test(arg));
  const changes = stagesPatch || changingCommands.includes(command);
  return changes && access === "read-only" ? "you may only read with git here" : undefined;
}

function isPush(command: string, rest: readonly string[]): boolean {
  if (["push", "send-pack", "http-push"].includes(command)) return true;
  return ["subtree", "lfs"].includes(command) && rest.includes("push");
}
