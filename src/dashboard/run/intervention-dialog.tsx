import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Scroller } from "../parts/panel.tsx";
import { Refusal } from "../parts/placeholders.tsx";
import { Prose } from "../parts/text.tsx";
import type { Details, Form } from "./intervention-forms.ts";

export interface Dialog extends Form {
  /** Its button says the same. */
  title: string;
  /** What is being answered, as it was when the dialog opened. */
  quotes?: string;
  isDanger?: boolean;
}

interface InterventionDialogProps extends Dialog {
  refusal?: string;
  /** Starting a run can take seconds, if OpenCode has to start first. */
  isBusy?: boolean;
  onSubmit(details: Details): void;
  onClose(): void;
}

export function InterventionDialog({
  title,
  quotes,
  isDanger,
  says,
  fields,
  needsNote,
  refusal,
  isBusy,
  onSubmit,
  onClose,
}: InterventionDialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, textarea, button")?.focus();
    return () => {
      dialog.current?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const text = (name: keyof Details): string | undefined =>
      String(form.get(name) ?? "").trim() || undefined;
    const interrupt = form.has("interrupt") || undefined;
    // A note goes as it was typed. The hub refuses a blank one, and says why.
    const note = String(form.get("note") ?? "") || undefined;
    onSubmit({ note, model: text("model"), handoffTo: text("handoffTo"), interrupt });
  }

  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {quotes && (
          <Scroller label="What this is about">
            <Prose text={quotes} />
          </Scroller>
        )}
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
          <button type="submit" aria-busy={isBusy} class={isDanger ? "danger" : "primary"}>
            {title}
          </button>
        </div>
      </form>
    </dialog>
  );
}
