/** Why an effect is aborted when its host quits. The next host runs it again, unlike one that the hub has halted. */
export const HOST_IS_LEAVING = new DOMException("OpenCode is quitting.", "AbortError");

/** Whether the hub has halted the effect, and so wants no more of it. */
export function isHalted(signal: AbortSignal | undefined): boolean {
  return signal?.aborted === true && signal.reason !== HOST_IS_LEAVING;
}
