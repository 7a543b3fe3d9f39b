import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { linkTo } from "../route.ts";

/** Browsers limit how often the address may change, and a dragged slider would pass that. */
const SETTLE_MS = 400;

/** The position of the journal that a user has gone back to. It is in the address, so it outlasts a reload. */
export function usePosition(runId: string): [number | undefined, (seq: number | undefined) => void] {
  const link = linkTo("runs", runId);
  const read = (): number | undefined =>
    location.hash.startsWith(`${link}?`)
      ? Number(/[?&]at=(\d+)/.exec(location.hash)?.[1]) || undefined
      : undefined;
  const [position, setPosition] = useState(read);

  useEffect(() => {
    const follow = (): void => setPosition(read());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [runId]);

  const writtenAt = useRef(0);
  useLayoutEffect(() => {
    if (position === read()) return;
    const write = (): void => {
      writtenAt.current = Date.now();
      history.replaceState(null, "", position ? `${link}?at=${position}` : link);
    };
    if (Date.now() - writtenAt.current > SETTLE_MS) return write();
    const timer = setTimeout(write, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [position]);

  return [position, setPosition];
}
