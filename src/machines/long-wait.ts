/** OpenCode is left to sit out a shorter wait by itself. A usage limit would have it wait for days, in silence. */
export const LONG_WAIT_MS = 60_000;
