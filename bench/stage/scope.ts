export interface Scope {
  /** Runs when the scope ends, the latest first. */
  defer(cleanup: () => unknown): void;
}

export async function withScope<Result>(use: (scope: Scope) => Promise<Result>): Promise<Result> {
  const cleanups: (() => unknown)[] = [];
  try {
    return await use({ defer: (cleanup) => void cleanups.unshift(cleanup) });
  } finally {
    for (const cleanup of cleanups) {
      try {
        await cleanup();
      } catch (error) {
        console.error("A cleanup failed:", error);
      }
    }
  }
}
