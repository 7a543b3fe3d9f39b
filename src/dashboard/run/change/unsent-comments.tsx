import type { VNode } from "preact";
import type { RunStatus } from "../../../contract/status.ts";
import { plural } from "../../../contract/text.ts";
import { call } from "../../hub/requests.ts";
import type { Details } from "../intervention-forms.ts";
import { launchFrom } from "../launch.ts";
import { useControls } from "../steering.tsx";
import { type Comments, describeComments, placeOf } from "./comments.ts";

const FIRST_LINE = "Address these review comments.";

/** Sends all comments at once: as a follow-up of a run that is over, and as an amendment of one that is going. */
export function UnsentComments({
  status,
  comments,
}: {
  status: RunStatus;
  comments: Comments;
}): VNode | null {
  const { ask } = useControls();
  const { runId, outcome, detail } = status;
  if (comments.all.length === 0)
    return detail?.changes?.fileCount ? (
      <p class="unsent note">Choose a line's number to comment on it.</p>
    ) : null;

  const title = `Send ${plural(comments.all.length, "comment")} as ${outcome ? "a follow-up" : "an amendment"}`;
  const says = outcome
    ? "A new run goes on from this one's work, and lands in the same way. Your comments are its task, and a note comes before them."
    : "The team gets your comments as a change of its task. A note comes before them.";

  async function send({ note = "" }: Details): Promise<{ changed: string }> {
    const text = `${note.trim() || FIRST_LINE}\n\n${describeComments(comments.all)}`;
    const sent = await (outcome
      ? launchFrom(status, { task: text, follows: runId })
      : call("team_intervene", { runId, action: "amend", note: text }));
    comments.clear();
    return sent;
  }

  return (
    <div class="unsent">
      <ul aria-label="Your comments">
        {comments.all.map((comment, index) => (
          <li key={index} class="unsent-comment">
            <span class="grows">
              <code>{placeOf(comment)}</code> {comment.text}
            </span>
            <button
              type="button"
              aria-label={`Remove the comment on ${placeOf(comment)}`}
              onClick={() => comments.write({ ...comment, text: "" })}
            >
              Remove
            </button>
          </li>
        ))}
      </ul>
      <div class="interventions">
        <button type="button" class="primary" onClick={() => ask({ title, says, fields: ["note"] }, send)}>
          {title}
        </button>
      </div>
    </div>
  );
}
