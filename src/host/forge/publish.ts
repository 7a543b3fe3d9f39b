import { RelayError } from "../../contract/errors.ts";
import type { Pushed, RemoteBranch } from "../../contract/pull-requests.ts";
import { oneLine, plural, quote } from "../../contract/text.ts";
import { Git } from "../workspace/git/git.ts";
import { connect } from "./connect.ts";
import type { Destination } from "./destination.ts";
import type { Forge, PullRequest, Sides } from "./forge.ts";
import { type Checkout, fetchTip, push, repositoryOf } from "./remote.ts";
import { howToSignIn, webUrlOf } from "./servers.ts";

const SHOWN_COMMITS = 10;

export interface Publication extends Destination {
  readonly branch: string;
  readonly commit: string;
  /** Sent as they are, so mask and defuse them first. */
  readonly text: { title: string; body: string };
}

/** Pushes the commit and opens its pull request. May be repeated at any point, and never opens a second one. */
export async function publish(checkout: Checkout, { commit, text, ...where }: Publication): Promise<Pushed> {
  const found = await forgeOf(checkout, where);
  const earlier = "forge" in found ? await found.forge.find(found.sides) : undefined;
  // The branch of a merged one may have been deleted since, and must stay so.
  if (!earlier || earlier.state === "open") await push(checkout, where, commit);
  return propose(checkout, { ...where, text });
}

/** For a branch that is pushed already. Returns its pull request if it has one, in whatever state. */
export async function propose(
  checkout: Checkout,
  { text, ...where }: Omit<Publication, "commit">,
): Promise<Pushed> {
  const found = await forgeOf(checkout, where);
  if ("whyNone" in found) return { ...where, ...found };
  const { forge, sides } = found;
  const { url, number } = (await forge.find(sides)) ?? (await openOnce(forge, sides, text));
  return { ...where, pullRequest: { url, number } };
}

/** The answer may be lost, or another host may have been quicker. */
function openOnce(forge: Forge, sides: Sides, text: Publication["text"]): Promise<PullRequest> {
  return forge.open(sides, text).catch(async (error: unknown) => {
    const opened = await forge.find(sides).catch(() => undefined);
    if (opened) return opened;
    throw error;
  });
}

/** The forge on which that branch has its pull request, or why there is none to ask. */
export async function forgeOf(
  checkout: Checkout,
  { remote, branch, base }: RemoteBranch & Destination,
): Promise<{ forge: Forge; sides: Sides } | { whyNone: string }> {
  const target = await repositoryOf(checkout, base.remote);
  const source = remote === base.remote ? target : await repositoryOf(checkout, remote);
  if (!target || source?.server.url !== target.server.url)
    return { whyNone: `${remote} is not on GitHub, nor on a Gitea that GITEA_SERVER_URL names.` };
  if (!target.server.token) {
    const page = `${webUrlOf(target)}/compare/${encodeURI(`${base.branch}...${source.owner}:${branch}`)}`;
    return {
      whyNone: `There is no token for ${target.server.url}. ${howToSignIn(target.server)}. To open this one by hand: ${page}`,
    };
  }
  return { forge: await connect(target), sides: { owner: source.owner, branch, base: base.branch } };
}

/** Sentences that name the commits up to `onto` which the base lacks. Undefined if it has them all. */
export async function describeUnpushed(
  checkout: Checkout,
  base: RemoteBranch,
  onto: string,
): Promise<string | undefined> {
  const tip = await fetchTip(checkout, base);
  const log = ["log", "-z", "--no-show-signature", "--format=%h %s", onto, ...(tip ? [`^${tip}`] : []), "--"];
  const commits = await Git.in(checkout.root, checkout.env).list(log);
  if (commits.length === 0) return undefined;
  const shown = commits.slice(0, SHOWN_COMMITS).map((line) => oneLine(line, 100));
  if (commits.length > SHOWN_COMMITS) shown.push(`and ${commits.length - SHOWN_COMMITS} more`);
  return [
    `Nothing was pushed: the branch would carry ${plural(commits.length, "earlier commit")} that ${base.remote}/${base.branch} lacks.`,
    quote(shown.join("\n")),
    "Push that work yourself first.",
  ].join("\n");
}

/** The commit to which a follow-up adds, fetched. Or a sentence that says why nothing more may go to that branch. */
export async function headOf(
  checkout: Checkout,
  pushed: Pushed,
): Promise<{ commit: string; pushed: Pushed } | { ended: string }> {
  const { remote, branch, pullRequest: known } = pushed;
  const found = await forgeOf(checkout, pushed);
  if ("whyNone" in found && known)
    throw new RelayError(
      "FORGE_FAILED",
      `It is not known whether ${known.url} is still open. ${found.whyNone}`,
    );
  // The user may have opened one by hand.
  const now =
    "forge" in found
      ? await (known ? found.forge.pullRequest(known.number) : found.forge.find(found.sides))
      : undefined;
  if (now && now.state !== "open") return { ended: `The pull request ${now.url} has been ${now.state}.` };
  const commit = await fetchTip(checkout, pushed);
  if (!commit) return { ended: `The branch ${branch} has been deleted from ${remote}.` };
  const pullRequest = now && { url: now.url, number: now.number };
  return { commit, pushed: pullRequest ? { ...pushed, pullRequest, whyNone: undefined } : pushed };
}

/** The commit from which a follow-up starts. */
export async function requireHead(checkout: Checkout, pushed: Pushed): Promise<string> {
  const head = await headOf(checkout, pushed);
  if ("commit" in head) return head.commit;
  throw new RelayError(
    "CONFLICT",
    `${head.ended} Nothing more is pushed there. Pull and start a new run, or follow up with \`--land apply\`.`,
  );
}
