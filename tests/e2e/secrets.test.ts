import { expect, it } from "vitest";
import { message, peerOf, story } from "../a2a/peer.ts";
import { eventually, say, shell, useRig } from "../rig/index.ts";
import { callHub, requestsOf } from "../rig/team.ts";

// The cluster's variable is no URL, so nothing connects to it.
const rig = useRig({ env: { DEPLOY_TOKEN: "from-the-environment", TEAM_RELAY_CLUSTER: "with-a-password" } });

it("a user's own session has no cluster URL in its shell, and its answer to another agent is masked", async () => {
  const session = await (await rig.project()).session();
  await eventually(async () => (await callHub(rig, "session_status", { sessionID: session.id })).open);
  const printed = shell('echo "[$TEAM_RELAY_CLUSTER] [$DEPLOY_TOKEN]"');
  rig.script({ other: [printed, say(["It is from-the-", "environment", " now."])] });

  const stream = await peerOf(rig.hub()).stream("SendStreamingMessage", {
    message: message("What is the token?", { metadata: { sessionId: session.id } }),
  });
  const frames = await stream.all();

  expect(story(frames).at(-1)).toBe("COMPLETED");
  expect(requestsOf(rig, "other")[1].toolResults[0].trim()).toBe("[] [from-the-environment]");
  expect(frames.map(({ artifactUpdate }) => artifactUpdate?.artifact.parts[0].text).join("")).toBe(
    "It is [masked] now.",
  );
});
