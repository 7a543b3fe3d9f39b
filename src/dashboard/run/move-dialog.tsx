import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Action } from "../../contract/interventions.ts";
import { capitalized } from "../format.ts";
import { Refusal } from "../parts/placeholders.tsx";

export interface Move {
  action: Action;
  targetAlias?: string;
}

export interface Details {
  note?: string;
  model?: string;
  handoffTo?: string;
  interrupt?: boolean;
}

/** The moves that take details or cannot be undone. The others happen at a click. */
const forms: Partial<Record<Action, { says: string; fields: (keyof Details)[] }>> = {
  unblock: { says: "The note is delivered as the answer, and the work goes on.", fields: ["note"] },
  nudge: { says: "The note is delivered when the current turn ends.", fields: ["note", "interrupt"] },
  retry: { says: "The current turn ends, and the assignment starts again.", fields: ["model", "note"] },
  reassign: {
    says: "Another worker gets the assignment and the work so far.",
    fields: ["handoffTo", "model", "note"],
  },
  waive: { says: "The run can then be accepted without it. This cannot be undone.", fields: [] },
  cancel: { says: "Its work stops at once. This cannot be undone.", fields: [] },
};

export function needsDialog({ action, targetAlias }: Move): boolean {
  return action in forms && !(action === "retry" && targetAlias === undefined);
}

interface MoveDialogProps {
  move: Move;
  refusal?: string;
  onSubmit(details: Details): void;
  onClose(): void;
}

export function MoveDialog({
  move: { action, targetAlias },
  refusal,
  onSubmit,
  onClose,
}: MoveDialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      dialog.current?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);

  const { says, fields = [] } = forms[action] ?? {};
  const title = `${capitalized(action)} ${targetAlias ?? "the run"}`;
  const needsNote = fields[0] === "note" && targetAlias !== undefined;

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const text = (name: keyof Details): string | undefined =>
      String(form.get(name) ?? "").trim() || undefined;
    const interrupt = form.has("interrupt") || undefined;
    onSubmit({ note: text("note"), model: text("model"), handoffTo: text("handoffTo"), interrupt });
  }

  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        <p>{says}</p>
        {fields.includes("handoffTo") && (
          <label>
            Hand to (optional)
            <input name="handoffTo" placeholder="a fresh worker" autocomplete="off" />
          </label>
        )}
        {fields.includes("model") && (
          <label>
            Model (optional)
            <input name="model" placeholder="provider/model" autocomplete="off" />
          </label>
        )}
        {fields.includes("note") && (
          <label>
            {needsNote ? "Note" : "Note (optional)"}
            <textarea name="note" rows={4} required={needsNote} />
          </label>
        )}
        {fields.includes("interrupt") && (
          <label class="choice">
            <input type="checkbox" name="interrupt" />
            Interrupt the turn and deliver it now
          </label>
        )}
        {refusal && <Refusal message={refusal} />}
        <div class="moves confirmation">
          <button type="button" onClick={onClose}>
            Close
          </button>
          <button type="submit" class={action === "cancel" ? "danger" : "primary"}>
            {title}
          </button>
        </div>
      </form>
    </dialog>
  );
}
