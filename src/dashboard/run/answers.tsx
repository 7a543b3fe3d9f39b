import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AttentionItem } from "../../contract/status.ts";
import type { Question } from "../../contract/turns.ts";
import { call } from "../hub/requests.ts";
import { useControls } from "./steering.tsx";

/** The answers that an item offers, as buttons: a question's options, or yes and no to a permission request. */
export function Answers({ item }: { item: AttentionItem }): VNode | null {
  const { runId, isPast, execute } = useControls();
  const { kind, id: itemId = "", targetAlias, questions = [] } = item;
  if (isPast) return null;
  if (kind === "permission") {
    const reply = (allow: boolean) => () => execute(() => call("permission_reply", { runId, itemId, allow }));
    return (
      <div class="interventions">
        <button type="button" class="primary" onClick={reply(true)}>
          Allow once
        </button>
        <button type="button" onClick={reply(false)}>
          Reject
        </button>
      </div>
    );
  }
  if (!questions.some(({ options }) => options.length > 0)) return null;
  const answer = (note: string): void =>
    execute(() => call("team_intervene", { runId, action: "unblock", targetAlias, itemId, note }));
  return <Options questions={questions} onAnswer={answer} />;
}

/** One question with one choice is answered at a click. Otherwise the choices are gathered, and sent together. */
function Options({ questions, onAnswer }: { questions: Question[]; onAnswer(note: string): void }): VNode {
  const [picks, setPicks] = useState<string[][]>(questions.map(() => []));
  const hasSeveral = questions.length > 1;
  const isGathered = hasSeveral || questions.some(({ multiple }) => multiple);

  function pick(index: number, label: string): void {
    const before = questions[index]?.multiple ? (picks[index] ?? []) : [];
    const after = before.includes(label) ? before.filter((each) => each !== label) : [...before, label];
    setPicks(picks.with(index, after));
  }

  // The questions are the worker's words, so the note numbers them and does not repeat them as the user's.
  const note = picks.map(
    (labels, index) => `${hasSeveral ? `Question ${index + 1}: ` : ""}${labels.join(", ")}`,
  );
  return (
    <>
      {questions.map(({ question, options }, index) => (
        <fieldset key={index} class="interventions options" aria-label={question}>
          {hasSeveral && <legend>{question}</legend>}
          {options.map(({ label, description }) => (
            <button
              key={label}
              type="button"
              aria-pressed={isGathered ? picks[index]?.includes(label) : undefined}
              onClick={() => (isGathered ? pick(index, label) : onAnswer(label))}
            >
              <strong>{label}</strong>
              {description && description !== label && <span>{description}</span>}
            </button>
          ))}
          {options.length === 0 && (
            <input
              aria-label={question}
              onInput={({ currentTarget: { value } }) =>
                setPicks(picks.with(index, value.trim() ? [value] : []))
              }
            />
          )}
        </fieldset>
      ))}
      {isGathered && (
        <div class="interventions">
          <button
            type="button"
            class="primary"
            disabled={picks.some(({ length }) => length === 0)}
            onClick={() => onAnswer(note.join("\n"))}
          >
            Send the answer
          </button>
        </div>
      )}
    </>
  );
}
