import { useRef, useState } from "preact/hooks";
import { messageOf } from "../../contract/errors.ts";

export interface Request {
  /** Does nothing while the last one is under way, so that a double click acts once. */
  send(work: () => Promise<unknown>): Promise<void>;
  isSending: boolean;
  /** Why the last one failed. */
  refusal?: string;
}

/** What a button asks of the hub. */
export function useRequest(): Request {
  const [state, setState] = useState<Omit<Request, "send">>({ isSending: false });
  const isBusy = useRef(false);

  async function send(work: () => Promise<unknown>): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ isSending: true });
    const refusal = await work().then(() => undefined, messageOf);
    isBusy.current = false;
    setState({ isSending: false, refusal });
  }

  return { ...state, send };
}
