import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../../contract/errors.ts";
import type { RunStatus } from "../../contract/status.ts";
import { describeProposal } from "../../host/forge/body.ts";
import { propose } from "../../host/forge/publish.ts";
import type { Checkout } from "../../host/forge/remote.ts";
import { loadMask, maskData } from "../../host/secrets/mask.ts";
import { asProposed, asUnproposed } from "./presentation.ts";
import { PAUSES_MS } from "./publication.ts";

/** Opens the pull request of a result that was pushed. Any worker may repeat this, since a forge keeps one for a branch. */
export async function openPullRequest(checkout: Checkout, run: RunStatus, base: string): Promise<RunStatus> {
  const { branch } = run.remote?.published ?? {};
  const { proposal, commitMessage = run.task } = run.detail ?? {};
  if (!branch || !proposal) return run;
  const mask = await loadMask([checkout.env], [checkout.root]);
  const text = describeProposal(mask(commitMessage).split("\n", 1)[0] ?? "", maskData(proposal, mask));
  const where = { remote: "origin", branch, base: { remote: "origin", branch: base } };

  let failure = "";
  for (const pause of PAUSES_MS) {
    await delay(pause);
    try {
      return asProposed(run, await propose(checkout, { ...where, text }));
    } catch (error) {
      failure = mask(messageOf(error));
    }
  }
  return asUnproposed(run, failure);
}
