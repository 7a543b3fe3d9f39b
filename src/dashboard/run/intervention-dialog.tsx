import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Intervention } from "../../contract/interventions.ts";
import { capitalized } from "../format.ts";
import { Refusal } from "../parts/placeholders.tsx";
import type { Details, Form } from "./intervention-forms.ts";

interface InterventionDialogProps {
  intervention: Intervention;
  form: Form;
  refusal?: string;
  onSubmit(details: Details): void;
  onClose(): void;
}

export function InterventionDialog({
  intervention: { action, targetAlias },
  form: { says, fields, needsNote },
  refusal,
  onSubmit,
  onClose,
}: InterventionDialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      dialog.current?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);

  const title = `${capitalized(action)} ${targetAlias ?? "the run"}`;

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
        <div class="interventions confirmation">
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
