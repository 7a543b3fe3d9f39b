import type { Operation } from "./operation.ts";

export const roomOperations = {} as const satisfies Record<string, Operation>;
