import type { Operation } from "./operation.ts";

export const taskOperations = {} as const satisfies Record<string, Operation>;
