import type { Call, Methods, Outcome } from "../call.ts";
import { type Frame, mapFrames } from "../frames.ts";

/** Calls a 1.0 method, and passes its result, or each frame of its stream, through `translate`. */
export async function delegate<Result>(
  method: Methods[string] | undefined,
  params: unknown,
  call: Call,
  translate: (result: Result, frame?: Frame) => object | null,
): Promise<Outcome> {
  if (!method) throw new Error("An older dialect names a method that 1.0 does not have.");
  const outcome = await method(params, call);
  if ("result" in outcome) return { result: translate(outcome.result as Result) };
  return { frames: mapFrames(outcome.frames, (frame) => translate(frame.data as Result, frame)) };
}
